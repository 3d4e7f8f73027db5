/** The load generator's time-series jobs. */
import type { TimedJob } from '../rounds.ts';
import type { Target } from '../target.ts';

/** bench/load/samples.go has a data set of each name. */
export const DATA_SETS = ['vehicles', 'trades', 'unseen'];
export const LENGTHS = [30, 300];
export const ROWS_PER_WRITE: Readonly<Record<string, number>> = { singly: 1, batches: 30 };
export const WAYS = Object.keys(ROWS_PER_WRITE);
export const TRIP_ROWS = 300;
/** Few enough for a memtable. */
export const FRESH_ROWS = 100_000;

const WRITERS = 256;
const READERS = 64;
const PIPELINES = 16;

/** A table, and the rows in it that readers know of. */
export interface Samples {
  readonly dataSet: string;
  readonly table: string;
  readonly rows: number;
  readonly tableOptions?: string;
}

export function samplesIn(name: string, dataSet: string, rows = 0): Samples {
  return { dataSet, table: `${name}_${dataSet}`, rows };
}

export function fill(target: Target, samples: Samples, way = 'batches'): Promise<void> {
  const workers = way === 'singly' ? WRITERS : READERS;
  return target.load('fill-samples', { name: 'fill', ...samples, workers, limit: ROWS_PER_WRITE[way] });
}

export function reads(samples: Samples, length: number, seconds: number): TimedJob {
  return { name: 'samples', ...samples, workers: READERS, limit: length, seconds };
}

export function ingest(samples: Samples, way: string, seconds: number): TimedJob {
  return { name: 'ingest', ...samples, workers: WRITERS, limit: ROWS_PER_WRITE[way], seconds };
}

/** Creates the pipeline's two tables, and returns its job. */
export async function preparePipeline(target: Target, name: string, seconds: number): Promise<TimedJob> {
  const raw = samplesIn(name, 'vehicles');
  for (const table of [raw.table, `${raw.table}_corrected`]) await fill(target, { ...raw, table });
  return { name: 'pipeline', ...raw, workers: PIPELINES, limit: TRIP_ROWS, seconds };
}
