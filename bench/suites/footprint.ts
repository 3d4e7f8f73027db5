/** The time from launch to first answer, and resident memory when idle and under far more data than it holds. */
import { readdirSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import type { Options } from '../options.ts';
import { format, printTable, progress, ratio, type Row } from '../report.ts';
import type { Rig } from '../rig.ts';
import { failures, perSecond, type Target } from '../target.ts';
import { residentMegabytes } from '../usage.ts';

const OUR_LAUNCHES = 5;
const CASSANDRA_LAUNCHES = 2;
const IDLE_MS = 1000;
const VALUE_BYTES = 1000;
const IN_FLIGHT = 256;

export async function footprint(rig: Rig): Promise<void> {
  progress('Launches');
  const ours = [];
  const theirs = [];
  for (let i = 0; i < OUR_LAUNCHES; i++) ours.push(await rig.withCenotaph(idle));
  for (let i = 0; i < CASSANDRA_LAUNCHES; i++) theirs.push(await rig.withFreshCassandra(idle));
  const rows = [];
  for (const measure of ['Launch to first answer, ms', 'Idle resident MB'] as const) {
    const median = ascending(ours.map((launch) => launch[measure]))[OUR_LAUNCHES >> 1];
    const best = ascending(theirs.flatMap((launch) => launch?.[measure] ?? [])).at(0);
    rows.push({ Measure: measure, Cenotaph: median, Cassandra: best, Ratio: ratio(best, median) });
  }
  printTable('Footprint: an empty node', rows);
  const row = await rig.withCenotaph((target) => loadAndServe(target, rig.options));
  printTable(`Footprint: ${format(rig.options.gigabytes)} GB in rows of ${format(VALUE_BYTES)} bytes`, [row]);
}

function ascending(values: readonly number[]): number[] {
  return values.toSorted((a, b) => a - b);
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
  const startMs = performance.now();
  await target.prepare(job);
  const loaded = {
    'Load s': (performance.now() - startMs) / 1000,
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
