/** Growing and shrinking a cluster of real processes. */
import { rmSync } from 'node:fs';
import { types } from 'cassandra-driver';
import { expect, test } from 'vitest';
import { nodetool, PATIENTLY, printed, report, serve } from '../cli/processes.ts';
import { connect, emptyCluster, expectStates, hostOf, startCluster, upTo } from './cluster.ts';
import { listenForEvents } from './events.ts';

const ROWS = upTo(300);

function failure(message: string) {
  return { code: 1, stderr: expect.stringContaining(message) };
}

test('a node joins and another is decommissioned under load, with no request failed and no row lost', async () => {
  const { nodes, session, start, launch } = await startCluster(3);
  const events: string[] = [];
  for (const name of ['hostAdd', 'hostRemove'] as const) {
    session.driver.on(name, ({ address }) => events.push(`${name} ${address.split(':')[0]}`));
  }
  expect(await nodetool(nodes[1], 'decommission')).toMatchObject(failure('Not enough nodes would remain'));
  await session.insert(ROWS);
  let written = ROWS.length;
  const load = { running: true };
  const writing = (async () => {
    while (load.running) {
      await session.insert([written]);
      expect((await session.run(`SELECT k FROM ks.t WHERE k = ${written++}`)).rowLength).toBe(1);
    }
  })();

  const joiner = await Promise.race([start(4), writing.then(() => nodes[0])]);
  await expect.poll(() => events, PATIENTLY).toEqual([`hostAdd ${hostOf(4)}`]);
  await report(nodes[0], 'cleanup');
  await report(nodes[1], 'decommission');
  load.running = false;
  await writing;

  expect(await nodes[1].outcome).toEqual({ code: 0, stdout: expect.stringContaining('decommissioned'), stderr: '' });
  await expect.poll(() => events.at(-1), PATIENTLY).toBe(`hostRemove ${hostOf(2)}`);
  await expectStates(joiner, { 1: 'UN', 3: 'UN', 4: 'UN' });
  expect(await launch(2).outcome).toMatchObject(failure('taken out of its cluster'));
  await report(joiner, 'repair');
  await Promise.all([nodes[0].stop(), nodes[2].stop()]);
  expect(await connect(joiner).keys('one')).toEqual(upTo(written));
});

test('a join resumes after kill -9', async () => {
  const { nodes, session, start, launch } = await startCluster(2);
  await session.insert(ROWS);
  // A source that is down holds the join open for as long as the test needs.
  await nodes[1].stop('SIGKILL');
  const joiner = launch(3);
  await printed(joiner.child, /is joining/);
  await expectStates(nodes[0], { 1: 'UN', 2: 'DN', 3: 'UJ' });
  expect(await report(nodes[0], 'status')).toMatch(/7\.2 has been down since [^]*7\.3 is joining[^]*Ranges are moving/);
  expect((await session.run('SELECT peer FROM system.peers')).rows.map(({ peer }) => `${peer}`)).toEqual([hostOf(2)]);
  await joiner.stop('SIGKILL');

  const [second, third] = await Promise.all([start(2), start(3)]);
  await expectStates(nodes[0], { 1: 'UN', 2: 'UN', 3: 'UN' });
  await Promise.all([nodes[0].stop(), second.stop()]);
  expect(await connect(third).keys('one')).toEqual(ROWS);
});

test('only a dead node is replaced or removed, and its rows are copied from the other replicas', async () => {
  const { nodes, session, start, launch } = await startCluster(3, 2);
  await session.insert(ROWS, 'all');
  expect(await launch(4, '--replace', hostOf(3)).outcome).toMatchObject(failure('only a dead node can be replaced'));
  expect(await nodetool(nodes[0], 'removenode', hostOf(3))).toMatchObject(failure('decommission it instead'));
  const tokensOf = async (n: number) =>
    (await report(nodes[0], 'ring'))
      .split('\n')
      .flatMap((line) => (line.startsWith(hostOf(n)) ? line.trim().split(' ').slice(-1) : []));
  const tokens = await tokensOf(3);
  expect(tokens).toHaveLength(16);

  await nodes[2].stop('SIGKILL');
  const replacement = await start(4, '--replace', hostOf(3));
  await expectStates(nodes[0], { 1: 'UN', 2: 'UN', 4: 'UN' });
  expect(await tokensOf(4)).toEqual(tokens);
  expect(await launch(3).outcome).toMatchObject(failure('taken out of its cluster'));

  await nodes[1].stop('SIGKILL');
  const [hostId] = /(?<=127\.0\.7\.2 .*)[\da-f-]{36}/.exec(await report(nodes[0], 'status'))!;
  await report(nodes[0], 'removenode', hostId);
  await expectStates(replacement, { 1: 'UN', 4: 'UN' });
  await nodes[0].stop();
  expect(await connect(replacement).keys('one')).toEqual(ROWS);
});

test("a single node's folder founds a cluster, which gains a second data centre", async () => {
  const { alone, start } = await emptyCluster();
  const single = await serve(alone(1));
  const before = connect(single);
  await before.createTable(1);
  await before.insert(ROWS);
  await before.driver.shutdown();
  await single.stop();

  const first = await start(1);
  const remote = await start(2, '--dc', 'west', '--rack', 'w1');
  const session = connect(first);
  expect(await session.keys()).toEqual(ROWS);
  await session.run(
    "ALTER KEYSPACE ks WITH replication = {'class': 'NetworkTopologyStrategy', 'datacenter1': 1, 'west': 1}",
  );
  expect(await nodetool(remote, 'rebuild', 'east')).toMatchObject(failure('not a valid datacenter'));
  expect(await report(remote, 'rebuild', 'datacenter1')).toContain('Repair completed successfully');
  expect(await report(first, 'status', 'ks')).toMatch(/Datacenter: west[^]*UN {2}127\.0\.7\.2 .* 100\.0% .* w1/);
  await session.insert([ROWS.length], 'eachQuorum');

  await first.stop();
  const west = connect(remote);
  expect(await west.keys('localQuorum')).toEqual([...ROWS, ROWS.length]);
  await expect(west.insert([0], 'eachQuorum')).rejects.toMatchObject({
    code: types.responseErrorCodes.unavailableException,
  });
  await expect(serve(alone(1))).rejects.toThrow('belongs to a cluster');
});

test('a driver hears of a node that goes and returns, and a replacement may take its address', async () => {
  const { nodes, session, start, folderOf } = await startCluster(3);
  await session.insert(ROWS, 'all');
  const events: string[] = [];
  await listenForEvents(nodes[0], (event) => events.push(event));
  const heard = (...expected: string[]) =>
    expect.poll(() => events, PATIENTLY).toEqual(expected.map((change) => `${change} ${hostOf(3)}`));

  await nodes[2].stop('SIGKILL');
  await heard('DOWN');
  const returned = await start(3);
  await heard('DOWN', 'UP');
  await returned.stop('SIGKILL');
  rmSync(folderOf(3), { recursive: true });
  await expect(start(3)).rejects.toThrow('replace or remove it');
  const replacement = await start(3, '--replace', hostOf(3));
  await heard('DOWN', 'UP', 'DOWN', 'REMOVED_NODE', 'NEW_NODE');

  await Promise.all([nodes[0].stop(), nodes[1].stop(), replacement.stop()]);
  expect(await connect(await start(3, '--replace', hostOf(3))).keys('one')).toEqual(ROWS);
});
