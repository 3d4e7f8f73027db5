/** What an operator does to real processes on real etcd, through the command line. */
import { cpSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { Client, types } from 'cassandra-driver';
import { expect, onTestFinished, test } from 'vitest';
import { CENOTAPH, nodetool, PATIENTLY, report, run, serve, temporaryFolder } from '../cli/processes.ts';
import { CREATE_TABLE, execute } from '../cli/statements.ts';
import { connect, startCluster, startEtcd, upTo } from './cluster.ts';

async function restore(...args: string[]): Promise<string> {
  const { code, stdout, stderr } = await run(CENOTAPH, 'restore', ...args);
  return code === 0 ? stdout : `failed: ${stderr}`;
}

test('a rolling restart under QUORUM load fails no request, and runs none twice', async () => {
  const { nodes, session, start } = await startCluster(3);
  await session.run('CREATE TABLE ks.n (k int PRIMARY KEY, n counter)');
  const client = new Client({
    contactPoints: [nodes[0].host],
    protocolOptions: { port: nodes[0].port },
    localDataCenter: 'datacenter1',
    queryOptions: { prepare: true, consistency: types.consistencies.quorum },
  });
  onTestFinished(() => client.shutdown());
  await client.connect();
  const failures: unknown[] = [];
  const load = { isOn: true, begun: 0, done: 0, counted: 0 };
  const workers = upTo(16).map(async (worker) => {
    while (load.isOn) {
      const k = load.begun++;
      try {
        await client.execute('INSERT INTO ks.t (k) VALUES (?)', [k]);
        const increment = { query: 'UPDATE ks.n SET n = n + 1 WHERE k = ?', params: [worker] };
        await client.execute(increment.query, increment.params);
        await client.batch([increment], { counter: true });
        load.counted += 2;
        expect((await client.execute('SELECT k FROM ks.t WHERE k = ?', [k])).rows).toHaveLength(1);
        load.done++;
      } catch (error) {
        failures.push(error);
        await sleep(100);
      }
    }
  });
  for (const [i, node] of nodes.entries()) {
    const before = load.done;
    await expect.poll(() => load.done, PATIENTLY).toBeGreaterThan(before + 200);
    expect(await node.stop('SIGTERM')).toMatchObject({ code: 0, stderr: expect.not.stringContaining('Error') });
    await start(i + 1);
    await expect.poll(() => client.hosts.values().every((host) => host.isUp()), PATIENTLY).toBe(true);
  }
  load.isOn = false;
  await Promise.all(workers);
  expect(failures).toEqual([]);
  // No increment was lost, and none had run that the driver sent again.
  expect(Number((await client.execute('SELECT sum(n) FROM ks.n')).first().get(0))).toBe(load.counted);
});

test('a cluster goes back to a snapshot, and its lost etcd is rebuilt from the nodes', async () => {
  const { nodes, session, start, etcd, folderOf, alone } = await startCluster(2, 1);
  await session.insert(upTo(20));
  await report(nodes[0], 'snapshot', '--cluster', '-t', 'nightly');
  await session.run('DROP TABLE ks.t');
  const restoreNode = (n: number) => restore('nightly', '--cluster', '--data', folderOf(n), '--etcd', etcd.url);
  await nodes[0].stop();
  expect(await restoreNode(1)).toContain('needs every node stopped');
  await nodes[1].stop();
  for (const n of [1, 2]) expect(await restoreNode(n)).toContain('Restored');
  const restored = await Promise.all([start(1), start(2)]);
  await expect.poll(() => connect(restored[0]).keys(), PATIENTLY).toEqual(upTo(20));

  await etcd.stop();
  const fresh = await startEtcd();
  await Promise.all(restored.map((node) => node.stop()));
  const [first] = await Promise.all([1, 2].map((n) => serve([...alone(n), '--etcd', fresh.url])));
  const create = () => connect(first).run('CREATE TABLE ks.u (k int PRIMARY KEY)');
  await expect(create()).rejects.toThrow('has lost');
  expect(await report(first, 'rebuildetcd')).toContain("holds the cluster's metadata again");
  await create();
});

test('one node recovers a dropped table, and then its lost disk from a copy', async () => {
  const folder = temporaryFolder();
  const data = join(folder, 'data');
  const node = await serve(['--data', data]);
  const asking = ['-p', String(node.adminPort)];
  await execute(node, [...CREATE_TABLE, 'INSERT INTO ks.t (k) VALUES (1)']);
  expect(await report(node, 'snapshot', '-t', 'nightly')).toContain('Snapshot directory: nightly');
  await report(node, 'snapshot', '-t', 'one', '-cf', 't', 'ks');
  await execute(node, ['INSERT INTO ks.t (k) VALUES (2)', 'DROP KEYSPACE ks']);
  expect(await report(node, 'listsnapshots')).toMatch(/^dropped-1-t +ks +t .*\nnightly +ks +t .*\none +ks +t /m);
  expect(await restore('dropped-1-t', '--as', 'ks.back', ...asking)).toContain('Created ks.back');
  expect(await execute(node, ['SELECT k FROM ks.back'])).toHaveLength(2);
  expect(await restore('absent', '--as', 'ks.x', ...asking)).toContain('No node that is up has the snapshot');
  expect(await restore('nightly', '--data', data)).toContain('is in use: stop its node first');

  cpSync(join(data, 'snapshots/nightly'), join(folder, 'copy'), { recursive: true });
  expect((await nodetool(node, 'clearsnapshot')).stderr).toContain('only one of snapshot name or --all');
  expect(await report(node, 'clearsnapshot', '--all')).toContain('Cleared dropped-1-t, nightly, one');
  await node.stop();
  rmSync(data, { recursive: true });
  expect(await restore(join(folder, 'copy'), '--data', data)).toContain('Restored');
  expect(await execute(await serve(['--data', data]), ['SELECT k FROM ks.t'])).toHaveLength(1);
});
