/** How long our event loop stands still under a load, while another table is written, flushed and compacted. */
import { setTimeout } from 'node:timers/promises';
import type { Row } from './report.ts';
import { runWhole, type Workload } from './rounds.ts';
import { KEYSPACE, type Target } from './target.ts';

/** The environment of a node whose stalls are wanted. The probe costs nothing until it is first asked. */
export const STALL_PROBE = { NODE_OPTIONS: `--import ${new URL('stall-probe.mjs', import.meta.url).href}` };

const CHURN = { name: 'insert', table: 'churn', workers: 64, valueBytes: 100, rate: 5000 };
const FLUSH_EVERY_MS = 400;
const POLL_MS = 10;
const PROBE_TIMEOUT_MS = 60_000;

/** Each workload runs at its `rate`, and then twice as long at full speed, which also fills its own memtable. */
export async function longestStalls(target: Target, workloads: readonly Workload[]): Promise<Row[]> {
  const [node] = target.nodes;
  let reports = 0;

  async function sinceLastReport(): Promise<number> {
    const report = new RegExp(`stall ${++reports}: (\\S+) ms`);
    process.kill(node.pid, 'SIGUSR2');
    for (let waitedMs = 0; waitedMs < PROBE_TIMEOUT_MS; waitedMs += POLL_MS) {
      const found = report.exec(node.lastOutput);
      if (found) return Number(found[1]);
      await setTimeout(POLL_MS);
    }
    throw new Error('The stall probe does not answer');
  }

  async function measure(job: Workload) {
    await sinceLastReport();
    const { seconds } = job;
    const work = Promise.all([runWhole(target, job), runWhole(target, { ...CHURN, seconds }), churn(target, seconds)]);
    const merged = await target.countMergedFiles(CHURN.table, work);
    return { merged, stallMs: await sinceLastReport() };
  }

  await target.prepare(CHURN);
  const rows = [];
  for (const workload of workloads) {
    const paced = await measure({ ...workload, openLoop: true });
    const full = await measure({ ...workload, rate: 0, seconds: 2 * workload.seconds });
    rows.push({
      Workload: workload.name,
      'At equal load': paced.stallMs,
      'At full speed': full.stallMs,
      'Files compacted': paced.merged + full.merged,
    });
  }
  return rows;
}

async function churn(target: Target, seconds: number): Promise<void> {
  for (const endMs = performance.now() + seconds * 1000; performance.now() < endMs;) {
    await setTimeout(FLUSH_EVERY_MS);
    for (const command of ['flush', 'compact']) await target.nodetool(command, KEYSPACE, CHURN.table);
  }
}
