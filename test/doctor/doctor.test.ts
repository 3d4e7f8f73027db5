/** Each cause with its fix, the healthy shapes that resemble it, and who gets the blame. */
import { afterAll, beforeEach, describe, expect, test } from 'vitest';
import { MAX_RECORDS } from '../../src/diagnostics/doctor/ledger.ts';
import { formatReport } from '../../src/diagnostics/doctor/report-text.ts';
import { maskEach, maskLiterals } from '../../src/diagnostics/masking.ts';
import { start } from '../../src/embedded/index.ts';
import { range } from '../cluster/scenes.ts';

const WINDOWS = "compaction = {'class': 'TimeWindowCompactionStrategy'}";
const db = await start({
  keyspace: 'ks',
  schema: `CREATE KEYSPACE ks WITH replication = {'class': 'SimpleStrategy', 'replication_factor': 1}; USE ks;
    CREATE TABLE wide (k int, c int, a int, b text, tags set<int>, fixed frozen<set<int>>, PRIMARY KEY (k, c));
    CREATE TABLE flat (k int PRIMARY KEY, a int, b text);
    CREATE TABLE series (k int, at timestamp, a int, PRIMARY KEY (k, at));
    CREATE TABLE windowed (k int, at timestamp, a int, PRIMARY KEY (k, at)) WITH default_time_to_live = 60 AND ${WINDOWS};
    CREATE TABLE bucketed (k int, day int, at timestamp, a int, PRIMARY KEY ((k, day), at));
    CREATE TABLE hits (k int, c int, n counter, PRIMARY KEY (k, c))`,
});
beforeEach(db.reset);
afterAll(db.stop);

type Values = Parameters<typeof db.execute>[1];

const repeat = (count: number, cql: string, values: (i: number) => Values) =>
  Promise.all(range(count).map((i) => db.execute(cql, values(i))));
const causes = async () => (await db.doctor()).findings.map(({ table, cause }) => `${table}: ${cause}`);
const list = (count: number, first = 0) => range(count, first).join();

describe('finds', () => {
  test('a queue, with who deletes and who polls', async () => {
    const poll = 'SELECT c FROM wide WHERE k = ? LIMIT ?';
    await db.execute(`UPDATE wide SET a = 1 WHERE k = 7 AND c IN (${list(310)})`);
    await repeat(5, poll, () => [7, 1]);
    await Promise.all(range(300).map((c) => db.execute(`DELETE FROM wide WHERE k = 7 AND c = ${c}`)));
    const { findings, tables } = await db.doctor();
    const deletion = 'DELETE FROM wide WHERE k = ? AND c = ?';
    expect(findings).toMatchObject([{ cause: 'queue', statements: [deletion, poll], weight: 300 }]);
    expect(findings[0].fix).toContain('DELETE FROM ks.wide WHERE k = ? AND c <= ?');
    expect(tables).toMatchObject([
      {
        liveRows: 10,
        partitions: [{ key: '7', tombstones: 300, liveRows: 10 }],
        writers: [{ statement: deletion, executions: 300, wrote: { row: 300 } }],
        readers: [{ statement: poll, executions: 5, tombstones: 300 }],
        purge: [{ by: 'grace', tombstones: 300 }],
      },
    ]);
  });

  test('bound nulls, by column', async () => {
    await repeat(150, 'INSERT INTO flat (k, a, b) VALUES (?, ?, ?)', (k) => [k, 1, null]);
    await repeat(150, 'INSERT INTO flat JSON ?', (k) => [`{"k": ${k + 150}, "a": 1}`]);
    const [finding, ...others] = (await db.doctor()).findings;
    expect([finding.cause, finding.weight, finding.statements.length, others]).toEqual(['bound-nulls', 300, 2, []]);
    expect(finding.summary).toContain('null for b,');
    expect(finding.fix).toContain('DEFAULT UNSET');
  });

  test('overwritten collections, though they leave one tombstone', async () => {
    await repeat(150, 'UPDATE wide SET tags = ? WHERE k = 1 AND c = 1', (i) => [[i]]);
    const { findings, tables } = await db.doctor();
    expect(findings).toMatchObject([{ cause: 'collection-overwrite', weight: 150 }]);
    expect(findings[0].fix).toMatch(/SET tags = tags \+ \?.*frozen<set<int>>/);
    expect(tables[0].dead.collection).toBe(1);
  });

  test('a TTL without windows, and its fix ends the finding', async () => {
    await db.execute(`UPDATE series USING TTL 604800 SET a = 1 WHERE k = 1 AND at IN (${list(1200)})`);
    const [{ cause, fix }] = (await db.doctor()).findings;
    expect([cause, fix]).toEqual([
      'ttl-without-windows',
      expect.stringContaining("'HOURS', 'compaction_window_size': 6"),
    ]);
    await db.execute(fix);
    expect(await causes()).toEqual([]);
  });

  test('a partition that only grows, and lists the worst first', async () => {
    await repeat(150, 'INSERT INTO flat (k, a, b) VALUES (?, ?, ?)', (k) => [k, 1, null]);
    await db.execute(`UPDATE series SET a = 1 WHERE k = 1 AND at IN (${list(10_000)})`);
    const { findings, tables } = await db.doctor();
    expect(findings.map(({ cause }) => cause)).toEqual(['unbounded-partition', 'bound-nulls']);
    expect(findings[0].fix).toContain('PRIMARY KEY ((k, bucket), at)');
    expect(tables.map(({ table }) => table)).toEqual(['series', 'flat']);
    expect((await db.doctor({ keyspace: 'ks', table: 'flat' })).findings).toHaveLength(1);
    await expect(db.doctor({ keyspace: 'ks', table: 'none' })).rejects.toThrow('There is no table ks.none');
  });
});

