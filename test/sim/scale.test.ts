import { expect, test } from 'vitest';
import { range, traffic } from '../cluster/scenes.ts';
import { simulate } from './cluster.ts';
import type { Machine } from './machine.ts';

const REQUESTS = 200;
const SECONDS = 20;

/** Messages between nodes. Clients go to any node, so in a large cluster the coordinator is rarely a replica. */
function measure(nodes: number) {
  return simulate({ nodes, ready: true, settings: { repairIntervalMs: 20_000 } }, async (cluster) => {
    const { time, machines } = cluster;
    await machines[0].execute('CREATE TABLE t (k int PRIMARY KEY, v int)');
    await Promise.all(machines.map(({ node }) => node.local.liveness.pingAll()));
    await time.sleep(2500);
    const each = async (cql: (k: number) => string): Promise<number> => {
      const run = (machine: Machine, k: number) => machine.execute(cql(k));
      const { messages } = await traffic(cluster, async () => {
        await Promise.all(range(REQUESTS).map((k) => run(time.pick(machines), k)));
        await time.sleep(10);
      });
      return messages / REQUESTS;
    };
    const write = await each((k) => `INSERT INTO t (k, v) VALUES (${k}, 0)`);
    const read = await each((k) => `SELECT * FROM t WHERE k = ${k}`);
    const conditional = await each((k) => `UPDATE t SET v = 1 WHERE k = ${k} IF v = 0`);
    const deletion = await each((k) => `DELETE FROM t WHERE k = ${k}`);
    const stamp = 1000 * time.nowMs;
    const rate = async (wait: () => Promise<void>): Promise<number> => {
      const startMs = time.elapsedMs;
      const { messages } = await traffic(cluster, wait);
      return (1000 * messages) / nodes / (time.elapsedMs - startMs);
    };
    const { at } = machines[0].node.local.marks;
    await time.until('a repair begins by itself', () => at.closed > stamp);
    const repairing = await rate(() => time.until('it has settled', () => at.settled > stamp));
    await time.sleep(1000);
    const idle = await rate(() => time.sleep(1000 * SECONDS));
    return { write, read, conditional, deletion, repairing, idle };
  });
}

test('messages per request, and background traffic per node, stay flat from 3 to 100 nodes', async () => {
  const figures = { 3: await measure(3), 10: await measure(10), 100: await measure(100) };
  const lines = Object.entries(figures).map(
    ([nodes, row]) =>
      `${nodes} nodes: ${Object.entries(row)
        .map(([name, value]) => ` ${name} ${value.toFixed(1)}`)
        .join()}`,
  );
  console.log(['Messages per QUORUM request; and in the background, per node and second', ...lines].join('\n'));
  // What three replicas take when the coordinator is none of them.
  const limits = { write: 6, read: 4, conditional: 22, deletion: 9 };
  for (const row of Object.values(figures)) {
    for (const [name, limit] of Object.entries(limits))
      expect(row[name as keyof typeof limits], name).toBeLessThan(1.1 * limit);
    expect(row.repairing).toBeLessThan(1.5 * figures[3].repairing);
    expect(row.idle).toBeLessThan(1.2 * figures[3].idle);
  }
});
