/** Time windows under many files, many partitions and many rows that share a window's keys. */
import { expect, test, vi } from 'vitest';
import { Database, KEYSPACE } from './database.ts';

const MINUTE_MS = 60_000;

function open(compaction = '') {
  return new Database().open(
    KEYSPACE,
    `CREATE TABLE t (k int, c int, PRIMARY KEY (k, c)) WITH default_time_to_live = 86400 AND gc_grace_seconds = 0
     AND compaction = {'class': 'TimeWindowCompactionStrategy', 'compaction_window_unit': 'MINUTES' ${compaction}}`,
  );
}

const insert = (k: number, c: number, using = '') => `INSERT INTO t (k, c) VALUES (${k}, ${c}) ${using}`;
const filesOf = (database: Database) => database.store.storeOf(database.tables[0]).sstables;

function forEach(database: Database, count: number, statement: (n: number) => string) {
  return Promise.all(Array.from({ length: count }, (_, n) => database.execute(statement(n))));
}

test('compaction comes to rest in a table with more windows than it may have files', async () => {
  const database = await open(", 'min_threshold': 2, 'max_threshold': 8");
  const { rewriter } = database.store.compactor;
  const rewrite = rewriter.rewrite.bind(rewriter);
  let left = 0;
  rewriter.rewrite = (...given) => (left-- > 0 ? rewrite(...given) : Promise.reject(new Error('It never ends')));
  for (let minute = 1; minute <= 700; minute++) {
    await database.execute(insert(0, minute));
    database.nowMs += MINUTE_MS;
    if (minute % 25 > 0) continue;
    left = 100;
    await database.flush();
    await database.store.settle();
  }
  expect(database.logged).toEqual([]);
  expect(filesOf(database).length).toBeLessThanOrEqual(512);
  expect(await database.ints('SELECT c FROM t')).toHaveLength(700);
});

test('a merge of all windows leaves their filters no larger', async () => {
  const database = await open();
  for (let minute = 0; minute < 12; minute++) {
    await forEach(database, 500, (k) => insert(k, minute));
    await database.flush();
    database.nowMs += MINUTE_MS;
  }
  const { memoryBytes } = database.store;
  await database.compact();
  expect(database.store.memoryBytes).toBeLessThan(1.2 * memoryBytes);
});

test('rows without a TTL amid those of a spent file cost each of its blocks one reading', async () => {
  const database = await open();
  await forEach(database, 2000, (c) => insert(0, c, c % 4 === 0 ? 'USING TTL 0' : ''));
  await database.flush();
  const spent = filesOf(database).find(({ stats }) => stats.entries === 1500)!;
  const load = vi.spyOn(spent.entries, 'load');
  database.nowMs += 26 * 60 * MINUTE_MS;
  await database.store.settle();
  expect(filesOf(database).map(({ stats }) => stats.entries)).toEqual([500]);
  expect(load.mock.calls.length).toBeLessThan(10);
});