describe('has no advice for', () => {
  const fill = (where = `k IN (${list(4)}) AND c IN (${list(1000)})`) =>
    db.execute(`UPDATE wide SET a = 1 WHERE ${where}`);
  const shapes: Record<string, () => Promise<unknown>> = {
    'empty tables': () => Promise.resolve(),
    'unset values': () => repeat(300, 'INSERT INTO flat (k, a, b) VALUES (?, ?, ?)', (k) => [k, 1, undefined]),
    'a rare null': () =>
      fill().then(() => repeat(120, 'INSERT INTO wide (k, c, b) VALUES (9, ?, ?)', (c) => [c, null])),
    'a column cleared on purpose': () => repeat(300, 'UPDATE flat SET a = ?, b = null WHERE k = ?', (k) => [1, k]),
    'deleted columns': () => repeat(300, 'DELETE a, b FROM flat WHERE k = ?', (k) => [k]),
    'scattered deletes': () => fill().then(() => repeat(150, 'DELETE FROM wide WHERE k = 1 AND c = ?', (c) => [6 * c])),
    'deleted partitions': () => db.execute(`DELETE FROM wide WHERE k IN (${list(2000)})`),
    'a queue that deletes by range': () =>
      fill().then(() => repeat(900, 'DELETE FROM wide WHERE k = 1 AND c <= ?', (c) => [c])),
    'added elements': () => repeat(300, 'UPDATE wide SET tags = tags + ? WHERE k = 1 AND c = ?', (c) => [[c], c]),
    'frozen collections': () => repeat(300, 'INSERT INTO wide (k, c, fixed) VALUES (1, ?, ?)', (c) => [c, [c]]),
    'sessions with a TTL': () => db.execute(`UPDATE flat USING TTL 3600 SET a = 1 WHERE k IN (${list(2000)})`),
    'time windows': () =>
      db
        .execute(`UPDATE windowed SET a = 1 WHERE k = 1 AND at IN (${list(2000)})`)
        .then(() => db.clock.advance(90_000)),
    'a bucketed series': () =>
      db.execute(`UPDATE bucketed SET a = 1 WHERE k = 1 AND day = 1 AND at IN (${list(12_000)})`),
    counters: () => repeat(300, 'UPDATE hits SET n = n + 1 WHERE k = 1 AND c = ?', (c) => [c]),
  };
  test.each(Object.keys(shapes))('%s', async (shape) => {
    await shapes[shape]();
    expect(await causes()).toEqual([]);
  });
});

