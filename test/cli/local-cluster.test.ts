/** `serve --nodes` and `serve --cores`, as built, and nodetool on them. */
import { Client, types } from 'cassandra-driver';
import { expect, onTestFinished, test } from 'vitest';
import { type Addresses, nodetool, PATIENTLY, report, serve, temporaryFolder } from './processes.ts';
import { CREATE_TABLE, execute } from './statements.ts';

const REPLICATED = [CREATE_TABLE[0].replace('1}', '3}'), CREATE_TABLE[1]];
const INSERTS = Array.from({ length: 30 }, (_, k) => `INSERT INTO ks.t (k) VALUES (${k})`);

async function clientOf({ host, port }: Addresses): Promise<Client> {
  const client = new Client({ contactPoints: [host], protocolOptions: { port }, localDataCenter: 'datacenter1' });
  onTestFinished(() => client.shutdown());
  await client.connect();
  return client;
}

test.each(['--nodes', '--cores'])("%s grows a single node's folder, and restarts with its data", async (flag) => {
  const data = ['--data', temporaryFolder()];
  const single = await serve(data);
  await execute(single, [...CREATE_TABLE, ...INSERTS]);
  await single.stop();
  for (let run = 0; run < 2; run++) {
    const cluster = await serve([...data, flag, '3']);
    expect(cluster.nodes).toHaveLength(3);
    const count = async () => (await execute(cluster.nodes[2], ['SELECT * FROM ks.t'])).length;
    await expect.poll(count, PATIENTLY).toBe(INSERTS.length);
    expect(await cluster.stop()).toMatchObject({ code: 0, stderr: '' });
  }
  await expect(serve([...data, flag, '2'])).rejects.toThrow('holds 3 nodes');
  await expect(serve(data)).rejects.toThrow('holds 3 nodes');
});

test('the processes of --cores end with the one that started them', async () => {
  const cluster = await serve(['--memory', '--cores', '2']);
  // They share its output, which ends only when all have gone.
  await cluster.stop('SIGKILL');
  expect(await nodetool(cluster.nodes[1], 'status')).toMatchObject({ code: 1 });
});

test('repair says what it settled, and status what holds a purge back', async () => {
  const cluster = await serve(['--memory', '--nodes', '3']);
  await execute(cluster, [...REPLICATED, ...INSERTS]);
  expect(await report(cluster, 'repair', '-pr', '-full', 'ks', 't')).toMatch(
    /incremental: false, primary range: true[^]*ks\.t finished \(progress: 100%\)[^]*are settled[^]*completed/,
  );
  expect(await report(cluster, 'status')).toMatch(/(^UN .* 100\.0% .*\n){3}\nDeletions before .*\nNothing holds/m);

  await report(cluster.nodes[2], 'drain');
  expect(await nodetool(cluster.nodes[2], 'flush')).toMatchObject({ stderr: expect.stringContaining('is drained') });
  expect(await report(cluster, 'status')).toMatch(/^DN [^]*held back:\n {2}\S+ has been down since \d{4}-/m);
  expect(await report(cluster, 'describecluster')).toMatch(/UNREACHABLE[^]*#Nodes: 3 #Down: 1[^]*ks -> .*factor=3/);
  expect(await nodetool(cluster, 'repair')).toMatchObject({ code: 1, stderr: expect.stringContaining('is down') });
});

test('getendpoints reads a composite key, and ownership needs a keyspace where they differ', async () => {
  const cluster = await serve(['--memory', '--nodes', '3']);
  const other = "CREATE KEYSPACE two WITH replication = {'class': 'SimpleStrategy', 'replication_factor': 2}";
  await execute(cluster, [...CREATE_TABLE, other, 'CREATE TABLE two.t (a int, b text, PRIMARY KEY ((a, b)))']);
  const key = Buffer.from('0004' + '00000007' + '00' + '0003' + '783a79' + '00', 'hex');
  const replicas = (await clientOf(cluster)).getReplicas('two', key).map(({ address }) => address.split(':')[0]);
  expect(await report(cluster, 'getendpoints', 'two', 't', '7:x\\:y')).toBe(`${replicas.join('\n')}\n`);
  expect(await nodetool(cluster, 'getendpoints', 'two', 't', '7')).toMatchObject({ code: 1 });

  expect(await report(cluster, 'status')).toContain('ownership information is meaningless');
  const shares = (await report(cluster, 'status', 'two')).match(/[\d.]+(?=%)/g)!;
  expect(shares.reduce((sum, share) => sum + Number(share), 0)).toBeCloseTo(200, 0);
});

test('every node shows a trace, whichever coordinated the request', async () => {
  const cluster = await serve(['--memory', '--nodes', '3']);
  await execute(cluster, [...REPLICATED, ...INSERTS]);
  const client = await clientOf(cluster);
  const options = { traceQuery: true, consistency: types.consistencies.all };
  const { info } = await client.execute('SELECT * FROM ks.t', [], options);
  for (const host of client.hosts.values()) {
    const read = async (table: string) =>
      (await client.execute(`SELECT * FROM system_traces.${table} WHERE session_id = ?`, [info.traceId], { host }))
        .rows;
    const [session] = await read('sessions');
    expect(`${session.coordinator}:${session.coordinator_port}`).toBe(info.queriedHost);
    expect((await read('events')).map(({ activity }) => activity)).toContainEqual(
      expect.stringContaining('30 live rows'),
    );
  }
});

test('each node counts the requests that it coordinated and the files that it holds', async () => {
  const cluster = await serve(['--memory', '--nodes', '3']);
  const [writer, reader] = cluster.nodes;
  await execute(writer, [CREATE_TABLE[0].replace('1}', '2}'), CREATE_TABLE[1], ...INSERTS]);
  await execute(reader, ['SELECT * FROM ks.t WHERE k = 1', 'SELECT * FROM ks.t WHERE k = 2']);
  await report(writer, 'repair');
  await report(reader, 'repair');
  const stats = await Promise.all(
    cluster.nodes.map(async (node): Promise<Record<string, number>> => {
      await report(node, 'flush');
      return JSON.parse(await report(node, 'tablestats', 'ks.t', '-F', 'json')).ks.tables.t;
    }),
  );
  expect(stats).toMatchObject([
    { local_write_count: 30, local_read_count: 0, sstable_count: 1 },
    { local_write_count: 0, local_read_count: 2, sstable_count: 1 },
    { local_write_count: 0, local_read_count: 0, sstable_count: 1 },
  ]);
  expect(stats.reduce((sum, each) => sum + each.number_of_partitions_estimate, 0)).toBe(2 * INSERTS.length);
});
