/** ORDER BY: the direction in which partitions are read, and the sort that interleaves the rows of several. */
import { InvalidRequestError } from '../../base/errors.ts';
import type { Writer } from '../../base/writer.ts';
import type { Ordering } from '../../cql/ast.ts';
import type { Column } from '../../schema/table.ts';
import { columnOf } from '../context.ts';
import { keyComparator } from '../where/key-values.ts';
import type { Where } from '../where/where.ts';

export interface Order {
  readonly columns: readonly Column[];
  /** Against the table's clustering order. */
  readonly reversed: boolean;
}

export function planOrder(orderings: readonly Ordering[], where: Where): Order {
  const { table } = where;
  const descending = new Map(orderings.map((ordering) => [columnOf(table, ordering.column), ordering.descending]));
  if (where.nearest) return { columns: [], reversed: false };
  if (orderings.length > 0 && where.usesIndex) {
    throw new InvalidRequestError('ORDER BY with 2ndary indexes is not supported, except for ANN queries.');
  }
  if (orderings.length > 0 && where.scans) {
    throw new InvalidRequestError('ORDER BY is only supported when the partition key is restricted by an EQ or an IN.');
  }

  const columns = [...descending.keys()];
  let next = 0;
  for (const { kind, name, id } of columns) {
    if (kind !== 'clustering') {
      throw new InvalidRequestError(
        `Order by is currently only supported on the clustered columns of the PRIMARY KEY, got ${name}`,
      );
    }
    if (id < next || !table.clustering.slice(next, id).every((skipped) => where.fixes(skipped))) {
      throw new InvalidRequestError(
        'Order by currently only supports the ordering of columns following their declared order in the PRIMARY KEY',
      );
    }
    next = id + 1;
  }
  const reversals = new Set(columns.map((column) => descending.get(column) !== column.descending));
  if (reversals.size > 1) throw new InvalidRequestError('Unsupported order by relation');
  return { columns, reversed: reversals.has(true) };
}

/**
 * Sorts the rows in `out`, which hold `width` values and then those of the order's columns. Leaves the first `limit`
 * there, without the extra values, and returns their number.
 */
export function sortRows(out: Writer, width: number, { columns, reversed }: Order, limit: number): number {
  const bytes = out.cutBuffer();
  let at = 0;
  const next = (): Buffer | null => {
    const length = bytes.readInt32BE(at);
    at += 4 + Math.max(length, 0);
    return length < 0 ? null : bytes.subarray(at - length, at);
  };

  const rows = [];
  while (at < bytes.length) {
    const start = at;
    for (let i = 0; i < width; i++) next();
    rows.push({ start, end: at, key: columns.map(next) });
  }
  const compare = keyComparator(columns);
  rows.sort((a, b) => (reversed ? compare(b.key, a.key) : compare(a.key, b.key)));
  const kept = rows.slice(0, limit);
  for (const { start, end } of kept) out.raw(bytes.subarray(start, end));
  return kept.length;
}
