/** Histories that lie just on a condition of a purge or of a shortcut, which random ones seldom meet. */
import { expect, test } from 'vitest';
import { damaged } from '../../src/storage/failures.ts';
import { Database, KEYSPACE, TINY } from './database.ts';

const HOUR_MS = 3_600_000;
const TABLE = 'CREATE TABLE t (k int, c int, v int, PRIMARY KEY (k, c)) WITH gc_grace_seconds = 0';
const BY_HAND = `${TABLE} AND compaction = {'class': 'SizeTieredCompactionStrategy', 'enabled': false}`;

const range = (count: number) => Array.from({ length: count }, (_, n) => n);
const storeOf = (database: Database) => database.store.storeOf(database.tables[0]);
const deleteRow = (timestamp: number) => `DELETE FROM t USING TIMESTAMP ${timestamp} WHERE k = 0 AND c = 1`;

function insert(rows: readonly number[], using: string, k = 0) {
  const inserts = rows.map((c) => `INSERT INTO t (k, c, v) VALUES (${k}, ${c}, ${c}) USING ${using}`);
  return `BEGIN UNLOGGED BATCH ${inserts.join('; ')} APPLY BATCH`;
}

/** A mask would hide a row whose deletion went too soon. */
async function rowsWithoutMasks(database: Database) {
  await database.close();
  for (const path of database.paths('Mask.db')) await database.files.remove(path);
  await database.open();
  return database.ints('SELECT c FROM t');
}

test('a deletion takes over the grace of a backdated one of the same row', async () => {
  const database = await new Database().open(KEYSPACE, TABLE, deleteRow(99));
  database.nowMs += HOUR_MS - 1000;
  await database.execute(deleteRow(10));
  database.nowMs += HOUR_MS / 2;
  await database.compact();
  await database.execute(insert([1], 'TIMESTAMP 5'));
  expect(await database.ints('SELECT c FROM t')).toEqual([]);
});

test('a deletion outlasts its grace while another file holds a row of its very timestamp', async () => {
  const database = await new Database().open(KEYSPACE, TABLE, insert(range(10), 'TIMESTAMP 10'));
  await database.flush();
  await database.execute(deleteRow(10));
  await database.flush();
  database.nowMs += 2 * HOUR_MS;
  await database.store.settle();
  expect(await rowsWithoutMasks(database)).toEqual(range(10).filter((c) => c !== 1));
});

test('a spent file that shadows too many rows to list goes on shadowing them all', async () => {
  const database = await new Database().open(KEYSPACE, BY_HAND);
  for (const using of ['TIMESTAMP 5', 'TIMESTAMP 10 AND TTL 1']) {
    for (const k of range(101)) await database.execute(insert(range(100), using, k));
    await database.flush();
  }
  database.nowMs += 2 * HOUR_MS;
  const store = storeOf(database);
  await database.store.compactor.rewriter.rewrite(store, [store.sstables[0]]);
  expect(await rowsWithoutMasks(database)).toEqual([]);
});

test('nothing is purged beside a file that cannot be opened', async () => {
  const database = await new Database().open(KEYSPACE, TABLE, deleteRow(10));
  storeOf(database).damage.set(999, damaged('ca-999-Data.db', 'its footer is missing'));
  database.nowMs += 2 * HOUR_MS;
  await database.flush();
  expect(storeOf(database).sstables.map(({ stats }) => stats.deletions)).toEqual([1]);
});

test('a stamp is rounded up to its minute, and never past what is settled', async () => {
  const database = await new Database().open(KEYSPACE, TABLE);
  const minuteMs = database.nowMs;
  database.nowMs += 10_000;
  await database.execute(insert([1], 'TTL 0'));
  const secondAfterCompacting = async (second: number) => {
    database.nowMs = minuteMs + 1000 * second;
    await database.compact();
    return Math.round((storeOf(database).sstables[0].stats.newestStamp / 1000 - minuteMs) / 1000);
  };
  expect(await secondAfterCompacting(20)).toBe(20);
  expect(await secondAfterCompacting(200)).toBe(60);
});

test('an expired value is null among rows that are all of one size', async () => {
  const database = await new Database().open(KEYSPACE, TABLE, insert(range(20), 'TIMESTAMP 5'));
  await database.execute('UPDATE t USING TTL 5 SET v = 7 WHERE k = 0 AND c = 7');
  await database.flush();
  database.nowMs += 10_000;
  expect(await database.ints('SELECT v FROM t')).toEqual(range(20).map((c) => (c === 7 ? undefined : c)));
});

test('a row that follows the last one written survives a deletion that came between them', async () => {
  const database = await new Database({ tuning: TINY.tuning }).open(KEYSPACE, TABLE);
  const tens = range(40).map((n) => 10 * n);
  for (const k of range(8)) {
    const c = 200 + 10 * k;
    await database.execute(insert(tens, 'TIMESTAMP 5', k));
    await database.execute(insert([c + 1], 'TIMESTAMP 5', k));
    await database.execute(`DELETE FROM t USING TIMESTAMP 10 WHERE k = ${k}`);
    await database.store.settle();
    await database.execute(insert([c + 2], 'TIMESTAMP 20', k));
    expect(await database.ints(`SELECT c FROM t WHERE k = ${k}`)).toEqual([c + 2]);
  }
});

test('rows that arrive beneath range deletions in their own memtable cost the first read nothing', async () => {
  const database = await new Database().open(KEYSPACE, TABLE);
  for (const c of range(50)) await database.execute(`DELETE FROM t WHERE k = 0 AND c >= ${2 * c} AND c <= ${2 * c}`);
  await database.store.settle();
  await database.execute(insert(range(100), 'TIMESTAMP 5'));
  await database.store.settle();
  const events: string[] = [];
  await database.execute('SELECT c FROM t WHERE k = 0', 5000, { event: (activity) => void events.push(activity) });
  expect(events.join()).toContain('Read 50 live rows and 0 tombstone cells');
});
