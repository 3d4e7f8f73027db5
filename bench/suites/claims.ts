/** Consumers that claim the jobs of one queue by conditional writes, behind more and more finished jobs. */
import { format, printTable, progress } from '../report.ts';
import type { Rig } from '../rig.ts';
import { perCpuSecond, type Measurement, type Target } from '../target.ts';
import { CASSANDRA_MAX_ENTRIES } from './deletes.ts';
import { jobRates } from './queue.ts';

const CONSUMERS = 16;

export async function claims({ clusters, options }: Rig): Promise<void> {
  const ages = [0, 0.01, 0.05, 1].map((share) => Math.round(share * options.entries));
  const bearable = ages.filter((age) => age <= CASSANDRA_MAX_ENTRIES);
  const ours = await clusters.withCenotaph((target) => runAt(ages, target, options.clusterRoundSeconds));
  const theirs = await clusters.withWarmCassandra((target) => runAt(bearable, target, options.clusterRoundSeconds));
  const rows = ours.map((run, i) => ({ 'Finished jobs': ages[i], ...jobRates(run, theirs?.[i]) }));
  printTable(`Claims: ${CONSUMERS} consumers of one queue, on three nodes`, rows);
}

async function runAt(ages: readonly number[], target: Target, seconds: number): Promise<Measurement[]> {
  const job = { name: 'claims', seconds, workers: CONSUMERS };
  const runs = [];
  for (const [i, age] of ages.entries()) {
    await target.prepare({ ...job, first: ages[i - 1], rows: age });
    if (i === 0) await target.run(job);
    runs.push(await target.run(job));
    progress(`${target.name}, claims behind ${format(age)} jobs: ${format(perCpuSecond(runs[i]))} per CPU-second`);
  }
  return runs;
}
