/** Joins what the nodes say of one table into its report and its findings. */
import type { ClusterNode } from '../../cluster/cluster-node.ts';
import type { Member } from '../../cluster/metadata/state.ts';
import type { Table } from '../../schema/table.ts';
import { groupBy } from '../group-by.ts';
import { WORST_PARTITIONS } from './census.ts';
import { sumDead, totalOf } from './dead-counts.ts';
import type { TableShare } from './examination.ts';
import { findingsOf } from './findings.ts';
import { purgeBlocks } from './purge-blocks.ts';
import type { DoctorReport, Finding, ReaderReport, TableReport, WriterReport } from './report.ts';

export interface Diagnosis {
  readonly report: TableReport;
  readonly findings: readonly Finding[];
}

const MAX_STATEMENTS = 10;

export function tableReport(
  node: ClusterNode,
  obstacles: readonly string[],
  table: Table,
  parts: readonly { readonly member: Member; readonly share: TableShare }[],
  allReaders: readonly ReaderReport[],
): Diagnosis {
  const counted = parts.flatMap(({ member, share: { counts } }) => (counts ? { member, ...counts } : []));
  const dead = sumDead(counted.map((counts) => counts.dead));
  const liveRows = sum(counted.map((counts) => counts.liveRows));
  const partitions = counted.flatMap((counts) => counts.partitions);
  const estimated = counted.some((counts) => counts.estimated);
  const writers = byStatement(parts.flatMap(({ share }) => share.writers))
    .map(joinWriters)
    .toSorted((a, b) => totalOf(b.wrote) - totalOf(a.wrote));
  const readers = byStatement(allReaders)
    .map(joinReaders)
    .toSorted((a, b) => b.tombstones - a.tombstones);

  const findings = findingsOf({
    table,
    estimated,
    dead,
    liveRows,
    partitions,
    writers,
    readers,
    expiringRows: sum(counted.map((counts) => counts.expiringRows)),
    longestTtl: Math.max(0, ...counted.map((counts) => counts.longestTtl)),
    insertedNulls: byColumn(counted.flatMap((counts) => counts.insertedNulls)),
    overwrites: byColumn(counted.flatMap((counts) => counts.overwrites)),
  });
  const isUnbounded = findings.some(({ cause }) => cause === 'unbounded-partition');
  const report: TableReport = {
    keyspace: table.keyspace,
    table: table.name,
    liveRows,
    dead,
    tombstones: totalOf(dead),
    estimated,
    partitions: partitions
      .filter(({ tombstones }) => tombstones > 0 || isUnbounded)
      .toSorted((a, b) => b.tombstones - a.tombstones || b.liveRows - a.liveRows)
      .slice(0, WORST_PARTITIONS)
      .map((each) => ({
        key: each.key,
        tombstones: each.tombstones,
        liveRows: each.liveRows,
        sizeBytes: each.sizeBytes,
      })),
    writers: writers.slice(0, MAX_STATEMENTS),
    readers: readers.slice(0, MAX_STATEMENTS),
    purge: purgeBlocks(node, obstacles, table, counted),
  };
  return { report, findings };
}

export function worstFirst(diagnoses: readonly Diagnosis[]): Pick<DoctorReport, 'findings' | 'tables'> {
  const gravity = ({ findings }: Diagnosis): number => Math.max(0, ...findings.map(({ weight }) => weight));
  return {
    findings: diagnoses.flatMap(({ findings }) => findings).toSorted((a, b) => b.weight - a.weight),
    tables: diagnoses
      .filter(({ report, findings }) => report.tombstones > 0 || findings.length > 0)
      .toSorted((a, b) => gravity(b) - gravity(a) || b.report.tombstones - a.report.tombstones)
      .map(({ report }) => report),
  };
}

function byStatement<T extends { readonly statement: string }>(all: readonly T[]): T[][] {
  return [...groupBy(all, ({ statement }) => statement).values()];
}

function joinWriters(same: readonly WriterReport[]): WriterReport {
  return {
    statement: same[0].statement,
    executions: sum(same.map(({ executions }) => executions)),
    estimated: same.some(({ estimated }) => estimated),
    wrote: sumDead(same.map(({ wrote }) => wrote)),
    nulled: [...new Set(same.flatMap(({ nulled }) => nulled))],
    overwritten: [...new Set(same.flatMap(({ overwritten }) => overwritten))],
    longestTtl: Math.max(...same.map(({ longestTtl }) => longestTtl)),
    strayNulls: sum(same.map(({ strayNulls }) => strayNulls)),
  };
}

function joinReaders(same: readonly ReaderReport[]): ReaderReport {
  return {
    statement: same[0].statement,
    executions: sum(same.map(({ executions }) => executions)),
    estimated: same.some(({ estimated }) => estimated),
    tombstones: Math.max(...same.map(({ tombstones }) => tombstones)),
  };
}

function byColumn(counts: readonly (readonly [string, number])[]): Map<string, number> {
  const totals = new Map<string, number>();
  for (const [column, count] of counts) totals.set(column, (totals.get(column) ?? 0) + count);
  return totals;
}

function sum(counts: readonly number[]): number {
  return Math.round(counts.reduce((total, count) => total + count, 0));
}
