/** Reads and sweeps leave out the files that an overwrite cannot concern, and no others. */
import { expect, test, vi } from 'vitest';
import { Database, KEYSPACE } from './database.ts';

const TABLES = {
  'without clustering': 'CREATE TABLE t (k int PRIMARY KEY, c int, a int, b int)',
  'with clustering': 'CREATE TABLE t (k int, c int, a int, b int, PRIMARY KEY (k, c))',
};
const whole = (n: number, timestamp = n) =>
  `INSERT INTO t (k, c, a, b) VALUES (1, 1, ${n}, ${n}) USING TIMESTAMP ${timestamp}`;
const part = (n: number) => `INSERT INTO t (k, c, a) VALUES (1, 1, ${n}) USING TIMESTAMP ${n}`;

/** Each statement but the last gets a file of its own. */
async function read(table: string, statements: string[]) {
  const database = await new Database().open(KEYSPACE, table);
  for (const statement of statements) {
    await database.flush();
    await database.execute(statement);
  }
  const events: string[] = [];
  const where = table === TABLES['with clustering'] ? 'k = 1 AND c = 1' : 'k = 1';
  const { rows } = await database.execute(`SELECT a, b FROM t WHERE ${where}`, 100, {
    event: (a) => void events.push(a),
  });
  await database.close();
  return { row: rows[0].map((value) => value!.readInt32BE()), files: Number(/(\d+) sstables/.exec(events.join())![1]) };
}

test.each(Object.entries(TABLES))('%s', async (_, table) => {
  expect(await read(table, [whole(1), whole(2), whole(3)])).toEqual({ row: [3, 3], files: 0 });
  expect(await read(table, [whole(1), whole(2), part(3)])).toEqual({ row: [3, 2], files: 1 });
  expect(await read(table, [whole(9), whole(2), whole(3)])).toEqual({ row: [9, 9], files: 1 });
  // Of equal timestamps the greater value wins, wherever it lies.
  expect(await read(table, [whole(7, 5), whole(1, 5)])).toEqual({ row: [7, 7], files: 1 });
});

test('a new row with collections needs no search of the files, and an overwritten one does', async () => {
  const table = 'CREATE TABLE t (k int, c int, s set<int>, m map<int, int>, PRIMARY KEY (k, c))';
  const insert = (c: number, n: number) => `INSERT INTO t (k, c, s, m) VALUES (1, ${c}, {${n}}, {${n}: 0})`;
  const database = await new Database().open(KEYSPACE, table, insert(1, 1), insert(3, 1));
  await database.flush();
  const sweeps = vi.spyOn(database.store.sweeper, 'add');
  await database.execute(insert(2, 2));
  expect(sweeps).toHaveBeenCalledTimes(0);
  await database.execute(insert(3, 2));
  expect(sweeps).toHaveBeenCalledTimes(1);
  await database.close();
});
