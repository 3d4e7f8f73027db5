/** `--strict`, through the real driver. The texts and sizes are those that Cassandra 5.0 gave for the same statements. */
import { Client, types } from 'cassandra-driver';
import { expect, onTestFinished, test } from 'vitest';
import { start } from '../../src/embedded/index.ts';
import { range } from '../cluster/scenes.ts';

const SCHEMA = `CREATE KEYSPACE ks WITH replication = {'class': 'SimpleStrategy', 'replication_factor': 1};
  CREATE TABLE ks.q (k text, c int, v text, w int, s int STATIC, m map<int, text>, PRIMARY KEY (k, c))`;
const VIEW =
  'CREATE MATERIALIZED VIEW by_v AS SELECT * FROM p WHERE k IS NOT NULL AND v IS NOT NULL PRIMARY KEY (v, k)';
const LOW = { strict: true, tombstoneWarnThreshold: 10, tombstoneFailureThreshold: 100 };

async function open(options: Parameters<typeof start>[0]) {
  const logged: string[] = [];
  const note = (message: string) => void logged.push(message);
  const db = await start({ schema: SCHEMA, keyspace: 'ks', log: { warn: note, error: note }, ...options });
  const client = new Client({ ...db.clientOptions, isMetadataSyncEnabled: false });
  onTestFinished(() => client.shutdown().then(db.stop));
  const warnings = async (cql: string, fetchSize?: number) =>
    (await client.execute(cql, [], { fetchSize })).info.warnings ?? [];
  const bury = (key: string, count: number, first = 0) =>
    client.execute(`DELETE FROM q WHERE k = '${key}' AND c IN (${range(count, first).join()})`);
  return { db, client, logged, warnings, bury };
}

function batchOf(count: number, statement: (i: number) => string): string {
  return `BEGIN BATCH ${range(count).map(statement).join(';')} APPLY BATCH`;
}

test('a read warns above 1,000 tombstones, to the client and in the log', async () => {
  const { logged, warnings, bury } = await open({ strict: true });
  await bury('a', 1000);
  expect(await warnings("SELECT * FROM q WHERE k = 'a'")).toEqual([]);
  await bury('a', 500, 1000);
  const expected = [
    "Read 0 live rows and 1397 tombstone cells for query SELECT v FROM ks.q WHERE k = 'a' AND c > 3 AND c <= 1400 LIMIT 10 ALLOW FILTERING; token -8839064797231613815 (see tombstone_warn_threshold)",
  ];
  expect(await warnings("SELECT v FROM q WHERE k = 'a' AND c > 3 AND c <= 1400 LIMIT 10")).toEqual(expected);
  expect(logged).toEqual(expected);
});

test('a read fails above the other threshold, unless it starts beyond the tombstones', async () => {
  const { client, logged, warnings, bury } = await open(LOW);
  await bury('b', 100);
  expect(await warnings("SELECT * FROM q WHERE k = 'b' LIMIT 1")).toHaveLength(1);
  await bury('b', 10, 100);
  await expect(client.execute("SELECT * FROM q WHERE k = 'b' LIMIT 1")).rejects.toMatchObject({
    code: types.responseErrorCodes.readFailure,
    failures: 1,
    blockFor: 1,
  });
  expect(logged.at(-1)).toBe(
    "TombstoneOverwhelmingException: Scanned over 101 tombstones during query 'SELECT * FROM ks.q WHERE k = 'b' LIMIT 1 ALLOW FILTERING' (last scanned row token was 8833996863197925870 and partion key was ((b), 100)); query aborted",
  );
  expect(await warnings("SELECT * FROM q WHERE k = 'b' AND c > 105")).toEqual([]);
});

