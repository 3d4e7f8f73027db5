/** CQL's features on one node, each at a small size and at ten times that. */
import { chosen } from '../options.ts';
import { format, printTable } from '../report.ts';
import type { Rig } from '../rig.ts';
import { compare } from '../rounds.ts';

interface Feature {
  readonly size: number;
  readonly unit: string;
  readonly workers: number;
  readonly writes: boolean;
}

/** Long reads get few workers, so that none times out in a queue and a round ends on time. */
const SCAN = { size: 1000, unit: 'rows read', workers: 8, writes: false };
const LOOKUP = { size: 5000, unit: 'rows stored', workers: 64, writes: false };
const REINDEX = { ...LOOKUP, workers: 256, writes: true };
const READ_MAP = { size: 10, unit: 'elements', workers: 256, writes: false };
const WRITE_MAP = { ...READ_MAP, writes: true };
const BATCH = { size: 10, unit: 'statements', workers: 64, writes: true };

/** bench/load/features.go has a workload of each name. */
const FEATURES: Record<string, Feature> = {
  filter: SCAN,
  aggregate: SCAN,
  'group-by': SCAN,
  'full-scan': SCAN,
  'index-read': LOOKUP,
  'index-write': REINDEX,
  'sai-read': LOOKUP,
  'sai-range': LOOKUP,
  'sai-write': REINDEX,
  'view-read': { ...LOOKUP, workers: 256 },
  'view-write': REINDEX,
  'collection-read': READ_MAP,
  'collection-write': WRITE_MAP,
  'json-read': READ_MAP,
  'json-write': WRITE_MAP,
  'unprepared-read': { ...READ_MAP, size: 2 },
  'unprepared-write': { ...WRITE_MAP, size: 2 },
  'logged-batch': { ...BATCH, size: 3 },
  'unlogged-batch': BATCH,
  ddl: { size: 5, unit: 'columns', workers: 1, writes: false },
};

export async function features(rig: Rig): Promise<void> {
  const { featureRoundSeconds: seconds, featureWarmSeconds: warmSeconds, featureTurns } = rig.options;
  const workloads = chosen(Object.keys(FEATURES), rig.options).flatMap((name) =>
    [1, 10].map((scale) => ({ ...FEATURES[name], name, seconds, rows: scale * FEATURES[name].size })),
  );
  const schedule = { roundsPerTurn: 2, ourTurns: 1, warmSeconds, maxCassandraTurns: featureTurns };
  const comparisons = await compare(rig, workloads, schedule);
  const rows = workloads.map(({ name, rows: size, unit }, i) => ({
    Workload: name,
    Size: `${format(size)} ${unit}`,
    ...comparisons[i],
  }));
  printTable('Features', rows);
}
