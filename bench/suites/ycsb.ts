/** YCSB's workloads A to F, as an outside check. */
import { chosen } from '../options.ts';
import { format, printTable } from '../report.ts';
import type { Rig } from '../rig.ts';
import { compare } from '../rounds.ts';

/** In YCSB's own order, in which those that add records come last. bench/load/ycsb.go has a workload of each name. */
const WORKLOADS: Record<string, { does: string; workers: number; writes: boolean }> = {
  'ycsb-a': { does: '50% reads, 50% updates', workers: 256, writes: true },
  'ycsb-b': { does: '95% reads, 5% updates', workers: 256, writes: true },
  'ycsb-c': { does: 'Reads', workers: 256, writes: false },
  'ycsb-f': { does: '50% reads, 50% read-modify-writes', workers: 256, writes: true },
  'ycsb-d': { does: '95% reads of the latest, 5% inserts', workers: 256, writes: true },
  'ycsb-e': { does: '95% scans of 1 to 100, 5% inserts', workers: 32, writes: true },
};

export async function ycsb(rig: Rig): Promise<void> {
  const { ycsbRecords: rows, ycsbSeconds: seconds, ycsbWarmSeconds: warmSeconds } = rig.options;
  const workloads = chosen(Object.keys(WORKLOADS), rig.options).map((name) => ({
    ...WORKLOADS[name],
    name,
    seconds,
    rows,
    table: 'usertable',
  }));
  const results = await compare(rig, workloads, { roundsPerTurn: 2, ourTurns: 1, warmSeconds, maxCassandraTurns: 1 });
  printTable(
    `YCSB: ${format(rows)} records of ten fields of 100 bytes`,
    workloads.map(({ name, does }, i) => ({ Workload: name, Operations: does, ...results[i] })),
  );
}
