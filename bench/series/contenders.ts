/** The databases that the time-series suites compare, each behind one way to borrow it. */
import { format, progress, ratio, type Row } from '../report.ts';
import type { Rig } from '../rig.ts';
import { best, runWhole, turn, type TimedJob, warm, whole } from '../rounds.ts';
import { total, type Measurement, type Target } from '../target.ts';
import { DATA_SETS, FRESH_ROWS, fill, ingest, LENGTHS, preparePipeline, reads, samplesIn, WAYS } from './jobs.ts';

export interface Contender {
  readonly name: string;
  readonly kind: 'cenotaph' | 'cassandra' | 'mongodb';
  /** Only Cenotaph takes `flags`. Cassandra comes warm, with the tables of earlier uses; the others come new. */
  use<Result>(use: (target: Target) => Promise<Result>, flags?: readonly string[]): Promise<Result>;
}

export type Results<Result> = readonly (readonly [Contender, Result])[];

const ROUNDS = 2;
const WARMING_ROUNDS = 27;
/** The syncing Cassandra is warmed on fewer workloads. */
const SYNCING_WARM_SHARE = 2 / 3;

const warmed = new WeakSet<Target>();

/** Cenotaph comes first. Only suites that measure `writes` need the Cassandra that syncs. */
export function contenders(rig: Rig, { writes = false } = {}): Contender[] {
  const { withCassandra, peers, seriesWarmSeconds } = rig.options;
  const cassandra = (
    name: string,
    borrow: Rig['withWarmCassandra'],
    warmFirst: (target: Target) => Promise<void>,
  ): Contender => ({
    name,
    kind: 'cassandra',
    async use(use) {
      const used = await borrow(async (target) => {
        if (!warmed.has(target)) await warmFirst(target);
        warmed.add(target);
        return { result: await use(target) };
      });
      if (!used) throw new Error(`${name} is switched off`);
      return used.result;
    },
  });
  const all: Record<string, Contender> = {
    cassandra: cassandra(
      'Cassandra',
      (use) => rig.withWarmCassandra(use),
      (target) => warmUp(target, seriesWarmSeconds, true),
    ),
    'cassandra-batch': cassandra(
      'Cassandra, batch sync',
      (use) => rig.withSyncingCassandra(use),
      (target) => warmUp(target, seriesWarmSeconds * SYNCING_WARM_SHARE, false),
    ),
    'mongo-series': { name: 'MongoDB, time series', kind: 'mongodb', use: (use) => rig.withMongo('time-series', use) },
    'mongo-plain': { name: 'MongoDB, plain', kind: 'mongodb', use: (use) => rig.withMongo('plain', use) },
  };
  const names = peers ?? Object.keys(all);
  const unknown = names.find((name) => !Object.hasOwn(all, name));
  if (unknown !== undefined)
    throw new Error(`--peers names ${unknown}, which is none of: ${Object.keys(all).join(', ')}`);
  const others = names.filter((name) => withCassandra && (writes || name !== 'cassandra-batch'));
  const ours: Contender = { name: 'Cenotaph', kind: 'cenotaph', use: (use, flags) => rig.withCenotaph(use, flags) };
  return [ours, ...others.map((name) => all[name])];
}

/** Measures one contender after another. */
export async function onEach<Result>(
  all: readonly Contender[],
  label: string,
  measure: (target: Target, contender: Contender) => Promise<Result>,
  flags?: readonly string[],
): Promise<Results<Result>> {
  const results: [Contender, Result][] = [];
  for (const contender of all) {
    progress(`${contender.name}: ${label}`);
    results.push([contender, await contender.use((target) => measure(target, contender), flags)]);
  }
  return results;
}

/** A column for each contender. Beside a peer's figure stands how many times better ours is. */
export function columns<Result>(
  results: Results<Result>,
  better: 'higher' | 'lower',
  figure: (result: Result) => number,
): Row {
  const ours = figure(results[0][1]);
  const cells = results.map(([{ name, kind }, result]) => {
    const theirs = figure(result);
    const lead = better === 'higher' ? ratio(ours, theirs) : ratio(theirs, ours);
    return [name, kind === 'cenotaph' ? ours : `${format(theirs)} (${lead})`] as const;
  });
  return Object.fromEntries(cells);
}

/** After a round of warming: our rounds together, or a peer's best, with its share of the work that `writes` leave owing. */
export async function throughput(
  target: Target,
  { kind }: Contender,
  job: TimedJob,
  { writes = false } = {},
): Promise<Measurement> {
  if (kind !== 'cassandra') {
    await runWhole(target, job);
    if (writes) await target.settle();
  }
  const rounds = (await turn(target, { ...job, writes }, ROUNDS)).map((round) => whole(target, round));
  return kind === 'cenotaph' ? total(rounds) : best(rounds);
}

async function warmUp(target: Target, leastSeconds: number, withReads: boolean): Promise<void> {
  if (leastSeconds === 0) return;
  const seconds = leastSeconds / WARMING_ROUNDS;
  const jobs = [await preparePipeline(target, 'warm_trips', seconds)];
  for (const dataSet of DATA_SETS) {
    const samples = samplesIn('warm', dataSet, withReads ? FRESH_ROWS : 0);
    await fill(target, samples);
    if (withReads) jobs.push(...LENGTHS.map((length) => reads(samples, length, seconds)));
    jobs.push(...WAYS.map((way) => ingest(samples, way, seconds)));
  }
  await warm(target, jobs, leastSeconds);
}
