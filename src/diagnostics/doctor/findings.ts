/** The five causes that the doctor knows: the evidence that each needs, and its fix. */
import { type Column, isKeyColumn, type Table } from '../../schema/table.ts';
import { quoteIdentifier } from '../../types/identifier.ts';
import type { PartitionCounts } from './census.ts';
import { figure } from './figure.ts';
import type { DeadCounts, Finding, ReaderReport, WriterReport } from './report.ts';

/** What is stored shows a cause even after a restart, and the statements even after their rows are overwritten. */
export interface Evidence {
  readonly table: Table;
  /** Whether what is stored was counted from a sample. */
  readonly estimated: boolean;
  readonly dead: DeadCounts;
  readonly liveRows: number;
  readonly expiringRows: number;
  readonly longestTtl: number;
  readonly insertedNulls: ReadonlyMap<string, number>;
  readonly overwrites: ReadonlyMap<string, number>;
  readonly partitions: readonly PartitionCounts[];
  readonly writers: readonly WriterReport[];
  readonly readers: readonly ReaderReport[];
}

type Verdict = Omit<Finding, 'keyspace' | 'table'> | undefined;

/** Less than this is no habit, and this much is what Cassandra warns of. */
const FEW = 100;
const MANY = 1000;
/** Fewer stray tombstones than one to this many live rows do no harm. */
const HARMLESS_ROWS = 20;
const LARGE_PARTITION = { rows: 100_000, bytes: 100 * 2 ** 20 };
/** A partition whose key shows that it only ever grows is reported sooner. */
const GROWING_ROWS = 10_000;
const TIME_TYPES = new Set(['timestamp', 'timeuuid', 'date']);
const WINDOWS_PER_TTL = 30;
const WINDOW_UNITS = [
  ['DAYS', 86_400],
  ['HOURS', 3600],
  ['MINUTES', 60],
] as const;
const MAX_STATEMENTS = 5;

export function findingsOf(evidence: Evidence): Finding[] {
  const { keyspace, name: table, view } = evidence.table;
  // A view's tombstones follow from its table's writes, which have findings of their own.
  return (view ? [unboundedPartition] : [queue, boundNulls, collectionOverwrite, ttlWithoutWindows, unboundedPartition])
    .flatMap((check) => check(evidence) ?? [])
    .map((verdict) => ({ keyspace, table, ...verdict, statements: verdict.statements.slice(0, MAX_STATEMENTS) }));
}

function queue({ table, estimated, partitions, writers, readers, dead }: Evidence): Verdict {
  const worst = greatest(partitions, ({ deadEnd }) => deadEnd);
  const pollers = readers.filter(({ tombstones, executions }) => tombstones >= FEW && executions > 1);
  if (!worst || worst.deadEnd < (pollers.length > 0 ? FEW : MANY)) return undefined;
  const position = nameOf(table.clustering[0]);
  const key = table.partitionKey.map((column) => `${nameOf(column)} = ?`).join(' AND ');
  return {
    cause: 'queue',
    summary: `${figure(worst.deadEnd, estimated, 'About')} deleted rows lie at one end of partition ${worst.key}, and Cassandra scans them all to find the next live one.`,
    fix: `Remember the last ${position} taken, and read on from it (WHERE ${key} AND ${position} > ?). Delete what is done as one range (DELETE FROM ${qualified(table)} WHERE ${key} AND ${position} <= ?), or add a time bucket to the partition key and delete whole buckets.`,
    statements: textsOf([...writers.filter(({ wrote }) => wrote.row + wrote.range > 0), ...pollers]),
    weight: dead.row + dead.range,
  };
}

function boundNulls({ estimated, writers, insertedNulls, liveRows }: Evidence): Verdict {
  const culprits = writers.filter(({ strayNulls }) => strayNulls > 0);
  const weight = Math.max(sum(culprits.map(({ strayNulls }) => strayNulls)), sum(insertedNulls.values()));
  if (!isHabit(weight, liveRows)) return undefined;
  const columns = listOf([...culprits.flatMap(({ nulled }) => nulled), ...insertedNulls.keys()]);
  const json = culprits.some(({ statement }) => /^INSERT INTO \S+ JSON\b/i.test(statement));
  return {
    cause: 'bound-nulls',
    summary: `Writes give null for ${columns}, and each null is a tombstone: ${figure(weight, estimated || isSampled(culprits))} so far.`,
    fix: `Leave a missing value unset, or leave its column out of the statement: bind undefined in Node.js, UNSET_VALUE in Python or gocql.UnsetValue in Go, and in Java use unset() or NullSavingStrategy.DO_NOT_SET.${json ? ' End INSERT JSON with DEFAULT UNSET.' : ''}`,
    statements: textsOf(culprits),
    weight,
  };
}

