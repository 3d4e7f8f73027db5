/** `LIMIT 10` behind dead entries against the same read on a clean table, for each way of making them dead. */
import { chosen } from '../options.ts';
import { format, printTable, progress, ratio, type Row } from '../report.ts';
import type { Rig, Sides } from '../rig.ts';
import type { Job, Target } from '../target.ts';

interface Timing {
  readonly firstMs: number;
  readonly medianMs: number;
  readonly meanMs: number;
}

interface Comparison {
  readonly direction: string;
  readonly dead: Timing;
  readonly clean: Timing;
  readonly tracedDead?: number;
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

const FEATURE_HISTORIES = ['index', 'sai', 'view', 'full-scan'];

const PROBE_SECONDS = 1;

/** Cassandra aborts a read that passes 100,000 tombstones. */
export const CASSANDRA_MAX_ENTRIES = 90_000;

export async function deletes(rig: Rig): Promise<void> {
  const { entries } = rig.options;
  const rows: Row[] = [];
  for (const name of chosen(Object.keys(HISTORIES), rig.options)) {
    const job = { name, rows: entries, seconds: PROBE_SECONDS, trace: true };
    rows.push(...(await rig.withCenotaph((target) => probeEveryState(target, job), HISTORIES[name])));
  }
  printTable(`Deletes: LIMIT 10 behind ${format(entries)} dead entries`, rows);

  await probeCassandra(rig, entries, 'Deletes');
}

/** The replica that is down misses every deletion, so none of them can settle. */
export async function clusterDeletes({ clusters, options }: Rig): Promise<void> {
  const job = { name: 'deleted-rows', rows: options.entries, seconds: PROBE_SECONDS };
  const title = `Cluster deletes: QUORUM LIMIT 10 behind ${format(job.rows)} dead entries`;
  const allUp = await clusters.withCenotaph(async (target) => {
    const written = await probeWrittenAndFlushed(target, job);
    await target.nodes[2].stop('SIGKILL');
    return [...written, ...(await probe(target.only(0, 1), 'probe', job, 'then a replica down'))];
  });
  printTable(title, allUp);
  await clusters.withCenotaph(async (target) => {
    const [others, last] = [target.only(0, 1), target.nodes[2]];
    const written = await probe(others, 'build', job, 'written with a replica down', () => last.stop('SIGKILL'));
    printTable(`${title} that a replica missed`, written);
    await last.start();
    await target.awaitPeers();
    printTable(`${title}, as that replica returns`, await probe(target, 'probe', job, 'catching up'));
  });
  await probeCassandra(clusters, job.rows, 'Cluster deletes');
}

export async function featureDeletes(rig: Rig): Promise<void> {
  const { featureEntries } = rig.options;
  const probeEach = (sizes: readonly number[]) => async (target: Target) => {
    const rows: Row[] = [];
    for (const name of chosen(FEATURE_HISTORIES, rig.options)) {
      for (const size of sizes) {
        const probed = await probeWrittenAndFlushed(target, { name, rows: size, seconds: PROBE_SECONDS / 2 });
        rows.push(
          ...probed.map((row) => ({ History: name, Dead: size, ...row, Read: undefined, SSTables: undefined })),
        );
      }
    }
    printTable(`Feature deletes: ${target.name} reads ten live rows among deleted ones`, rows);
  };
  await rig.withCenotaph(probeEach([featureEntries, 10 * featureEntries]));
  await rig.withWarmCassandra(probeEach([Math.min(featureEntries, CASSANDRA_MAX_ENTRIES)]));
}

async function probeCassandra(sides: Sides, entries: number, title: string): Promise<void> {
  const rows = Math.min(entries, CASSANDRA_MAX_ENTRIES);
  const theirs = await sides.withWarmCassandra((target) => {
    const trace = target.nodes.length === 1;
    return probeWrittenAndFlushed(target, { name: 'deleted-rows', rows, seconds: 5 * PROBE_SECONDS, trace });
  });
  if (theirs) printTable(`${title}: Cassandra behind ${format(rows)} dead entries`, theirs);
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

async function probe(
  target: Target,
  task: 'build' | 'probe',
  job: Job,
  state: string,
  beforeDeletes?: () => Promise<void>,
): Promise<Row[]> {
  const comparisons = await target.load<Comparison[]>(task, job, beforeDeletes);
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
    // Shows whether the dead entries had left the memtable.
    SSTables: target.only(0).dataFiles('dead').length,
  }));
}
