import { expect, test } from 'vitest';
import { sstablesIn } from '../sim/damage.ts';
import { tableOf } from '../sim/inspect.ts';
import type { Machine } from '../sim/machine.ts';
import { Side } from '../../src/cluster/repair/side.ts';
import { EVERYTHING } from '../../src/rows/keys.ts';
import { HOUR_MS } from '../sim/scheduler.ts';
import { held, insert, range, repair, scene, select, simple, spread, traffic, without } from './scenes.ts';

test.each([false, true])('repair moves the rows that differ and not their partition (full: %s)', (full) =>
  scene(async (cluster, a, b, c) => {
    const loading = await traffic(cluster, () => insert(a, range(10_000), 'ALL'));
    await without(cluster, [c], () => insert(a, [-1, -2, -3]));
    await without(cluster, [b], () => a.execute('DELETE FROM t WHERE k = 0 AND c = 7'));
    const repairing = await traffic(cluster, () => repair(b, { full }));
    expect([a, b, c].map(held)).toEqual([10_002, 10_002, 10_002]);
    expect(repairing.bytes).toBeLessThan(loading.bytes / 50);
  })(),
);

test(
  'an incremental repair skips what is settled, and a full one finds what a replica has lost of that',
  scene(async (cluster, a, _, c) => {
    await insert(a, range(50));
    await cluster.settle();
    await c.node.store.discard(tableOf(c.node, 't'), { spans: [EVERYTHING], upToStamp: Infinity });
    await repair(a);
    expect(held(c)).toBe(0);
    await repair(a, { full: true });
    expect(held(c)).toBe(50);
  }),
);

test(
  'a scan that somebody waits for does more in each turn of a node whose turns are long',
  scene(async (_, a) => {
    await insert(a, range(10_000), 'ALL');
    const { local } = a.node;
    const scope = {
      table: local.numberOf(tableOf(a.node, 't')),
      spans: [EVERYTHING],
      afterStamp: 0,
      upToStamp: Infinity,
    };
    const turnsOf = async (turnMs: number): Promise<number> => {
      let [turns, looks] = [0, 0];
      const defer = (task: () => void) => local.env.clock.defer(() => (turns++, task()));
      // A scan looks at the clock after each step, which so takes a millisecond.
      const clock = { ...local.env.clock, defer, elapsedMs: () => turns * turnMs + looks++ };
      const pacing = { clock, sliceWork: Infinity, spentMs: 0 };
      const outlook = { nowSeconds: 0, purgeableBefore: 0 };
      const side = new Side(local, scope, outlook, false, (_scope, _depth, build) => build(), pacing);
      await side.digests(1, { level: 0, nodes: [0] });
      return turns;
    };
    expect(await turnsOf(0)).toBeGreaterThan(3);
    expect(await turnsOf(1000)).toBe(1);
  }),
);

test(
  'the primary ranges of all nodes together are the whole ring',
  scene(async (cluster, a, b, c) => {
    await without(cluster, [c], () => spread(a, 200));
    const counts = [];
    for (const machine of [a, b, c]) {
      await repair(machine, { primaryOnly: true });
      counts.push(held(c));
    }
    expect(0 < counts[0] && counts[0] < counts[1] && counts[1] < 200).toBe(true);
    expect(counts[2]).toBe(200);
  }),
);

test(
  'repair names a replica that is down',
  scene(async (cluster, a, _, c) => {
    c.crash();
    await cluster.time.sleep(10);
    await expect(repair(a)).rejects.toThrow(`${c.host}:9042 is down`);
  }),
);

test(
  'a request for rows that arrives twice makes a repair skip none of them',
  scene(async (cluster, a, _, c) => {
    await a.execute('ALTER TABLE t ADD large text');
    const write = (row: number) =>
      a.execute(`INSERT INTO t (k, c, large) VALUES (0, ${row}, ?)`, { values: [Buffer.alloc(100_000, 'x')] });
    await without(cluster, [c], () => Promise.all(range(40).map(write)));
    cluster.network.onWrite = (_from, _to, chunk) => {
      cluster.network.duplicatesPerMille = /"pull",\[\d+,(\d|null)/.test(chunk.toString('latin1')) ? 1000 : 0;
    };
    const succeeded = await repair(c).then(
      () => true,
      () => false,
    );
    cluster.network.onWrite = () => {};
    cluster.network.duplicatesPerMille = 0;
    if (!succeeded) await repair(c);
    expect(held(c)).toBe(40);
  }),
);

test(
  'repair runs by itself, and passes on a later write that has replaced a deletion',
  scene(
    async (cluster, a, b, c) => {
      await insert(a, [1], 'ALL');
      await cluster.settle();
      await without(cluster, [c], async () => {
        await a.execute('DELETE v FROM t WHERE k = 0 AND c = 1');
        b.skewMs = HOUR_MS;
        await b.execute('UPDATE t SET v = 2 WHERE k = 0 AND c = 1');
      });
      const stamp = 1000 * cluster.time.nowMs;
      await cluster.time.until('it has settled', () => c.node.local.marks.at.settled > stamp);
      const [[v]] = await c.execute('SELECT v FROM t', { consistency: 'ONE' });
      expect(v!.readInt32BE()).toBe(2);
    },
    { settings: { repairIntervalMs: 1000 } },
  ),
);

/** A node finds the first as it reads, and the others as it starts. */
const SPOTS = { block: () => 100, footer: (size: number) => size - 10, version: (size: number) => size - 6 };

/** Restarts a node with a bit flipped in an SSTable. */
async function spoil(machine: Machine, where: keyof typeof SPOTS): Promise<void> {
  await machine.stop();
  const [path] = sstablesIn(machine.files);
  machine.files.flipBit(path, SPOTS[where]);
  await machine.start();
}

test.each(['block', 'footer', 'version'] as const)(
  'an SSTable with a damaged %s is healed, with its deletions',
  (where) =>
    scene(
      async (cluster, a, _, c) => {
        await insert(a, range(500));
        await cluster.settle();
        await without(cluster, [a], () => c.execute('DELETE FROM t WHERE k = 0 AND c < 100'));
        await spoil(c, where);
        await cluster.time.sleep(10);
        expect(await select(c, 'WHERE k = 0')).toEqual(range(400, 100));
        await cluster.calm();
        expect(cluster.logged.join()).toContain('being copied again');
        expect(held(c)).toBe(400);
        expect(c.node.store.damage.size).toBe(0);
      },
      { mayLog: /is damaged/ },
    )(),
);

test.each(['block', 'footer'] as const)('an SSTable with a damaged %s is kept if it is the only copy', (where) =>
  scene(
    async (cluster, a, ...others) => {
      await insert(a, range(500), 'ONE');
      const owner = [a, ...others].find((machine) => held(machine) > 0)!;
      await cluster.compact();
      const [path] = sstablesIn(owner.files);
      await expect(spoil(owner, where).then(() => select(owner, 'WHERE k = 0', 'ONE'))).rejects.toThrow('is damaged');
      await cluster.time.sleep(10_000);
      expect(sstablesIn(owner.files)).toContain(path);
    },
    { mayLog: /is damaged/, replication: simple(1) },
  )(),
);

test(
  'a full repair moves nothing between replicas of which only one has compacted its settled rows',
  scene(async (cluster, a, b) => {
    const loading = await traffic(cluster, () => insert(a, range(2000), 'ALL'));
    await cluster.settle();
    await a.node.store.compact([tableOf(a.node, 't')]);
    const repairing = await traffic(cluster, () => repair(b, { full: true }));
    expect(repairing.bytes).toBeLessThan(loading.bytes / 20);
  }),
);
