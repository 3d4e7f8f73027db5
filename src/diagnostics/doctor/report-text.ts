/** The doctor's report for a terminal. */
import { DEAD_KINDS, type DeadCounts, type DoctorReport, type Finding, type TableReport } from './report.ts';

const CAUSES: Record<Finding['cause'], string> = {
  queue: 'a table used as a queue',
  'bound-nulls': 'nulls where unset was meant',
  'collection-overwrite': 'whole-collection overwrites',
  'ttl-without-windows': 'TTL without time windows',
  'unbounded-partition': 'an unbounded partition',
};

export function formatReport({ findings, tables, tablesExamined, nodesExamined, unreachable }: DoctorReport): string {
  const lines = [
    `Examined ${counted(tablesExamined, 'table')} on ${counted(nodesExamined, 'node')}: ${findings.length > 0 ? counted(findings.length, 'finding') : 'no findings'}.`,
    ...unreachable.map(
      (address) => `${address} did not answer: its statements are missing, and data that only it holds.`,
    ),
    ...tables.flatMap((table) => [
      '',
      ...tableLines(
        table,
        findings.filter((finding) => finding.keyspace === table.keyspace && finding.table === table.table),
      ),
    ]),
  ];
  // Keys and names are the users', and must not steer the terminal.
  return lines.map((line) => line.replace(/\p{Cc}/gu, '\ufffd')).join('\n');
}

function tableLines(report: TableReport, findings: readonly Finding[]): string[] {
  const about = report.estimated ? 'about ' : '';
  const kinds = report.tombstones > 0 ? ` (${kindsOf(report.dead, 'expired')})` : '';
  return [
    `${report.keyspace}.${report.table}: ${about}${counted(report.tombstones, 'tombstone')}${kinds}, ${about}${counted(report.liveRows, 'live row')}`,
    ...findings.flatMap(({ cause, summary, fix }) => [`  Cause: ${CAUSES[cause]}. ${summary}`, `  Fix: ${fix}`]),
    ...section(
      'Worst partitions',
      report.partitions.map(({ key, tombstones, liveRows }) => [
        `${counted(tombstones, 'tombstone')}, ${counted(liveRows, 'live row')}`,
        key,
      ]),
    ),
    ...section(
      'Written by',
      report.writers.map(({ statement, wrote }) => [kindsOf(wrote, 'with a TTL'), statement]),
    ),
    ...section(
      'Read over by',
      report.readers.map(({ statement, executions, tombstones }) => [
        `${counted(executions, 'read')}, up to ${counted(tombstones, 'tombstone')} in Cassandra`,
        statement,
      ]),
    ),
    ...section(
      'Purge',
      report.purge.map(({ by, tombstones, reason }) => [`${by}: ${number(tombstones)}`, reason]),
    ),
  ];
}

function section(title: string, rows: readonly (readonly [string, string])[]): string[] {
  const width = Math.max(...rows.map(([figure]) => figure.length));
  return rows.length === 0
    ? []
    : [`  ${title}:`, ...rows.map(([figure, text]) => `    ${figure.padEnd(width)}  ${text}`)];
}

function kindsOf(counts: DeadCounts, expired: string): string {
  return DEAD_KINDS.filter((kind) => counts[kind] > 0)
    .map((kind) => `${number(counts[kind])} ${kind === 'expired' ? expired : kind}`)
    .join(', ');
}

function counted(count: number, noun: string): string {
  return `${number(count)} ${noun}${count === 1 ? '' : 's'}`;
}

function number(count: number): string {
  return count.toLocaleString('en-US');
}
