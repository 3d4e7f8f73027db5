/** Three embedded nodes that stop, lose touch and fail statements, seen through the real driver. */
import { Client, policies, types } from 'cassandra-driver';
import { afterAll, beforeEach, expect, test } from 'vitest';
import { type Consistency, ShortfallError, start, UnavailableError } from '../../src/embedded/index.ts';

const INSERT = 'INSERT INTO t (p, v) VALUES (?, ?)';
const { writeTimeout, readTimeout, unavailableException, overloaded } = types.responseErrorCodes;

const db = await start({
  nodes: 3,
  keyspace: 'k',
  schema: `CREATE KEYSPACE k WITH replication = {'class': 'NetworkTopologyStrategy', 'east': 3};
    CREATE TABLE k.t (p int PRIMARY KEY, v text); CREATE TABLE k.n (p int PRIMARY KEY, n counter)`,
});
const client = new Client({
  ...db.clientOptions,
  policies: { retry: new policies.retry.FallthroughRetryPolicy() },
  queryOptions: { prepare: true, consistency: types.consistencies.localQuorum },
});
beforeEach(db.reset);
afterAll(() => client.shutdown().then(db.stop));

const read = async (node: number, consistency: Consistency) =>
  (await db.execute('SELECT v FROM t WHERE p = 1', [], { node, consistency })).rows.map(({ v }) => v);

test('fails the next matching statements, as a driver knows such failures', async () => {
  db.failNext({ match: 'insert into T', error: 'timeout', times: 2 });
  await client.execute('SELECT * FROM t');
  const timedOut = { code: writeTimeout, received: 1, blockFor: 2 };
  await expect(client.execute(INSERT, [1, 'a'])).rejects.toMatchObject({ ...timedOut, writeType: 'SIMPLE' });
  await expect(client.batch([{ query: INSERT, params: [1, 'a'] }])).rejects.toMatchObject({ writeType: 'BATCH' });
  expect(await read(0, 'ALL')).toEqual([]);

  db.failNext({ error: 'timeout', applied: true });
  await client.execute('SELECT * FROM system.local');
  await expect(client.execute(`${INSERT} IF NOT EXISTS`, [1, 'b'])).rejects.toMatchObject({ writeType: 'CAS' });
  expect(await read(0, 'QUORUM')).toEqual(['b']);

  db.failNext({ match: /^UPDATE/g, error: 'timeout' });
  await expect(client.execute('UPDATE n SET n = n + 1 WHERE p = 1')).rejects.toMatchObject({ writeType: 'COUNTER' });
  for (const [error, code] of [
    ['timeout', readTimeout],
    ['unavailable', unavailableException],
    ['overloaded', overloaded],
  ] as const) {
    db.failNext({ error });
    await expect(client.execute('SELECT * FROM t')).rejects.toMatchObject({ code });
  }
  expect(() => db.failNext({})).toThrow('A fault needs delayMs, or an error');
});

test('holds a statement back until a reset, which it does not outlive', async () => {
  db.failNext({ match: 'INSERT', delayMs: 600_000 });
  const held = db.execute(INSERT, [1, 'held']);
  expect(await read(0, 'ALL')).toEqual([]);
  await db.reset();
  await held;
  expect(await read(0, 'ALL')).toEqual([]);
});

test('a minority is stale and has no quorum until the network heals', async () => {
  await db.network.partition([0]);
  await db.execute(INSERT, [1, 'a'], { node: 1 });
  expect(await read(0, 'ONE')).toEqual([]);
  await expect(read(0, 'QUORUM')).rejects.toThrow(UnavailableError);
  await expect(db.snapshot()).rejects.toThrow('heal the network');
  await db.network.heal();
  expect(await read(0, 'ONE')).toEqual(['a']);
  await expect(db.network.partition([0], [3])).rejects.toThrow('from 0 to 2');
});

test('a slow replica spares a quorum, and times out a write that needs it', async () => {
  await db.network.delay(60_000, 2);
  await db.execute(INSERT, [1, 'a']);
  await expect(db.execute(INSERT, [1, 'b'], { consistency: 'ALL' })).rejects.toThrow(ShortfallError);
  await db.reset();
  expect(await read(2, 'ALL')).toEqual([]);
});

test('a node comes back with its rows and those that it missed, and a reset starts it', async () => {
  await db.nodes[0].stop();
  await client.execute(INSERT, [1, 'a']);
  await expect(read(1, 'ALL')).rejects.toThrow(UnavailableError);
  await expect(read(0, 'ONE')).rejects.toThrow('The node 0 is down');
  await db.nodes[0].start();
  await db.network.partition([0]);
  expect(await read(0, 'ONE')).toEqual(['a']);
  await db.nodes[1].stop();
  await db.reset();
  expect(await read(1, 'ALL')).toEqual([]);
});
