/** Index reads in a simulated cluster. */
import { expect, test } from 'vitest';
import { type SimCluster, simulate } from '../sim/cluster.ts';
import { sstablesIn } from '../sim/damage.ts';
import { tableOf } from '../sim/inspect.ts';
import type { Machine } from '../sim/machine.ts';
import { held, simple } from './scenes.ts';

const SCHEMA = [
  'CREATE TABLE t (k int PRIMARY KEY, a int, b int, v vector<float, 2>)',
  "CREATE INDEX ON t (a) USING 'sai'",
  "CREATE INDEX ON t (b) USING 'sai'",
  "CREATE INDEX ON t (v) USING 'sai' WITH OPTIONS = {'similarity_function': 'euclidean'}",
];

async function keys(machine: Machine, clauses: string, options: Parameters<Machine['execute']>[1] = {}) {
  return (await machine.execute(`SELECT k FROM t ${clauses}`, options)).map(([k]) => k!.readInt32BE());
}

test('a quorum neither shows what a stale replica names nor misses what it lacks', () =>
  simulate({ nodes: 3 }, async (cluster) => {
    const [x, y, z] = cluster.machines;
    for (const statement of SCHEMA) await x.execute(statement);
    for (const k of [1, 2, 3]) await x.execute(`INSERT INTO t (k, a) VALUES (${k}, 1)`, { consistency: 'ALL' });

    // Only z is cut off for the first writes, and only y for the last. The coordinator keeps the hints, and dies.
    cluster.isolate(z);
    await x.execute('DELETE FROM t WHERE k = 1');
    await x.execute('UPDATE t SET a = 2 WHERE k = 2');
    await x.execute('UPDATE t SET a = 1 WHERE k = 4');
    x.crash();
    await z.execute('UPDATE t SET b = 1 WHERE k = 4', { consistency: 'ONE' });
    expect(await keys(z, 'WHERE a = 1', { consistency: 'ONE' })).toEqual([1, 2, 3]);
    cluster.network.heal();
    await cluster.calm();

    expect(await keys(y, 'WHERE a = 1 AND b = 1')).toEqual([4]);
    expect(await keys(z, 'WHERE a = 1', { pageSize: 1 })).toEqual([4, 3]);
    expect(await keys(z, 'WHERE a > 1')).toEqual([2]);
  }));

const ROWS = 60;

/** Returns the keys in token order. */
async function fill(machine: Machine): Promise<number[]> {
  for (const statement of SCHEMA) await machine.execute(statement);
  for (let k = 0; k < ROWS; k++) {
    await machine.execute(`INSERT INTO t (k, a, b, v) VALUES (${k}, ${k % 3}, ${k}, [${k}, 0])`, {
      consistency: 'ALL',
    });
  }
  return keys(machine, '');
}

/** Every node's indexes are in use, and find what `fill` wrote. */
async function expectWholeIndexes(cluster: SimCluster, all: readonly number[]): Promise<void> {
  for (const machine of cluster.machines) {
    for (const consistency of ['ONE', 'ALL'] as const) {
      const events: string[] = [];
      const options = {
        consistency,
        pageSize: 7,
        trace: { event: (activity: string) => void events.push(activity) },
      };
      expect(await keys(machine, 'WHERE a = 1', options)).toEqual(all.filter((k) => k % 3 === 1));
      expect(await keys(machine, 'WHERE a = 1 AND b < 30', options)).toEqual(all.filter((k) => k % 3 === 1 && k < 30));
      expect(await keys(machine, 'ORDER BY v ANN OF [20.2, 0] LIMIT 3', options)).toEqual([20, 21, 19]);
      expect(events.join()).toContain('The index named');
      expect(events.join()).not.toContain('Scanned the table');
    }
  }
}

test('indexes follow their rows to a new node, and a cleanup leaves them whole', () =>
  simulate({ nodes: 3, replication: simple(2) }, async (cluster) => {
    const all = await fill(cluster.machines[0]);
    await cluster.add().start();
    await cluster.calm();
    await expectWholeIndexes(cluster, all);

    const copies = () => cluster.up.reduce((sum, machine) => sum + held(machine), 0);
    expect(copies()).toBeGreaterThan(2 * ROWS);
    for (const machine of cluster.up) {
      await machine.node.rebuilder.cleanup(tableOf(machine.node, 't'));
      expect(await keys(machine, 'WHERE a = 1')).toEqual(all.filter((k) => k % 3 === 1));
    }
    await cluster.calm();
    expect(copies()).toBe(2 * ROWS);
    await expectWholeIndexes(cluster, all);
  }));

test('indexes are built again once their damaged table is healed', () =>
  simulate({ nodes: 3, mayLog: /is damaged/ }, async (cluster) => {
    const [first, , last] = cluster.machines;
    const all = await fill(first);
    await last.node.store.flush([tableOf(last.node, 't')]);
    await last.stop();
    for (const path of sstablesIn(last.files)) if (path.includes('/t-')) last.files.flipBit(path, () => 100);
    await last.start();
    await first.execute('UPDATE t SET a = 0 WHERE k = 1');
    await first.execute('UPDATE t SET a = 1 WHERE k = 1');
    expect(await keys(last, 'WHERE a = 1')).toEqual(all.filter((k) => k % 3 === 1));
    await cluster.calm();
    expect(cluster.logged.join()).toContain('being copied again');
    expect(held(last)).toBe(ROWS);
    await expectWholeIndexes(cluster, all);
  }));
