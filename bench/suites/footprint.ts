/** The time from launch to first answer, and resident memory when idle and under far more data than it holds. */
import { readdirSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import type { Options } from '../options.ts';
import { format, printTable, progress, ratio, type Row } from '../report.ts';
import type { Rig } from '../rig.ts';
import { failures, perSecond, type Target } from '../target.ts';
import { elapsedMs, median, repeat } from '../timing.ts';
import { residentMegabytes } from '../usage.ts';

const OUR_LAUNCHES = 5;
const CASSANDRA_LAUNCHES = 2;
const IDLE_MS = 1000;
const VALUE_BYTES = 1000;
const IN_FLIGHT = 256;

export async function footprint(rig: Rig): Promise<void> {
  progress('Launches');
  const ours = await repeat(OUR_LAUNCHES, () => rig.withCenotaph(idle));
  const theirs = await repeat(CASSANDRA_LAUNCHES, () => rig.withFreshCassandra(idle));
  const rows = (['Launch to first answer, ms', 'Idle resident MB'] as const).map((measure) => {
    const typical = median(ours.map((launch) => launch[measure]));
    const best = theirs[0] && Math.min(...theirs.flatMap((launch) => launch?.[measure] ?? []));
    return { Measure: measure, Cenotaph: typical, Cassandra: best, Ratio: ratio(best, typical) };
  });
  printTable('Footprint: an empty node', rows);
  const row = await rig.withCenotaph((target) => loadAndServe(target, rig.options));
  printTable(`Footprint: ${format(rig.options.gigabytes)} GB in rows of ${format(VALUE_BYTES)} bytes`, [row]);
}

async function idle(target: Target, startMs: number) {
  await setTimeout(IDLE_MS);
  return { 'Launch to first answer, ms': startMs, 'Idle resident MB': residentMegabytes(target.nodes[0].pid).now };
}

async function loadAndServe(target: Target, { gigabytes, serveSeconds }: Options): Promise<Row> {
  const [node] = target.nodes;
  const rows = Math.round((gigabytes * 1e9) / VALUE_BYTES);
  const job = { name: 'mix', rows, valueBytes: VALUE_BYTES, workers: IN_FLIGHT, seconds: serveSeconds };
  progress(`Cenotaph, loading ${format(gigabytes)} GB`);
  const loaded = {
    'Load s': (await elapsedMs(() => target.prepare(job))) / 1000,
    'GB on disk': folderBytes(node.launch.directory) / 1e9,
    'Peak MB, loading': residentMegabytes(node.pid).peak,
  };
  progress('Cenotaph, serving');
  const run = await target.run(job);
  await target.settle();
  const { peak } = residentMegabytes(node.pid);
  await node.stop();
  return {
    ...loaded,
    'Peak MB, loading and serving': peak,
    'Ops per second': perSecond(run),
    'p99 ms': run.p99Ms,
    Failed: failures(run),
    'Restart to first answer, ms': await node.start(),
  };
}

function folderBytes(folder: string): number {
  const files = readdirSync(folder, { recursive: true, encoding: 'utf8' });
  return files.reduce((sum, file) => sum + (statSync(join(folder, file), { throwIfNoEntry: false })?.size ?? 0), 0);
}
