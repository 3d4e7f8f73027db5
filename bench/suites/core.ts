/** Throughput on data that fits in memory: all our measured rounds together, against warm Cassandra's best. */
import { chosen, type Options } from '../options.ts';
import { format, printTable, progress, ratio } from '../report.ts';
import type { Rig } from '../rig.ts';
import { failures, perCpuSecond, perSecond, total, type Job, type Measurement, type Target } from '../target.ts';

/** bench/load/main.go has a workload of each name. */
const WORKLOADS: Record<string, { readonly writes: boolean }> = {
  insert: { writes: true },
  read: { writes: false },
  mix: { writes: true },
  'slice-30': { writes: false },
  'slice-300': { writes: false },
};

const IN_FLIGHT = 256;
const VALUE_BYTES = 100;
const OUR_ROUNDS = 3;
const AGREEMENT = 0.05;
const MAX_ROUNDS_AFTER_WARMING = 5;

export async function core(rig: Rig): Promise<void> {
  const { options } = rig;
  const jobs = chosen(Object.keys(WORKLOADS), options).map((name) => ({
    name,
    seconds: options.roundSeconds,
    workers: IN_FLIGHT,
    rows: options.rows,
    valueBytes: VALUE_BYTES,
  }));
  const ours = await rig.withCenotaph((target) => measureOurs(target, jobs, options));
  const theirs = await rig.withWarmCassandra((target) => warmCassandra(target, jobs, options));
  const rows = jobs.map(({ name }, i) => {
    const best = theirs?.[i].reduce((a, b) => (perCpuSecond(b) > perCpuSecond(a) ? b : a));
    return {
      Workload: name,
      'Ops per CPU-second': perCpuSecond(ours[i]),
      Cassandra: best && perCpuSecond(best),
      Ratio: ratio(perCpuSecond(ours[i]), best && perCpuSecond(best)),
      'Ops per second': perSecond(ours[i]),
      'Cassandra per second': best && perSecond(best),
      'p99 ms': ours[i].p99Ms,
      'Cassandra p99 ms': best?.p99Ms,
      Failed: failures(ours[i]),
      'Cassandra rounds': theirs && `${theirs[i].length}${agree(theirs[i]) ? '' : ', unsettled'}`,
    };
  });
  printTable(`Core: ${IN_FLIGHT} requests in flight`, rows);
}

async function round(target: Target, job: Job): Promise<Measurement> {
  const run = await target.run(job);
  const owedCpuSeconds = WORKLOADS[job.name].writes ? await target.settle() : 0;
  const charged = { ...run, cpuSeconds: run.cpuSeconds + owedCpuSeconds };
  const owed = `${format(owedCpuSeconds)} of ${format(charged.cpuSeconds)} CPU-seconds were owed`;
  progress(`${target.name}, ${job.name}: ${format(perCpuSecond(charged))} per CPU-second; ${owed}`);
  return charged;
}

async function measureOurs(target: Target, jobs: readonly Job[], options: Options): Promise<Measurement[]> {
  for (const job of jobs) await target.prepare(job);
  // Every workload runs before any is measured, so that the compiler has seen them all, as it would in service.
  for (const job of jobs) await round(target, { ...job, seconds: options.roundSeconds / 2 });
  const rounds = jobs.map((): Measurement[] => []);
  for (let count = 0; count < (options.quick ? 1 : OUR_ROUNDS); count++) {
    for (const [i, job] of jobs.entries()) rounds[i].push(await round(target, job));
  }
  return rounds.map(total);
}

/** Returns every round of each job. */
async function warmCassandra(target: Target, jobs: readonly Job[], options: Options): Promise<Measurement[][]> {
  for (const job of jobs) await target.prepare(job);
  const rounds = jobs.map((): Measurement[] => []);
  let loadedSeconds = 0;
  do {
    for (const [i, job] of jobs.entries()) rounds[i].push(await round(target, job));
    loadedSeconds += jobs.length * options.roundSeconds;
  } while (loadedSeconds < options.warmSeconds);
  for (let count = 0; count < MAX_ROUNDS_AFTER_WARMING; count++) {
    for (const [i, job] of jobs.entries()) if (!agree(rounds[i])) rounds[i].push(await round(target, job));
  }
  return rounds;
}

function agree(rounds: readonly Measurement[]): boolean {
  const [previous, last] = rounds.slice(-2).map(perCpuSecond);
  return rounds.length >= 2 && Math.abs(last / previous - 1) <= AGREEMENT;
}
