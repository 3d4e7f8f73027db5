/** The doctor's report for a terminal. */
import { groupBy } from '../group-by.ts';
import { printable } from '../printable.ts';
import { figure } from './figure.ts';
import { DEAD_KINDS, type DeadCounts, type DoctorReport, type Finding, type TableReport } from './report.ts';

const CAUSES: Record<Finding['cause'], string> = {
  queue: 'a table used as a queue',
  'bound-nulls': 'nulls where unset was meant',
  'collection-overwrite': 'whole-collection overwrites',
  'ttl-without-windows': 'TTL without time windows',
  'unbounded-partition': 'an unbounded partition',
};

export function formatReport({ findings, tables, tablesExamined, nodesExamined, unreachable }: DoctorReport): string {
  const byTable = groupBy(findings, nameOf);
  const lines = [
    `Examined ${counted(tablesExamined, 'table')} on ${counted(nodesExamined, 'node')}: ${findings.length > 0 ? counted(findings.length, 'finding') : 'no findings'}.`,
    ...unreachable.map(
      (address) => `${address} did not answer: its statements are missing, and data that only it holds.`,
    ),
    ...tables.flatMap((table) => ['', ...tableLines(table, byTable.get(nameOf(table)) ?? [])]),
  ];
  return lines.map(printable).join('\n');
}

function nameOf({ keyspace, table }: Finding | TableReport): string {
  return `${keyspace}.${table}`;
}

function tableLines(report: TableReport, findings: readonly Finding[]): string[] {
  const stored = (count: number, noun: string) => counted(count, noun, report.estimated);
  const kinds = report.tombstones > 0 ? ` (${kindsOf(report.dead, 'expired', report.estimated)})` : '';
  return [
    `${nameOf(report)}: ${stored(report.tombstones, 'tombstone')}${kinds}, ${stored(report.liveRows, 'live row')}`,
    ...findings.flatMap(({ cause, summary, fix }) => [`  Cause: ${CAUSES[cause]}. ${summary}`, `  Fix: ${fix}`]),
    ...section(
      'Worst partitions',
      report.partitions.map(({ key, tombstones, liveRows }) => [
        `${stored(tombstones, 'tombstone')}, ${stored(liveRows, 'live row')}`,
        key,
      ]),
    ),
    ...section(
      'Written by',
      report.writers.map(({ statement, wrote, estimated }) => [kindsOf(wrote, 'with a TTL', estimated), statement]),
    ),
    ...section(
      'Read over by',
      report.readers.map(({ statement, executions, estimated, tombstones }) => [
        `${counted(executions, 'read', estimated)}, up to ${counted(tombstones, 'tombstone')} in Cassandra`,
        statement,
      ]),
    ),
    ...section(
      'Purge',
      report.purge.map(({ by, tombstones, reason }) => [`${by}: ${figure(tombstones, report.estimated)}`, reason]),
    ),
  ];
}

function section(title: string, rows: readonly (readonly [string, string])[]): string[] {
  const width = Math.max(...rows.map(([amount]) => amount.length));
  return rows.length === 0
    ? []
    : [`  ${title}:`, ...rows.map(([amount, text]) => `    ${amount.padEnd(width)}  ${text}`)];
}

function kindsOf(counts: DeadCounts, expired: string, estimated = false): string {
  return DEAD_KINDS.filter((kind) => counts[kind] > 0)
    .map((kind) => `${figure(counts[kind], estimated)} ${kind === 'expired' ? expired : kind}`)
    .join(', ');
}

function counted(count: number, noun: string, estimated = false): string {
  return `${figure(count, estimated)} ${noun}${count === 1 ? '' : 's'}`;
}
