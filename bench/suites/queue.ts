/** Queues (push, `LIMIT 1`, delete) as they age. Nothing flushes them meanwhile but the server itself. */
import { format, printTable, progress, ratio, type Row } from '../report.ts';
import type { Rig } from '../rig.ts';
import { failures, perCpuSecond, perSecond, total, type Job, type Measurement, type Target } from '../target.ts';
import { repeat } from '../timing.ts';

const QUEUES = 4;
const INTERVALS = 6;

export async function queue(rig: Rig): Promise<void> {
  const job = { name: 'queue', seconds: rig.options.queueSeconds / INTERVALS, workers: QUEUES, valueBytes: 100 };
  const ours = await rig.withCenotaph((target) => age(target, job));
  const theirs = await rig.withWarmCassandra((target) => age(target, job));
  const rows = ours.map((run, i) => ({
    Age: i < INTERVALS ? `to ${format((i + 1) * job.seconds)} s` : 'all, with owed work',
    ...jobRates(run, theirs?.[i]),
  }));
  printTable(`Queue: ${QUEUES} queues, one client each`, rows);
}

export function jobRates(ours: Measurement, theirs: Measurement | undefined): Row {
  return {
    'Jobs per CPU-second': perCpuSecond(ours),
    Cassandra: theirs && perCpuSecond(theirs),
    Ratio: ratio(perCpuSecond(ours), theirs && perCpuSecond(theirs)),
    'Jobs per second': perSecond(ours),
    'Cassandra per second': theirs && perSecond(theirs),
    Failed: failures(ours),
    'Cassandra failed': theirs && failures(theirs),
  };
}

/** Returns each interval, and then their total. */
async function age(target: Target, job: Job): Promise<Measurement[]> {
  progress(`${target.name}, queue`);
  await target.prepare(job);
  const intervals = await repeat(INTERVALS, () => target.run(job));
  const all = total(intervals);
  return [...intervals, { ...all, cpuSeconds: all.cpuSeconds + (await target.settle()) }];
}
