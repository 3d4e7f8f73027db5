/** The Node driver, unchanged and with its defaults, against a node on real sockets. */
import { Client, policies, types } from 'cassandra-driver';
import { afterEach, beforeEach, expect, test, vi } from 'vitest';
import type { Env } from '../../src/env/env.ts';
import { type RunningNode, startNode, systemEnv } from '../../src/server/node.ts';

const INSERT = 'INSERT INTO ks.items (k, c, v) VALUES (?, ?, ?)';
const SELECT = 'SELECT c, v FROM ks.items WHERE k = ?';
const PREPARED = { prepare: true };
const PATIENCE = { timeout: 60_000 };

let env: Env;
let node: RunningNode;
let client: Client;

async function valuesOf(k: number): Promise<unknown[]> {
  return (await client.execute(SELECT, [k], PREPARED)).rows.map((row) => row.v);
}

beforeEach(async () => {
  env = systemEnv({ memory: true });
  node = await startNode({ port: 0, adminPort: 0 }, env);
  client = new Client({
    contactPoints: [`127.0.0.1:${node.port}`],
    localDataCenter: 'datacenter1',
    policies: { reconnection: new policies.reconnection.ConstantReconnectionPolicy(50) },
    refreshSchemaDelay: 10,
    // The server, not the driver, is to notice that a statement was lost in a restart.
    rePrepareOnUp: false,
  });
  await client.execute("CREATE KEYSPACE ks WITH replication = {'class': 'SimpleStrategy', 'replication_factor': 1}");
  await client.execute('CREATE TABLE ks.items (k int, c int, v text, PRIMARY KEY (k, c))');
});

afterEach(async () => {
  await client.shutdown();
  await node.stop();
});

test('writes concurrently, and reads in pages', async () => {
  const keys = Array.from({ length: 250 }, (_, c) => c);
  await Promise.all(keys.map((c) => client.execute(INSERT, [1, c, 'v'], PREPARED)));
  const result = await client.execute(SELECT, [1], { prepare: true, fetchSize: 100 });
  expect(result.rows).toHaveLength(100);
  const seen = [];
  for await (const row of result) seen.push(row.c);
  expect(seen).toEqual(keys);
});

test('batches, tells null from unset, and sets timestamps', async () => {
  const timestamp = types.Long.fromString('4611686018427387905');
  await client.batch(
    [1, 2].map((c) => ({ query: INSERT, params: [1, c, 'batched'] })),
    PREPARED,
  );
  await client.execute(INSERT, [1, 1, types.unset], PREPARED);
  await client.execute(INSERT, [1, 2, null], PREPARED);
  await client.execute(INSERT, [1, 3, 'stamped'], { prepare: true, timestamp });
  expect(await valuesOf(1)).toEqual(['batched', null, 'stamped']);
  const { rows } = await client.execute('SELECT writetime(v) AS at FROM ks.items WHERE k = 1 AND c = 3');
  expect(rows[0].at).toEqual(timestamp);
});

test('prepares again after a schema change and after a restart', async () => {
  await client.execute(INSERT, [1, 1, 'kept'], PREPARED);
  expect(await valuesOf(1)).toEqual(['kept']);
  await client.execute('ALTER TABLE ks.items ADD added int');
  expect(await valuesOf(1)).toEqual(['kept']);
  await node.stop();
  node = await startNode({ port: node.port, adminPort: 0 }, env);
  expect(await vi.waitFor(() => valuesOf(1), PATIENCE)).toEqual(['kept']);
});

test('knows the schema, and learns of a change by an event', async () => {
  expect(await client.metadata.getTable('ks', 'items')).toMatchObject({
    partitionKeys: [{ name: 'k' }],
    clusteringKeys: [{ name: 'c' }],
    columnsByName: { v: { type: { code: types.dataTypes.text } } },
    gcGraceSeconds: 864_000,
  });
  const other = new Client({ contactPoints: [`127.0.0.1:${node.port}`], localDataCenter: 'datacenter1' });
  await other.execute('ALTER TABLE ks.items ADD added int');
  await other.shutdown();
  await vi.waitFor(async () => {
    expect((await client.metadata.getTable('ks', 'items')).columnsByName).toHaveProperty('added');
  }, PATIENCE);
});

test('computes the tokens that the node does, and finds their replica', async () => {
  await client.execute(INSERT, [-2, 1, 'v'], PREPARED);
  const token = client.metadata.newToken(Buffer.from('fffffffe', 'hex'));
  const { rows } = await client.execute('SELECT token(k) AS ring FROM ks.items');
  expect(String(rows[0].ring)).toBe(String(token.getValue()));
  expect(client.metadata.getReplicas('ks', token)).toMatchObject([{ datacenter: 'datacenter1', rack: 'rack1' }]);
  expect(client.metadata.getTokenRanges().size).toBe(node.coordinator.self.tokens.length);
});

test('gets traces, warnings and errors', async () => {
  await client.execute(INSERT, [1, 1, 'v'], PREPARED);
  const { info } = await client.execute('SELECT count(*) FROM ks.items', [], { traceQuery: true });
  expect(info.warnings).toEqual(['Aggregation query used without partition key']);
  const { events } = await client.metadata.getTrace(info.traceId);
  expect(events.map(({ activity }) => activity)).toContain('Read 1 live rows and 0 tombstone cells');
  await expect(client.execute('CREATE TABLE ks.items (k int PRIMARY KEY)')).rejects.toMatchObject({
    code: types.responseErrorCodes.alreadyExists,
    keyspace: 'ks',
    table: 'items',
  });
});

test('a plain write that follows a conditional one wins, though it is timed from the start of its millisecond', async () => {
  for (let c = 0; c < 200; c++) {
    await client.execute(`${INSERT} IF NOT EXISTS`, [1, c, 'conditional'], PREPARED);
    await client.execute(INSERT, [1, c, 'plain'], { ...PREPARED, timestamp: types.Long.fromNumber(Date.now() * 1000) });
  }
  expect(new Set(await valuesOf(1))).toEqual(new Set(['plain']));
});
