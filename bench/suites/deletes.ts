/** `LIMIT 10` behind dead entries against the same read on a clean table, for each way of making them dead. */
import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { chosen } from '../options.ts';
import { format, printTable, progress, ratio, type Row } from '../report.ts';
import type { Rig } from '../rig.ts';
import { KEYSPACE, type Job, type Target } from '../target.ts';

interface Timing {
  readonly firstMs: number;
  readonly medianMs: number;
  readonly meanMs: number;
}

interface Comparison {
  readonly direction: string;
  readonly dead: Timing;
  readonly clean: Timing;
  readonly tracedDead: number;
}

/** bench/load/histories.go has a history of each name. The values are flags for our server. */
const HISTORIES: Record<string, readonly string[]> = {
  'deleted-rows': [],
  // The default budget would flush this queue, whose point is that it never leaves the memtable.
  queue: ['--memory-budget', '2GiB'],
  'ttl-overwrite': [],
  'null-cells': [],
  'late-rows': [],
  'during-compaction': [],
  'expired-rows': [],
  'map-elements': [],
  'range-deletions': [],
  'dead-partitions': [],
};

const PROBE_SECONDS = 1;

/** Cassandra aborts a read that passes 100,000 tombstones. */
const CASSANDRA_MAX_ENTRIES = 90_000;

export async function deletes(rig: Rig): Promise<void> {
  const { entries } = rig.options;
  const rows: Row[] = [];
  for (const name of chosen(Object.keys(HISTORIES), rig.options)) {
    const job = { name, rows: entries, seconds: PROBE_SECONDS };
    rows.push(...(await rig.withCenotaph((target) => probeEveryState(target, job), HISTORIES[name])));
  }
  printTable(`Deletes: LIMIT 10 behind ${format(entries)} dead entries`, rows);

  const job = { name: 'deleted-rows', rows: Math.min(entries, CASSANDRA_MAX_ENTRIES), seconds: 5 * PROBE_SECONDS };
  const theirs = await rig.withWarmCassandra((target) => probeWrittenAndFlushed(target, job));
  if (theirs) printTable(`Deletes: Cassandra behind ${format(job.rows)} dead entries`, theirs);
}

async function probeWrittenAndFlushed(target: Target, job: Job): Promise<Row[]> {
  const written = await probe(target, 'build', job, 'written');
  await target.flush();
  return [...written, ...(await probe(target, 'probe', job, 'flushed'))];
}

async function probeEveryState(target: Target, job: Job): Promise<Row[]> {
  const before = await probeWrittenAndFlushed(target, job);
  for (const node of target.nodes) {
    await node.stop();
    await node.start();
  }
  return [...before, ...(await probe(target, 'probe', job, 'restarted'))];
}

async function probe(target: Target, task: 'build' | 'probe', job: Job, state: string): Promise<Row[]> {
  const comparisons = await target.load<Comparison[]>(task, job);
  const ratios = comparisons.map(({ dead, clean }) => ratio(dead.medianMs, clean.medianMs));
  progress(`${target.name}, ${job.name}, ${state}: ${ratios.join(', ')}`);
  return comparisons.map(({ direction, dead, clean, tracedDead }, i) => ({
    History: job.name,
    State: state,
    Read: direction,
    'Median ms': dead.medianMs,
    'Clean median ms': clean.medianMs,
    Ratio: ratios[i],
    'Ratio of means': ratio(dead.meanMs, clean.meanMs),
    'First ms': dead.firstMs,
    'Clean first ms': clean.firstMs,
    'Traced dead': tracedDead,
    SSTables: countSSTables(target),
  }));
}

/** Shows whether the dead entries had left the memtable. */
function countSSTables(target: Target): number {
  const files = readdirSync(target.nodes[0].launch.directory, { recursive: true, encoding: 'utf8' });
  return files.filter((file) => file.startsWith(join('data', KEYSPACE, 'dead-')) && file.endsWith('-Data.db')).length;
}
