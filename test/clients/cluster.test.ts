/**
 * Each driver, given the first of four nodes, tours them: it prints the nodes that answered it and the replicas that it
 * works out for eight keys. The first node then goes, and it writes and reads forty rows at QUORUM.
 */
import { expect, test } from 'vitest';
import { launch, printed, report, serve } from '../cli/processes.ts';
import { execute } from '../cli/statements.ts';
import { CLUSTER_TOURS } from './install.ts';

const KEYS = ['0', '1', '2', '3', '4', '5', '6', '7'];

// Under NetworkTopologyStrategy, gocql counts a node once for each of its tokens.
test.each([
  { flags: '--nodes 4', strategy: 'SimpleStrategy', drivers: ['Node', 'Python', 'gocql', 'Java'] },
  { flags: '--cores 4', strategy: 'SimpleStrategy', drivers: ['Node', 'Python', 'gocql', 'Java'] },
  // The nodes then share an address, and only these drivers tell nodes apart by their ports.
  { flags: '--cores 4 --advertise 127.0.0.1', strategy: 'NetworkTopologyStrategy', drivers: ['Python', 'Java'] },
] as const)('with $flags, $drivers reach every node and fail over', async ({ flags, strategy, drivers }) => {
  const cluster = await serve(['--memory', ...flags.split(' ')]);
  await execute(cluster, [
    `CREATE KEYSPACE ks WITH replication = {'class': '${strategy}', 'replication_factor': 3}`,
    'CREATE TABLE ks.t (k int PRIMARY KEY, node int, python int, gocql int, java int)',
  ]);
  const ids = (await report(cluster, 'status')).match(/[\da-f-]{36}/g)!;
  expect(ids).toHaveLength(4);
  const expected: Record<string, string[]> = { reached: ids.toSorted(), found: ['40'] };
  for (const key of KEYS) {
    const replicas = (await report(cluster, 'getendpoints', 'ks', 't', key)).trim().split('\n');
    expected[key] = replicas.map((name) => (name.includes(':') ? name : `${name}:${cluster.port}`)).toSorted();
  }

  const tours = drivers.map((driver) => {
    const [command, ...args] = CLUSTER_TOURS[driver];
    return { driver, ...launch(command, [...args, cluster.host, String(cluster.port)]) };
  });
  await Promise.all(tours.map(({ child, outcome }) => Promise.race([printed(child, /^waiting$/m), outcome])));
  await report(cluster, 'drain');
  for (const { driver, child, outcome } of tours) {
    child.stdin.end();
    const { code, stdout, stderr } = await outcome;
    expect(code, `${driver}: ${stderr}`).toBe(0);
    const facts = [...stdout.matchAll(/^(\w+)=(.*)$/gm)].map(([, name, values]) => [
      name,
      values.split(' ').toSorted(),
    ]);
    expect(Object.fromEntries(facts), driver).toEqual(expected);
  }
  expect(await cluster.stop()).toMatchObject({ code: 0, stderr: '' });
});
