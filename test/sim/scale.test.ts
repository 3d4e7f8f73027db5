import { expect, test } from 'vitest';
import { range, traffic } from '../cluster/scenes.ts';
import { simulate } from './cluster.ts';
import type { Machine } from './machine.ts';

const REQUESTS = 200;
const IDLE_SECONDS = 120;

/** Messages between nodes. Clients go to any node, so in a large cluster the coordinator is rarely a replica. */
function measure(nodes: number) {
  return simulate({ nodes, ready: true, settings: { repairIntervalMs: 60_000 } }, async (cluster) => {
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
    const { messages, bytes } = await traffic(cluster, () => time.sleep(1000 * IDLE_SECONDS));
    await time.until('it has settled by itself', () => machines[0].node.local.marks.at.settled > stamp);
    const nodeSeconds = nodes * IDLE_SECONDS;
    return { write, read, conditional, deletion, background: messages / nodeSeconds, bytes: bytes / nodeSeconds };
  });
}

test('messages per request, and background traffic per node, stay flat from 3 to 100 nodes', async () => {
  const figures = { 3: await measure(3), 10: await measure(10), 30: await measure(30), 100: await measure(100) };
  const lines = Object.entries(figures).map(
    ([nodes, row]) =>
      `${nodes} nodes: ${Object.entries(row)
        .map(([name, value]) => ` ${name} ${value.toFixed(1)}`)
        .join()}`,
  );
  console.log(['Messages per QUORUM request; background messages and bytes per node and second', ...lines].join('\n'));
  // What three replicas take when the coordinator is none of them.
  const limits = { write: 6, read: 4, conditional: 22, deletion: 9 };
  for (const row of Object.values(figures)) {
    for (const [name, limit] of Object.entries(limits))
      expect(row[name as keyof typeof limits], name).toBeLessThan(1.1 * limit);
    expect(row.background).toBeLessThan(2 * figures[3].background);
  }
});
