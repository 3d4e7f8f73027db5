/** Turns a range on clustering columns into spans of keys. */
import { compareSlices, type Slice } from '../../base/slice.ts';
import { type ClusteringBound, greater, isEmpty, type Keys, lesser, type Span } from '../../rows/keys.ts';
import type { Column } from '../../schema/table.ts';
import type { Execution } from '../context.ts';
import { checkKeyValues } from './key-values.ts';
import type { Bound, Range } from './restriction.ts';

interface Limit {
  readonly values: readonly Buffer[];
  readonly inclusive: boolean;
}

/** A `Range` with its values. */
export interface BoundRange {
  readonly columns: readonly Column[];
  readonly lower: Limit | undefined;
  readonly upper: Limit | undefined;
}

/** Returns nothing when no row can be in the range. */
export function bindRange(range: Range, execution: Execution): BoundRange | undefined {
  const lower = bindLimit(range, range.lower, execution);
  const upper = bindLimit(range, range.upper, execution);
  // Cassandra takes a null bound on a lone column for a place before every row, in either clustering order.
  if ((range.columns[0].descending ? lower : upper) === null) return undefined;
  return { columns: range.columns, lower: lower ?? undefined, upper: upper ?? undefined };
}

function bindLimit(range: Range, bound: Bound | undefined, execution: Execution): Limit | null | undefined {
  if (!bound) return undefined;
  const values = bound.operand(execution);
  if (range.form === 'column' && values[0] === null) return null;
  checkKeyValues(range, values);
  return { values, inclusive: bound.inclusive };
}

/** Appends, in key order, the spans of the rows that start with `prefix` and go on within `range`. */
export function addRangeSpans(
  keys: Keys,
  partition: Slice,
  prefix: readonly Buffer[],
  { columns, lower, upper }: BoundRange,
  spans: Span[],
): void {
  const { descending } = columns[0];
  if (columns.every((column) => column.descending === descending)) {
    const span = between(keys, partition, prefix, descending, lower, upper);
    if (!isEmpty(span)) spans.push(span);
    return;
  }

  // Under mixed orders a bound is no single place: `(a, b) > (1, 2)` is `a > 1`, and `a = 1 AND b > 2`.
  const pieces = (limit: Limit | undefined, isLower: boolean): Span[] => {
    if (!limit) return [keys.rows(partition, prefix)];
    const { values, inclusive } = limit;
    return values.map((value, i) => {
      const step = { values: [value], inclusive: inclusive && i === values.length - 1 };
      const [low, high] = isLower ? [step, undefined] : [undefined, step];
      return between(keys, partition, prefix.concat(values.slice(0, i)), columns[i].descending, low, high);
    });
  };
  const belowUpper = pieces(upper, false);
  const overlaps = pieces(lower, true)
    .flatMap((a) => belowUpper.map((b) => ({ from: greater(a.from, b.from), to: lesser(a.to, b.to) })))
    .filter((span) => !isEmpty(span));
  spans.push(...overlaps.toSorted((a, b) => compareSlices(a.from, b.from)));
}

function between(
  keys: Keys,
  partition: Slice,
  prefix: readonly Buffer[],
  descending: boolean,
  lower: Limit | undefined,
  upper: Limit | undefined,
): Span {
  return keys.slice(partition, extend(prefix, descending ? upper : lower), extend(prefix, descending ? lower : upper));
}

function extend(prefix: readonly Buffer[], limit: Limit | undefined): ClusteringBound {
  if (!limit) return { prefix, inclusive: true };
  return { prefix: prefix.length === 0 ? limit.values : prefix.concat(limit.values), inclusive: limit.inclusive };
}
