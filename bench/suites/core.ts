/** Throughput on data that fits in memory, on one node and at QUORUM on three. */
import { chosen, type Options } from '../options.ts';
import { printTable, type Row } from '../report.ts';
import type { Rig } from '../rig.ts';
import { compare, type Schedule, type Workload } from '../rounds.ts';

/** bench/load/main.go has a workload of each name. */
const ON_ONE_NODE = ['insert', 'read', 'mix', 'slice-30', 'slice-300'];
const ON_A_CLUSTER = ['insert', 'read', 'conditional'];
const WRITING = new Set(['insert', 'mix', 'conditional']);

const IN_FLIGHT = 256;
const VALUE_BYTES = 100;

export async function core(rig: Rig): Promise<void> {
  const { options } = rig;
  const workloads = workloadsOf(ON_ONE_NODE, options.roundSeconds, options);
  const rows = await compare(rig, workloads, scheduleOf(options.warmSeconds, options));
  print(`Core: ${IN_FLIGHT} requests in flight`, workloads, rows);
}

export async function cluster(rig: Rig): Promise<void> {
  const { options } = rig;
  const workloads = workloadsOf(ON_A_CLUSTER, options.clusterRoundSeconds, options);
  const rows = await compare(rig.clusters, workloads, scheduleOf(options.clusterWarmSeconds, options));
  print(`Cluster: three nodes, QUORUM, ${IN_FLIGHT} requests in flight`, workloads, rows);
}

export function coreWorkload(name: string, seconds: number, { rows }: Options): Workload {
  return { name, writes: WRITING.has(name), seconds, workers: IN_FLIGHT, rows, valueBytes: VALUE_BYTES };
}

function workloadsOf(names: readonly string[], seconds: number, options: Options): Workload[] {
  return chosen(names, options).map((name) => coreWorkload(name, seconds, options));
}

function scheduleOf(warmSeconds: number, { turns, cassandraTurns }: Options): Schedule {
  return { roundsPerTurn: 1, ourTurns: turns, warmSeconds, maxCassandraTurns: cassandraTurns };
}

function print(title: string, workloads: readonly Workload[], rows: readonly Row[]): void {
  printTable(
    title,
    rows.map((row, i) => ({ Workload: workloads[i].name, ...row })),
  );
}
