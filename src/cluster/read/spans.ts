/** Where a read stands among its spans, which are in the order of the read and not of their keys. */
import type { Slice } from '../../base/slice.ts';
import {
  contains,
  greater,
  isEmpty,
  isWithinPartition,
  Keys,
  lesser,
  partitionOf,
  sharesPartition,
  type Span,
} from '../../rows/keys.ts';
import type { Table } from '../../schema/table.ts';

/** The part of `spans` up to and including the row `key`. */
export function spansThrough(table: Table, spans: readonly Span[], key: Slice, reversed: boolean): Span[] {
  const index = indexOf(spans, key);
  const { from, to } = spans[index];
  const last = reversed ? { from: greater(from, key), to } : { from, to: lesser(to, new Keys(table).after(key)) };
  return [...spans.slice(0, index), last];
}

/** The part of `spans` after the row `key`, or with `wholePartition` after its partition. */
export function spansAfter(
  table: Table,
  spans: readonly Span[],
  key: Slice,
  reversed: boolean,
  wholePartition: boolean,
): Span[] {
  const index = indexOf(spans, key);
  const rest = new Keys(table).remainder(spans[index], wholePartition ? partitionOf(key) : key, reversed);
  const isSkipped = (span: Span): boolean =>
    wholePartition && isWithinPartition(span) && sharesPartition(key, span.from);
  return [rest, ...spans.slice(index + 1)].filter((span) => !isEmpty(span) && !isSkipped(span));
}

export function indexOf(spans: readonly Span[], key: Slice): number {
  return spans.findIndex((span) => contains(span, key));
}
