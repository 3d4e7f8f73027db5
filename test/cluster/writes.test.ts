import { expect, test } from 'vitest';
import { UnavailableError } from '../../src/base/errors.ts';
import { attempt } from '../sim/cluster.ts';
import type { Machine } from '../sim/machine.ts';
import { HOUR_MS } from '../sim/scheduler.ts';
import { before, held, insert, range, scene, select, simple, without } from './scenes.ts';

const BATCH = `BEGIN BATCH ${range(20)
  .map((k) => `INSERT INTO t (k, c) VALUES (${k}, 0)`)
  .join('; ')} APPLY BATCH`;

test(
  'hints survive a crash of their keeper, and are not kept for a replica that has long been down',
  scene(async (cluster, a, _, c) => {
    a.node.hints.enabled = true;
    await without(cluster, [c], async () => {
      await insert(a, [1]);
      await cluster.time.sleep(6000);
      await insert(a, [2]);
      cluster.time.jump(4 * HOUR_MS);
      await insert(a, [3]);
      a.crash();
      cluster.network.dropHeld();
      // Its catching up must not be what brings the rows.
      await a.start();
      await cluster.time.sleep(2000);
    });
    await cluster.time.until('the hints are delivered', () => a.node.hints.targets.size === 0);
    expect(held(c)).toBe(2);
  }),
);

test(
  'a logged batch is completed though its coordinator dies as it begins to write',
  scene(
    async (cluster, a, b) => {
      before(cluster, 'write', () => a.crash());
      await expect(a.execute(BATCH)).rejects.toThrow('went down');
      expect(await select(b)).toHaveLength(0);
      await cluster.time.sleep(10_000);
      expect(await select(b)).toHaveLength(20);
    },
    { nodes: 5 },
  ),
);

test(
  'a logged batch fails cleanly, and is completed later, if replicas go down while it is logged',
  scene(
    async (cluster, a, ...others) => {
      const holders = new Set<string>();
      cluster.network.onWrite = (_, to, chunk) => {
        if (!chunk.includes('hold-batch') || holders.add(to).size < 2) return;
        const [dead, silent] = others.filter(({ host }) => !holders.has(host));
        dead.crash();
        cluster.isolate(silent);
      };
      await expect(a.execute(BATCH, { consistency: 'ALL' })).rejects.toThrow('outcome is unknown');
      await cluster.time.sleep(5000);
      cluster.network.heal();
      await others.find(({ isUp }) => !isUp)!.start();
      await cluster.settle();
      expect(await select(a)).toHaveLength(20);
    },
    { nodes: 5, replication: simple(2) },
  ),
);

test(
  'a conditional write that was accepted is decided though its coordinator dies',
  scene(async (cluster, a, b, c) => {
    before(cluster, 'commit', () => a.crash());
    await attempt(a.execute('INSERT INTO t (k, c) VALUES (0, 1) IF NOT EXISTS'));
    expect(held(b)).toBe(0);
    await cluster.time.sleep(10_000);
    expect([b, c].map(held)).toEqual([1, 1]);
  }),
);

const add = (machine: Machine, delta: number) => machine.execute(`UPDATE n SET v = v + ${delta} WHERE k = 0`);
const total = async (machine: Machine) =>
  (await machine.execute('SELECT v FROM n', { consistency: 'ALL' })).map(([v]) => v!.readBigInt64BE());

test(
  'a deleted counter starts from zero, and a leader that missed the deletion does not bring its total back',
  scene(async (cluster, a, b, c) => {
    await a.execute('CREATE TABLE n (k int PRIMARY KEY, v counter)');
    await Promise.all([add(a, 1), add(a, 10), add(b, 100), add(c, 1000)]);
    expect(await total(a)).toEqual([1111n]);
    await without(cluster, [c], () => a.execute('DELETE FROM n WHERE k = 0'));
    await add(c, 5);
    expect(await total(a)).toEqual([]);
    await cluster.time.sleep(10);
    await Promise.all([add(a, 2), add(c, 3)]);
    expect(await total(b)).toEqual([5n]);
  }),
);

test(
  'TRUNCATE needs every node, since one that missed it would go on taking writes',
  scene(async (cluster, a, b, c) => {
    await insert(a, [1], 'ALL');
    c.crash();
    await cluster.time.sleep(10);
    await expect(a.execute('TRUNCATE t')).rejects.toBeInstanceOf(UnavailableError);
    await c.start();
    await cluster.calm();
    await a.execute('TRUNCATE t');
    expect([a, b, c].map(held)).toEqual([0, 0, 0]);
  }),
);
