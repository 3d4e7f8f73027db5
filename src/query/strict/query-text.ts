/** A read as Cassandra spells it in its warnings: for one partition, with its values, its limit and ALLOW FILTERING. */
import type { Slice } from '../../base/slice.ts';
import { partitionLiterals } from '../../rows/partition-text.ts';
import { type Column, isKeyColumn } from '../../schema/table.ts';
import { quoteIdentifier } from '../../types/identifier.ts';
import { literalOf } from '../../types/native.ts';
import { BIGINT } from '../../types/types.ts';
import { type BoundValue, UNSET } from '../api.ts';
import type { Execution } from '../context.ts';
import type { Query } from '../select/run.ts';
import type { Restriction } from '../where/restriction.ts';

/** `key` lies in the partition that is read, unless the read is a scan. */
export function queryText(query: Query, execution: Execution, key: Slice, rows: number): string {
  const { table, restrictions, scans } = query.where;
  const { token, partition, clustering, others } = restrictions;
  const queried = queriedColumns(query) ?? [];
  const named = scans
    ? []
    : partitionLiterals(table, key).map((literal, i) => `${nameOf(table.partitionKey[i])} = ${literal}`);
  const listed = [...(scans ? [...token, ...partition] : []), ...clustering, ...others];
  const relations = [...named, ...listed.flatMap((restriction) => relationsOf(restriction, execution))];
  const order = table.clustering.map((column) => `${nameOf(column)} ${column.descending ? 'ASC' : 'DESC'}`);
  const perPartition = query.perPartitionLimit(execution);
  return [
    `SELECT ${queried.map(nameOf).join(', ') || '*'}`,
    `FROM ${quoteIdentifier(table.keyspace)}.${quoteIdentifier(table.name)}`,
    ...(relations.length > 0 ? [`WHERE ${relations.join(' AND ')}`] : []),
    ...(query.order.reversed ? [`ORDER BY ${order.join(', ')}`] : []),
    ...(query.grouping ? [`GROUP LIMIT ${Math.min(rows, query.limit(execution))}`] : []),
    ...(rows < Infinity ? [`LIMIT ${rows}`] : []),
    ...(perPartition < Infinity ? [`PER PARTITION LIMIT ${perPartition}`] : []),
    'ALLOW FILTERING',
  ].join(' ');
}

/** The columns outside the key that a statement selects or filters on. Without any, Cassandra reads all. */
export function queriedColumns({ selection, where }: Query): Column[] | undefined {
  const stored = where.table.columns.filter((column) => !isKeyColumn(column));
  const queried = stored.filter(
    (column) => selection.columns.has(column) || where.filtered.some(({ columns }) => columns.includes(column)),
  );
  return queried.length === 0 || selection.columns.size === where.table.columns.length ? undefined : queried;
}

function relationsOf(restriction: Restriction, execution: Execution): string[] {
  const { columns, form } = restriction;
  const grouped = (parts: string[]): string => (form === 'tuple' ? `(${parts.join(', ')})` : parts.join(', '));
  const names = grouped(columns.map(nameOf));
  const subject = form === 'token' ? `token(${names})` : names;
  const show = (values: readonly BoundValue[]): string =>
    grouped(
      values.map((value, i) => literalOf(form === 'token' ? BIGINT : columns[i].type, value === UNSET ? null : value)),
    );
  if (restriction.kind === 'equal') return [`${subject} = ${show(restriction.operand(execution))}`];
  if (restriction.kind === 'in') return [`${subject} IN (${restriction.choices(execution).map(show).join(', ')})`];
  if (restriction.kind === 'contains') return [`${subject} CONTAINS ?`];
  return [restriction.lower, restriction.upper].flatMap((bound, i) =>
    bound ? `${subject} ${'><'[i]}${bound.inclusive ? '=' : ''} ${show(bound.operand(execution))}` : [],
  );
}

function nameOf({ name }: Column): string {
  return quoteIdentifier(name);
}
