import { expect, test } from 'vitest';
import { attempt, type SimCluster } from '../sim/cluster.ts';
import { tableOf } from '../sim/inspect.ts';
import { STORE_HOST } from '../sim/machine.ts';
import { before, held, insert, range, scene, select, simple, spread } from './scenes.ts';

const ROWS = 200;
const FOUR = { nodes: 4 };

/** After a cleanup, each row is on exactly its replicas. */
async function expectCopies(cluster: SimCluster, copies: number): Promise<void> {
  await cluster.calm();
  for (const { node } of cluster.up) await node.rebuilder.cleanup(tableOf(node, 't'));
  expect(cluster.up.reduce((sum, machine) => sum + held(machine), 0)).toBe(copies * ROWS);
  expect(await select(cluster.up[0], '', 'ALL')).toHaveLength(ROWS);
}

test(
  'a node that crashes while it joins resumes',
  scene(async (cluster, a) => {
    await spread(a, ROWS);
    const joiner = cluster.add();
    before(cluster, 'pull', () => joiner.crash());
    await attempt(joiner.start());
    await cluster.time.until('it has crashed', () => !joiner.hasPower);
    expect(a.node.local.topology.moving).toBe(true);
    await joiner.start();
    await expectCopies(cluster, 3);
    expect(held(joiner)).toBeGreaterThan(0);
  }),
);

test(
  'a node leaves while clients keep it busy, and may not come back with its data',
  scene(async (cluster, a, b) => {
    await spread(a, ROWS);
    const load = { on: true };
    const clients = range(4).map(async () => {
      while (load.on) await attempt(b.execute('INSERT INTO t (k, c) VALUES (0, 0)'));
    });
    const leaving = b.node.membership.decommission(false);
    await cluster.time.until('it has left', () => a.node.members.length === 3, 5000).finally(() => (load.on = false));
    await Promise.all([leaving, ...clients]);
    cluster.retire(b);
    await expectCopies(cluster, 3);
    await expect(b.start()).rejects.toThrow('taken out of its cluster');
    await expect(a.node.membership.decommission(false)).rejects.toThrow('Not enough nodes');
  }, FOUR),
);

test(
  'a dead node is removed, and a live one is not',
  scene(async (cluster, a, b) => {
    await spread(a, ROWS);
    await expect(a.node.membership.remove(b.host)).rejects.toThrow('is up');
    cluster.retire(b);
    await a.node.membership.remove(b.host);
    await expectCopies(cluster, 3);
  }, FOUR),
);

test(
  'one of two replicas is removed though it died amid a conditional write',
  scene(
    async (cluster, ...machines) => {
      await insert(machines[0], [0]);
      const [dead, survivor] = machines.filter((machine) => held(machine) > 0);
      before(cluster, 'commit', () => cluster.retire(dead));
      await attempt(dead.execute('INSERT INTO t (k, c) VALUES (0, 1) IF NOT EXISTS'));
      await survivor.node.membership.remove(dead.host);
      await cluster.settle();
      expect(cluster.up.map(held)).toEqual([2, 2]);
    },
    { replication: simple(2) },
  ),
);

test(
  'a new node takes the tokens and the address of a dead one',
  scene(async (cluster, a, b) => {
    await spread(a, ROWS);
    const { tokens } = b.node.self;
    cluster.retire(b);
    const heir = cluster.add({ host: b.host, replaces: b.host });
    await heir.start();
    await expectCopies(cluster, 3);
    expect(heir.node.self.tokens).toEqual(tokens);
  }, FOUR),
);

test(
  'a change of replication moves the data, also into a new data centre',
  scene(async (cluster, a) => {
    await spread(a, ROWS);
    await a.execute(`ALTER KEYSPACE ks WITH replication = {${simple(1)}}`);
    await expectCopies(cluster, 1);
    const far = cluster.add({ datacenter: 'dc2' });
    await far.start();
    await a.execute("ALTER KEYSPACE ks WITH replication = {'class': 'NetworkTopologyStrategy', 'dc1': 2, 'dc2': 1}");
    await expectCopies(cluster, 3);
    expect(held(far)).toBe(ROWS);
  }),
);

test(
  'a coordinator that is cut off from the metadata store learns of a move from the replicas',
  scene(async (cluster, a, b) => {
    cluster.network.partition([a.host], [STORE_HOST]);
    await b.execute(`ALTER KEYSPACE ks WITH replication = {${simple(1)}}`);
    await spread(a, ROWS);
    expect(await select(b)).toHaveLength(ROWS);
    cluster.network.heal();
    await expectCopies(cluster, 1);
  }, FOUR),
);

test(
  'with the metadata store down, requests go on and nodes restart, but nothing about the cluster changes',
  scene(async (cluster, a, b, c) => {
    cluster.storeIsDown = true;
    await insert(a, [1]);
    for (const machine of [a, b, c]) machine.crash();
    await Promise.all([a.start(), b.start(), c.start()]);
    await cluster.settle();
    await b.execute('INSERT INTO t (k, c) VALUES (0, 2) IF NOT EXISTS');
    expect(await select(c, '', 'ALL')).toEqual([1, 2]);
    const joiner = cluster.add();
    for (const change of [
      () => a.execute('DROP TABLE t'),
      () => a.node.membership.decommission(true),
      () => joiner.start(),
    ])
      await expect(change()).rejects.toThrow('The metadata store cannot be reached');
    cluster.storeIsDown = false;
    await joiner.start();
    await cluster.calm();
    expect(a.node.members).toHaveLength(4);
  }),
);