test("the thresholds hold for each partition named, and for each page of an aggregate's rows", async () => {
  const { client, warnings, bury } = await open(LOW);
  await Promise.all([bury('a', 60), bury('b', 60)]);
  expect(await warnings("SELECT * FROM q WHERE k IN ('a', 'b')")).toHaveLength(2);
  await expect(client.execute('SELECT * FROM q')).rejects.toMatchObject({ failures: 1 });
  await client.execute("INSERT INTO q (k, c) VALUES ('a', 1000)");
  expect(await warnings('SELECT count(*) FROM q', 1)).toHaveLength(3);
  expect(await warnings('SELECT k, count(*) FROM q GROUP BY k', 1)).toHaveLength(3);
});

test('without --strict nothing is refused, and a trace has the count', async () => {
  const { client, logged, bury } = await open({ ...LOW, strict: false });
  await bury('a', 50);
  await bury('b', 500);
  const traced = async (key: string) => {
    const { info } = await client.execute(`SELECT * FROM q WHERE k = '${key}'`, [], { traceQuery: true });
    return (await client.metadata.getTrace(info.traceId)).events.map(({ activity }) => activity);
  };
  expect(await traced('a')).toContain(
    'Cassandra would have scanned 50 tombstones for 0 live rows (see tombstone_warn_threshold)',
  );
  expect(await traced('b')).toContain(
    'Cassandra would have scanned 101 tombstones for 0 live rows, and failed (see tombstone_failure_threshold)',
  );
  expect(logged).toEqual([]);
});

test('batches are measured as Cassandra measures them', async () => {
  const { warnings } = await open({ strict: true });
  const sizeOf = async (batch: string) => /is of size (\d+), exceeding/.exec((await warnings(batch))[0])?.[1];
  const sizes = [
    batchOf(60, (i) => `INSERT INTO q (k, c, v, w) VALUES ('k${i}', 1, 'hello', null)`),
    batchOf(40, (i) => `INSERT INTO q (k, c, v, m) VALUES ('k${i}', 1, 'hello', {1: 'a', 2: 'bb'}) USING TTL 100`),
    batchOf(60, (i) => `UPDATE q SET s = 1, m[3] = 'x' WHERE k = 'k${i}' AND c = 2`),
    batchOf(120, (i) => `DELETE FROM q WHERE k = 'k${i}' AND c = 2`),
    batchOf(220, (i) => `DELETE FROM q WHERE k = 'k${i}'`),
  ].map(sizeOf);
  expect(await Promise.all(sizes)).toEqual(['5940', '6160', '6900', '6480', '6380']);
});

test('a batch over 50 KiB is refused whole, unless it has one partition', async () => {
  const { client, warnings } = await open({ strict: true });
  const insert = (key: string, row: number) =>
    `INSERT INTO q (k, c, v) VALUES ('${key}', ${row}, '${'x'.repeat(500)}')`;
  await expect(client.execute(batchOf(100, (i) => insert(`k${i}`, 1)))).rejects.toThrow('Batch too large');
  expect((await client.execute('SELECT * FROM q')).rows).toEqual([]);
  expect(await warnings(batchOf(200, (i) => insert('one', i)))).toEqual([]);
});

test('what a default Cassandra lacks is refused, and can be switched on', async () => {
  const { db } = await open({ strict: true });
  const table = 'CREATE TABLE p (k int PRIMARY KEY, v int)';
  const mask = 'ALTER TABLE p ALTER v MASKED WITH DEFAULT';
  await db.execute(table);
  await expect(db.execute(VIEW)).rejects.toThrow('Materialized views are disabled');
  await expect(db.execute(mask)).rejects.toThrow('dynamic data masking is not enabled');
  await expect(db.execute('INSERT INTO p (k) VALUES (1) USING TTL 630000000')).rejects.toThrow('2038-01-19');
  const large = db.execute("INSERT INTO q (k, c, v) VALUES ('a', 1, ?)", ['x'.repeat(2 ** 24 + 1)]);
  await expect(large).rejects.toThrow('Rejected an oversized mutation');

  const lenient = await open({ strict: true, materializedViewsEnabled: true, dynamicDataMaskingEnabled: true });
  for (const statement of [table, mask, VIEW]) await lenient.db.execute(statement);
  expect((await lenient.db.execute('SELECT * FROM by_v')).rows).toEqual([]);
});