test('each kind is counted, and blamed on its own statement of a batch', async () => {
  await db.execute(`BEGIN BATCH
    DELETE FROM wide WHERE k = 1;
    DELETE FROM wide WHERE k = 2 AND c > 5;
    DELETE FROM wide WHERE k = 3 AND c IN (1, 2);
    INSERT INTO wide (k, c, a) VALUES (4, 0, 0);
    UPDATE wide SET a = null, b = 'secret', tags = tags - {1, 2} WHERE k = 4 AND c = 1;
    UPDATE wide SET tags = {1} WHERE k = 4 AND c = 2;
    INSERT INTO wide (k, c, a) VALUES (4, 3, 1) USING TTL 5
  APPLY BATCH`);
  await db.execute('DELETE FROM wide WHERE k = 9 AND c = 9 IF EXISTS');
  await db.clock.advance(6000);
  const [{ dead, writers }] = (await db.doctor()).tables;
  expect(dead).toEqual({ partition: 1, range: 1, row: 2, cell: 3, collection: 1, expired: 1 });
  const blamed = writers.map(({ statement, wrote }) => [
    statement,
    Object.entries(wrote)
      .filter(([, n]) => n)
      .join(),
  ]);
  expect(Object.fromEntries(blamed)).toEqual({
    'DELETE FROM wide WHERE k = ?': 'partition,1',
    'DELETE FROM wide WHERE k = ? AND c > ?': 'range,1',
    'DELETE FROM wide WHERE k = ? AND c IN (?)': 'row,2',
    'UPDATE wide SET a = null, b = ?, tags = tags - {?} WHERE k = ? AND c = ?': 'cell,3',
    'UPDATE wide SET tags = {?} WHERE k = ? AND c = ?': 'collection,1',
    'INSERT INTO wide (k, c, a) VALUES (?, ?, ?) USING TTL ?': 'expired,1',
  });
});

test('reports that wait their turn are bounded', async () => {
  const outcomes = await Promise.allSettled(range(40).map(() => db.doctor()));
  expect(outcomes.filter(({ status }) => status === 'fulfilled')).toHaveLength(32);
  expect(outcomes.at(-1)).toMatchObject({ reason: { message: '32 reports are waiting already' } });
  expect(await causes()).toEqual([]);
});

test('a flood of different statements does not push out the one that matters', async () => {
  const deletion = 'DELETE FROM flat WHERE k = ?';
  await repeat(200, deletion, (k) => [k]);
  await Promise.all(range(MAX_RECORDS + 100).map((i) => db.execute(`DELETE FROM flat WHERE k = :k${i}`, [i])));
  expect((await db.doctor()).tables[0].writers[0]).toMatchObject({ statement: deletion, executions: 200 });
});

test('a count from a sample of literal statements is close, and says that it is not exact', async () => {
  await Promise.all(range(2990).map((c) => db.execute(`DELETE FROM wide WHERE k = 1 AND c = ${c}`)));
  await repeat(2990, 'DELETE FROM flat WHERE k = ?', (k) => [k]);
  const text = formatReport(await db.doctor());
  expect(text).toContain('    about 3,000 row  DELETE FROM wide WHERE k = ? AND c = ?\n');
  expect(text).toContain('    2,990 partition  DELETE FROM flat WHERE k = ?\n');
});

test('masking leaves no value, in any notation or comment', () => {
  const values = "'it''s', $$x$$, -1.5e3, 0xCAFE, 1h30m, true, NaN, 123e4567-e89b-12d3-a456-426614174000";
  expect(maskLiterals(`SELECT "A1", f(${values}) /* pin 1234 */ FROM t2\n WHERE m = {'a': 1, 'b': 2} -- 5\n;`)).toBe(
    'SELECT "A1", f(?, ?, ?, ?, ?, ?, ?, ?) FROM t2 WHERE m = {?}',
  );
  expect(maskEach("begin batch using timestamp 1 delete from t where k = 'insert' apply batch")).toEqual([
    'delete from t where k = ?',
  ]);
});
