import { expect, test } from 'vitest';
import { Handshake } from '../../src/cluster/net/handshake.ts';
import { type Frame, Link } from '../../src/cluster/net/link.ts';
import type { SimCluster } from '../sim/cluster.ts';
import { tombstones } from '../sim/inspect.ts';
import { WEEK_MS } from '../sim/scheduler.ts';
import { held, insert, repair, scene, select, simple, spread, without } from './scenes.ts';

const counts = ({ up }: SimCluster): number[] => up.map(({ node }) => tombstones(node, 't'));

async function purge(cluster: SimCluster): Promise<void> {
  cluster.time.jump(WEEK_MS);
  await cluster.settle();
  await cluster.compact();
  expect(Math.max(...counts(cluster))).toBe(0);
}

test(
  'a deletion is kept for as long as a replica lacks it, and then purged',
  scene(async (cluster, a, _, c) => {
    await insert(a, [1, 2], 'ALL');
    c.crash();
    await a.execute('DELETE FROM t WHERE k = 0 AND c = 1');
    cluster.time.jump(50 * WEEK_MS);
    await expect(a.node.settlement.settleNow()).rejects.toThrow(c.host);
    await cluster.compact();
    expect(counts(cluster)).toEqual([1, 1]);
    await c.start();
    await purge(cluster);
    expect(await select(c, '', 'ALL')).toEqual([2]);
  }),
);

test(
  'a settled deletion is kept for its grace',
  scene(async (cluster, a) => {
    await a.execute('DELETE FROM t WHERE k = 0 AND c = 1');
    cluster.time.jump(30_000);
    await cluster.settle();
    await cluster.compact();
    expect(counts(cluster)).toEqual([1, 1, 1]);
    await purge(cluster);
  }),
);

test(
  'settling at once covers the writes of a node whose clock is ahead',
  scene(async (cluster, a, b, c) => {
    b.skewMs = 20_000;
    await without(cluster, [a, c], () => insert(b, [1], 'ONE'));
    expect(await a.node.settlement.settleNow()).toBe(true);
    expect([a, c].map(held)).toEqual([1, 1]);
  }),
);

test(
  'a write that the network holds up until after a purge does not land',
  scene(async (cluster, a, b, c) => {
    await cluster.calm();
    const late: Buffer[] = [];
    cluster.network.onWrite = (from, to, chunk) => {
      if (from === a.host && to === c.host) late.push(Buffer.from(chunk));
    };
    await insert(a, [1], 'ALL');
    cluster.network.onWrite = () => {};
    await b.execute('DELETE FROM t WHERE k = 0');
    await purge(cluster);
    const replies: unknown[] = [];
    const { env, id, metadata } = a.node.local;
    const owner = {
      receive: ({ json }: Frame) => void replies.push(json),
      opened: () => socket.write(late),
      drained() {},
      closed() {},
    };
    const link = new Link(env.clock, owner, new Handshake(metadata.state.secret, env.random, id, c.node.local.id));
    const socket = cluster.network.attach({ host: 'late', alive: true }).connect(c.settings, link);
    link.dialled(socket);
    await cluster.time.sleep(100);
    expect(JSON.stringify(replies)).toContain('The write came too late');
    expect(held(c)).toBe(0);
  }),
);

test(
  'a node that is restored from an old backup gives up the rows that were deleted since',
  scene(async (cluster, a, _, c) => {
    await insert(a, [1, 2], 'ALL');
    const backup = c.backup();
    await a.execute('DELETE FROM t WHERE k = 0 AND c = 1');
    await insert(a, [3]);
    await purge(cluster);
    c.crash();
    c.files = backup;
    await c.start();
    expect(await select(c, '', 'ONE')).toEqual([2, 3]);
    await cluster.calm();
    await repair(c, { full: true });
    expect(cluster.up.map(held)).toEqual([2, 2, 2]);
  }),
);

test(
  'a node that regains a range brings back nothing that it once held, even by a full repair',
  scene(async (cluster, a, b, c) => {
    await spread(a, 50, 'ALL');
    await a.execute(`ALTER KEYSPACE ks WITH replication = {${simple(2)}}`);
    await cluster.calm();
    for (let k = 0; k < 50; k++) await a.execute(`DELETE FROM t WHERE k = ${k}`);
    await purge(cluster);
    expect(held(c)).toBeGreaterThan(0);
    c.files.syncDelay = () => cluster.time.sleep(200);
    await a.execute(`ALTER KEYSPACE ks WITH replication = {${simple(3)}}`);
    await Promise.allSettled([repair(a, { full: true }), repair(b, { full: true })]);
    await cluster.calm();
    expect(cluster.up.map(held)).toEqual([0, 0, 0]);
  }),
);
