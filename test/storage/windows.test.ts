import { expect, test, vi } from 'vitest';
import { Database, KEYSPACE } from './database.ts';

const HOUR_MS = 3_600_000;
const DAY_MS = 24 * HOUR_MS;
const ROWS = 1500;

function open(order = 'DESC', compaction = '') {
  return new Database().open(
    KEYSPACE,
    `CREATE TABLE t (k int, c int, v int, PRIMARY KEY (k, c)) WITH CLUSTERING ORDER BY (c ${order})
     AND default_time_to_live = ${3 * 86_400} AND gc_grace_seconds = 3600
     AND compaction = {'class': 'TimeWindowCompactionStrategy' ${compaction}}`,
  );
}

/** Writes a day's rows, from `ROWS * day` up, in a few flushes. */
async function liveDay(database: Database, day: number, flushes = 3) {
  for (let flush = 0; flush < flushes; flush++) {
    const rows = Array.from({ length: ROWS / flushes }, (_, n) => ROWS * day + (ROWS / flushes) * flush + n);
    await Promise.all(rows.map((c) => database.execute(`INSERT INTO t (k, c, v) VALUES (0, ${c}, ${c})`)));
    await database.flush();
    database.nowMs += DAY_MS / flushes;
    await database.store.settle();
  }
}

const filesOf = (database: Database) => database.store.storeOf(database.tables[0]).sstables;
const entriesOf = (database: Database) => filesOf(database).reduce((sum, { stats }) => sum + stats.entries, 0);

/** Counts the blocks that are read from these files from now on. */
function watchBlocks(files: ReturnType<typeof filesOf>) {
  const spies = files.map(({ entries }) => vi.spyOn(entries, 'load'));
  return () => spies.reduce((sum, spy) => sum + spy.mock.calls.length, 0);
}

test('a closed window becomes one file after at most three rewrites, and is dropped unread', async () => {
  const database = await open();
  await liveDay(database, 0, 100);
  expect(filesOf(database).map(({ summary }) => summary.rewrites)).toEqual([3]);
  const blocksRead = watchBlocks(filesOf(database));
  for (const day of [1, 2, 3]) await liveDay(database, day);
  expect(entriesOf(database)).toBe(4 * ROWS);

  database.nowMs += HOUR_MS;
  await database.store.settle();
  expect(database.paths('Data.db')).toHaveLength(3);
  expect(entriesOf(database)).toBe(3 * ROWS);
  expect(blocksRead()).toBe(0);
});

test('neither a row without a TTL nor a late write pins a window, and what the window shadowed stays dead', async () => {
  const database = await open();
  const longAgo = `USING TIMESTAMP ${(database.nowMs - DAY_MS) * 1000}`;
  await database.execute('INSERT INTO t (k, c, v) VALUES (0, -1, -1) USING TTL 0');
  await liveDay(database, 0);
  await database.execute(`INSERT INTO t (k, c, v) VALUES (0, -2, -2) ${longAgo}`);
  await database.execute(`INSERT INTO t (k, c, v) VALUES (0, 7, -7) ${longAgo} AND TTL 0`);
  await liveDay(database, 1);
  await database.execute(`INSERT INTO t (k, c, v) VALUES (0, -3, -3) ${longAgo}`);
  await database.execute(`INSERT INTO t (k, c, v) VALUES (0, 8, -8) ${longAgo}`);

  database.nowMs += 2 * DAY_MS + HOUR_MS;
  await database.store.settle();
  expect(entriesOf(database)).toBeLessThan(ROWS + 10);
  const survivors = () => database.ints(`SELECT v FROM t WHERE k = 0 AND c < ${ROWS}`);
  expect(await survivors()).toEqual([-1, -3]);
  await database.restart();
  for (const path of database.paths('Mask.db')) await database.files.remove(path);
  await database.crash();
  expect(await survivors()).toEqual([-1, -3]);
});

test('a row without a TTL each day does not leave a file for each day', async () => {
  const database = await open();
  for (let day = 0; day < 20; day++) {
    await database.execute(`INSERT INTO t (k, c) VALUES (0, ${day}) USING TTL 0`);
    await database.flush();
    database.nowMs += DAY_MS;
    await database.store.settle();
  }
  expect(filesOf(database).length).toBeLessThan(4);
  expect(await database.ints('SELECT c FROM t')).toHaveLength(20);
});

test('a merge of everything still leaves a file for each window', async () => {
  const database = await open('DESC', ", 'compaction_window_unit': 'HOURS', 'compaction_window_size': 12");
  for (const day of [0, 1]) await liveDay(database, day, 4);
  await database.compact();
  expect(filesOf(database).map(({ stats }) => stats.entries)).toEqual([750, 750, 750, 750]);
});

test('a read from the start of a partition reads no block of the expired files before its first row', async () => {
  const database = await open('ASC');
  await database.execute('ALTER TABLE t WITH gc_grace_seconds = 864000');
  for (const day of [0, 1, 2, 3]) {
    await database.execute(`INSERT INTO t (k, c) VALUES (2, ${ROWS * day})`);
    await liveDay(database, day, 1);
  }
  await database.restart();
  const expired = filesOf(database).filter(({ stats }) => stats.liveUntil === 0);
  const blocksRead = watchBlocks(expired);
  expect(await database.ints('SELECT c FROM t WHERE k = 0 LIMIT 1')).toEqual([2 * ROWS]);
  expect([expired.length, blocksRead()]).toEqual([2, 0]);
});

test.each(['ASC', 'DESC'])('a read opens only the files of its range of rows, ordered %s', async (order) => {
  const database = await open(order);
  for (const day of [0, 1, 2]) await liveDay(database, day);
  const filesOpened = async (where: string, rows: number) => {
    const events: string[] = [];
    const result = await database.execute(`SELECT c FROM t WHERE k = 0 ${where}`, 5000, {
      event: (activity) => void events.push(activity),
    });
    expect(result.rows).toHaveLength(rows);
    return Number(/and (\d+) sstables/.exec(events.join())![1]);
  };
  expect(await filesOpened('ORDER BY c DESC LIMIT 300', 300)).toBe(1);
  expect(await filesOpened('AND c > 1600 AND c <= 1900', 300)).toBe(1);
  expect(await filesOpened('AND c > 2900 AND c <= 3200', 300)).toBe(2);
  expect(await filesOpened('AND c > 9000', 0)).toBe(0);
});
