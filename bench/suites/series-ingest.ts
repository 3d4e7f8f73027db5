/** The cost of writing a time series, by itself and as part of a pipeline that reads it back. */
import { combinations } from '../options.ts';
import { printTable } from '../report.ts';
import type { Rig } from '../rig.ts';
import { columns, contenders, onEach, throughput } from '../series/contenders.ts';
import {
  DATA_SETS,
  fill,
  ingest,
  preparePipeline,
  ROWS_PER_WRITE,
  samplesIn,
  TRIP_ROWS,
  WAYS,
} from '../series/jobs.ts';
import { perCpuSecond, perSecond } from '../target.ts';

const WRITES = { writes: true };

export async function seriesIngest(rig: Rig): Promise<void> {
  const cases = combinations(DATA_SETS, WAYS, rig.options);
  const results = await onEach(contenders(rig, WRITES), 'ingest', async (target, contender) => {
    const runs = [];
    for (const [dataSet, way] of cases) {
      const samples = samplesIn(`ingest_${way}`, dataSet);
      await fill(target, samples);
      runs.push(await throughput(target, contender, ingest(samples, way, 1.5 * rig.options.seriesSeconds), WRITES));
    }
    return runs;
  });
  for (const [unit, rate] of Object.entries({ 'CPU-second': perCpuSecond, second: perSecond })) {
    const rows = cases.map(([dataSet, way], i) => ({
      Data: dataSet,
      Written: way,
      ...columns(results, 'higher', (runs) => rate(runs[i]) * ROWS_PER_WRITE[way]),
    }));
    printTable(`Series: rows written per ${unit}`, rows);
  }
}

export async function seriesPipeline(rig: Rig): Promise<void> {
  const results = await onEach(contenders(rig, WRITES), 'pipeline', async (target, contender) => {
    const job = await preparePipeline(target, 'trips', 2 * rig.options.seriesSeconds);
    return throughput(target, contender, job, WRITES);
  });
  printTable(`Series: trips of ${TRIP_ROWS} readings written, read, corrected, written and read`, [
    { Measure: 'Trips per CPU-second', ...columns(results, 'higher', perCpuSecond) },
    { Measure: 'Trips per second', ...columns(results, 'higher', perSecond) },
    { Measure: 'p99 ms', ...columns(results, 'lower', ({ p99Ms }) => p99Ms) },
  ]);
}
