/** A view whose base table has a damaged file. */
import { expect, test } from 'vitest';
import { Database, KEYSPACE } from '../storage/database.ts';

test('a view of a damaged table lets writes through, and hides neither the damage nor a row', async () => {
  const db = await new Database().open(
    KEYSPACE,
    'CREATE TABLE t (k int PRIMARY KEY, v int)',
    'CREATE MATERIALIZED VIEW m AS SELECT * FROM t WHERE k IS NOT NULL AND v IS NOT NULL PRIMARY KEY (v, k)',
    'SELECT * FROM m',
    ...Array.from({ length: 20 }, (_, k) => `INSERT INTO t (k, v) VALUES (${k}, ${k})`),
  );
  await db.close();
  const path = db.paths('Data.db').find((name) => name.includes('/t-'))!;
  const flip = () => db.files.flipBit(path, () => 100);

  flip();
  await db.open('UPDATE t SET v = 7 WHERE k = 9');
  await expect(db.execute('SELECT k FROM m WHERE v = 7')).rejects.toThrow('is damaged');
  await db.close();

  flip();
  await db.open();
  expect(await db.ints('SELECT k FROM m WHERE v = 7')).toEqual([7, 9]);
  expect(await db.ints('SELECT k FROM m WHERE v = 9')).toEqual([]);
  await db.close();
});