function collectionOverwrite({ table, estimated, writers, overwrites, liveRows }: Evidence): Verdict {
  const culprits = writers.filter(({ overwritten }) => overwritten.length > 0);
  const weight = Math.max(sum(culprits.map(({ wrote }) => wrote.collection)), sum(overwrites.values()));
  const names = [...culprits.flatMap(({ overwritten }) => overwritten), ...overwrites.keys()];
  const column = table.columns.find(({ name }) => names.includes(name));
  if (!column || !isHabit(weight, liveRows)) return undefined;
  const name = nameOf(column);
  const change = column.type.kind === 'udt' ? `${name}.field = ?` : `${name} = ${name} + ?`;
  return {
    cause: 'collection-overwrite',
    summary: `Writes set ${listOf(names)} whole, and each first deletes whatever was there: ${figure(weight, estimated || isSampled(culprits))} tombstones so far.`,
    fix: `Write only what changes, also in a new row (UPDATE ${qualified(table)} SET ${change} …). If the value is always written whole, keep it in a column of type frozen<${column.type.cql}>.`,
    statements: textsOf(culprits),
    weight,
  };
}

function ttlWithoutWindows(evidence: Evidence): Verdict {
  const { table, estimated, dead, liveRows, expiringRows, longestTtl, writers } = evidence;
  const weight = expiringRows + dead.expired;
  // Without clustering it is a cache or a store of sessions, which does well while compaction keeps up.
  const isMuch =
    table.clustering.length > 0 ? weight >= MANY || dead.expired >= FEW : dead.expired >= Math.max(MANY, liveRows);
  const hasWindows = table.options.compaction.class?.endsWith('TimeWindowCompactionStrategy');
  if (hasWindows || !isMuch || 2 * weight < liveRows) return undefined;
  const windowSeconds = longestTtl / WINDOWS_PER_TTL;
  const [unit, seconds] = WINDOW_UNITS.find(([, each]) => each <= windowSeconds) ?? WINDOW_UNITS[2];
  const size = Math.max(1, Math.round(windowSeconds / seconds));
  return {
    cause: 'ttl-without-windows',
    summary: `${figure(weight, estimated, 'About')} rows have a TTL, of which ${figure(dead.expired, estimated)} have expired, but its compaction mixes old and new rows, so no file can be dropped whole.`,
    fix: `ALTER TABLE ${qualified(table)} WITH compaction = {'class': 'TimeWindowCompactionStrategy', 'compaction_window_unit': '${unit}', 'compaction_window_size': ${size}}`,
    statements: textsOf(writers.filter(({ wrote }) => wrote.expired > 0)),
    weight,
  };
}

function unboundedPartition({ table, estimated, partitions, liveRows, expiringRows }: Evidence): Verdict {
  const { partitionKey, clustering } = table;
  const time = clustering.find(isTime);
  const onlyGrows =
    time !== undefined && partitionKey.length === 1 && !isTime(partitionKey[0]) && 2 * expiringRows < liveRows;
  const excess = (partition: PartitionCounts): number =>
    Math.max(
      partition.liveRows / (onlyGrows ? GROWING_ROWS : LARGE_PARTITION.rows),
      partition.sizeBytes / LARGE_PARTITION.bytes,
    );
  const worst = greatest(partitions, excess);
  if (!worst || excess(worst) < 1 || clustering.length === 0) return undefined;
  const bucket = table.columns.some((column) => isKeyColumn(column) && column.name === 'bucket') ? 'shard' : 'bucket';
  const key = `PRIMARY KEY ((${[...partitionKey.map(nameOf), bucket].join(', ')}), ${clustering.map(nameOf).join(', ')})`;
  const meaning = time ? `the day or hour of ${nameOf(time)}` : `a hash or a range of ${nameOf(clustering[0])}`;
  return {
    cause: 'unbounded-partition',
    summary: `Partition ${worst.key} has grown to ${figure(worst.liveRows, estimated)} rows and ${(worst.sizeBytes / 2 ** 20).toFixed(1)} MiB${onlyGrows ? ', and neither its key nor a TTL bounds it' : ''}.`,
    fix: `Move to a table with ${key}, where ${bucket} is ${meaning}, so that a partition stays under ${figure(LARGE_PARTITION.rows)} rows and 100 MiB.`,
    statements: [],
    weight: worst.liveRows,
  };
}

function isHabit(tombstones: number, liveRows: number): boolean {
  return tombstones >= FEW && tombstones * HARMLESS_ROWS >= liveRows;
}

function isTime({ type }: Column): boolean {
  return TIME_TYPES.has(type.cql);
}

function greatest<T>(all: readonly T[], measure: (each: T) => number): T | undefined {
  return all.toSorted((a, b) => measure(b) - measure(a)).at(0);
}

function sum(counts: Iterable<number>): number {
  return Math.round([...counts].reduce((total, each) => total + each, 0));
}

function isSampled(writers: readonly WriterReport[]): boolean {
  return writers.some(({ estimated }) => estimated);
}

function textsOf(reports: readonly { readonly statement: string }[]): string[] {
  return reports.map(({ statement }) => statement);
}

function listOf(columns: readonly string[]): string {
  return [...new Set(columns)].toSorted().map(quoteIdentifier).join(', ');
}

function nameOf({ name }: Column): string {
  return quoteIdentifier(name);
}

function qualified({ keyspace, name }: Table): string {
  return `${quoteIdentifier(keyspace)}.${quoteIdentifier(name)}`;
}
