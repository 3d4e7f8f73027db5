import { createHash } from 'node:crypto';
import { describe, expect, test } from 'vitest';
import { Database, KEYSPACE, TINY } from './database.ts';

const HOUR_MS = 3_600_000;
const table = (options = 'gc_grace_seconds = 0') =>
  `CREATE TABLE t (k int, c int, v int, PRIMARY KEY (k, c)) WITH ${options}`;
/** A value that no encoding shrinks. */
const noiseOf = (c: number) => createHash('md5').update(String(c)).digest().readInt32BE();
const insert = (c: number, using = '') => `INSERT INTO t (k, c, v) VALUES (0, ${c}, ${noiseOf(c)}) ${using}`;
const rowsOf = (database: Database) => database.ints('SELECT c FROM t');

async function forEach(database: Database, count: number, statement: (n: number) => string) {
  await Promise.all(Array.from({ length: count }, (_, n) => database.execute(statement(n))));
}

describe.each([
  ['a row deletion', 'DELETE FROM t USING TIMESTAMP 10 WHERE k = 0 AND c = 1', 0],
  ['a range deletion', 'DELETE FROM t USING TIMESTAMP 10 WHERE k = 0 AND c > 0', 0],
  ['a partition deletion', 'DELETE FROM t USING TIMESTAMP 10 WHERE k = 0', 0],
  ['an expired row', insert(1, 'USING TIMESTAMP 10 AND TTL 100'), 100_000],
])('%s', (_, deletion, diesAfterMs) => {
  const late = insert(1, 'USING TIMESTAMP 5');

  test.each([
    ['the minimum grace', 'gc_grace_seconds = 0', HOUR_MS],
    ['gc_grace_seconds', 'gc_grace_seconds = 7200', 2 * HOUR_MS],
  ])('shadows late writes for %s, and then leaves no file', async (_name, options, graceMs) => {
    const database = await new Database().open(KEYSPACE, table(options), deletion);
    database.nowMs += diesAfterMs + graceMs - 1000;
    await database.compact();
    await database.execute(late);
    expect(await rowsOf(database)).toEqual([]);
    database.nowMs += 2000;
    await database.compact();
    expect(database.paths('.db')).toEqual([]);
  });

  test('outlasts its grace while another file holds what it shadows, masked or not', async () => {
    const database = await new Database().open(
      KEYSPACE,
      table("gc_grace_seconds = 0 AND compaction = {'class': 'SizeTieredCompactionStrategy', 'enabled': false}"),
      late,
    );
    await database.flush();
    await database.execute(deletion);
    database.nowMs += 10 * HOUR_MS;
    await database.close();
    for (const path of database.paths('Mask.db')) await database.files.remove(path);
    await database.open();
    expect(await rowsOf(database)).toEqual([]);
    expect(database.paths('Data.db')).toHaveLength(2);
  });

  test('has a grace of its own beneath an earlier deletion with a later timestamp', async () => {
    const database = await new Database().open(KEYSPACE, table(), 'DELETE FROM t USING TIMESTAMP 99 WHERE k = 0');
    database.nowMs += HOUR_MS - 1000;
    await database.execute(deletion);
    await database.compact();
    database.nowMs += HOUR_MS / 2;
    await database.compact();
    await database.execute(late);
    expect(await rowsOf(database)).toEqual([]);
  });
});

test('deleted rows are not merged into a range that would swallow a backdated row between them', async () => {
  const database = await new Database().open(KEYSPACE, table());
  await forEach(database, 100, (n) => `DELETE FROM t WHERE k = 0 AND c = ${2 * n}`);
  await database.compact();
  await database.execute(insert(51, 'USING TIMESTAMP 1'));
  expect(await rowsOf(database)).toEqual([51]);
});

test('files of one size are merged in the background', async () => {
  const database = await new Database().open(KEYSPACE, table());
  for (let c = 0; c < 4; c++) await database.execute(insert(c)).then(() => database.flush());
  await database.store.settle();
  expect(database.paths('Data.db')).toHaveLength(1);
  expect(await rowsOf(database)).toEqual([0, 1, 2, 3]);
});

test('a file that is mostly dead gives its space back at once, and its deletions go after their grace', async () => {
  const database = await new Database().open(KEYSPACE, table());
  await forEach(database, 5000, (c) => insert(c));
  await database.flush();
  const fullBytes = database.store.diskBytes;
  await database.execute('DELETE FROM t WHERE k = 0 AND c < 4990');
  await database.flush();
  await database.store.settle();
  expect(database.store.diskBytes).toBeLessThan(fullBytes / 10);
  expect(await rowsOf(database)).toHaveLength(10);

  await forEach(database, 10, (n) => `DELETE FROM t WHERE k = 0 AND c = ${4990 + n}`);
  await database.flush();
  database.nowMs += 2 * HOUR_MS;
  await database.store.settle();
  expect(database.paths('.db')).toEqual([]);
});

test('memtables and caches stay near the budget, and the log short, under data many times its size', async () => {
  const memoryBudgetBytes = 2 ** 20;
  const database = await new Database({ memoryBudgetBytes }).open(KEYSPACE, table(), table().replace(' t ', ' quiet '));
  await database.execute('INSERT INTO quiet (k, c) VALUES (1, 1)');
  let peak = 0;
  for (let round = 0; round < 400; round++) {
    await forEach(database, 200, (n) => insert(200 * round + n));
    await database.execute(`SELECT * FROM t WHERE k = 0 AND c >= ${(round * 7919) % (200 * round + 1)} LIMIT 500`);
    if (round % 20 === 0) await database.execute('SELECT max(v) FROM t');
    peak = Math.max(peak, database.store.memoryBytes);
  }
  expect(peak).toBeGreaterThan(0.7 * memoryBudgetBytes);
  expect(peak).toBeLessThan(1.1 * memoryBudgetBytes);
  expect(database.paths('.log').length).toBeLessThan(12);
  expect(await database.ints('SELECT cast(count(*) AS int) FROM t')).toEqual([80_000]);
});

test('truncating or dropping a table during its compaction leaves no file', async () => {
  for (const statement of ['TRUNCATE t', 'DROP TABLE t']) {
    const database = await new Database(TINY).open(KEYSPACE, table());
    await forEach(database, 500, (c) => insert(c));
    await database.flush();
    const compaction = database.compact().catch((error) => expect(error.message).toContain('does not exist'));
    await database.execute(insert(1));
    await Promise.all([compaction, database.execute(statement)]);
    await database.store.settle();
    expect(database.paths('.db')).toEqual([]);
    expect(database.logged).toEqual([]);
  }
});

test('files lie where Cassandra puts them', async () => {
  const database = await new Database().open(KEYSPACE, table(), insert(1));
  await database.flush();
  expect(database.paths('Data.db')).toEqual([
    expect.stringMatching(/^\/db\/data\/ks\/t-[\da-f]{32}\/[\w-]+-Data\.db$/),
  ]);
});
