/** Index reads in a simulated cluster. */
import { expect, test } from 'vitest';
import { simulate } from '../sim/cluster.ts';
import type { Machine } from '../sim/machine.ts';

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

test('indexes follow their rows to a new node', () =>
  simulate({ nodes: 3, replication: "'class': 'SimpleStrategy', 'replication_factor': 2" }, async (cluster) => {
    const [first] = cluster.machines;
    for (const statement of SCHEMA) await first.execute(statement);
    for (let k = 0; k < 60; k++)
      await first.execute(`INSERT INTO t (k, a, b, v) VALUES (${k}, ${k % 3}, ${k}, [${k}, 0])`);
    const all = await keys(first, '');
    await cluster.add().start();
    await cluster.calm();

    for (const machine of cluster.machines) {
      for (const consistency of ['ONE', 'ALL'] as const) {
        const events: string[] = [];
        const options = {
          consistency,
          pageSize: 7,
          trace: { event: (activity: string) => void events.push(activity) },
        };
        expect(await keys(machine, 'WHERE a = 1', options)).toEqual(all.filter((k) => k % 3 === 1));
        expect(await keys(machine, 'WHERE a = 1 AND b < 30', options)).toEqual(
          all.filter((k) => k % 3 === 1 && k < 30),
        );
        expect(await keys(machine, 'ORDER BY v ANN OF [20.2, 0] LIMIT 3', options)).toEqual([20, 21, 19]);
        expect(events.join()).toContain('The index named');
        expect(events.join()).not.toContain('Scanned the table');
      }
    }
  }));
