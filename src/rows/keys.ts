/**
 * Keys in their order-preserving form, so that one byte comparison orders every table:
 *
 *     partition   token (8 bytes, sign flipped), length (2), serialized partition key
 *     static row  partition, 0x00
 *     row         partition, each clustering value's ordered form (inverted when descending)
 *     element     row or static row, column id (2), the path's ordered form
 *
 * No key continues with 0xff, so `key, 0xff` bounds everything that starts with `key`.
 */
import { InvalidRequestError } from '../base/errors.ts';
import { compareBytes, compareSlices, firstDifference, Slice } from '../base/slice.ts';
import { Writer } from '../base/writer.ts';
import type { Table } from '../schema/table.ts';
import { writeToken } from './murmur3.ts';

/** The keys from `from` up to, but not including, `to`. Empty unless `from` is the lesser. */
export interface Span {
  readonly from: Slice;
  readonly to: Slice;
}

/** One end of a clustering slice, in the table's own order: for a descending column the start is the greater value. */
export interface ClusteringBound {
  readonly prefix: readonly Buffer[];
  readonly inclusive: boolean;
}

export interface TokenBound {
  readonly token: bigint;
  readonly inclusive: boolean;
}

export const TOKEN_BYTES = 8;
export const PARTITION_HEADER_BYTES = TOKEN_BYTES + 2;
export const STATIC_ROW = 0x00;
const FIRST_ROW = 0x01;
export const PAST = 0xff;
const MAX_KEY_BYTES = 0xffff;

const NO_KEY = new Slice();
export const EVERYTHING: Span = { from: NO_KEY, to: Slice.of(Buffer.alloc(PARTITION_HEADER_BYTES + 1, PAST)) };

/** Builds one table's keys and spans from valid values. */
export class Keys {
  private readonly out = new Writer(8 * 1024);
  private last = NO_KEY;

  constructor(private readonly table: Table) {}

  partition(values: readonly Buffer[]): Slice {
    const { out } = this;
    const composite = values.length > 1;
    let length = 0;
    for (const value of values) length += value.length + (composite ? 3 : 0);
    if (length === 0) throw new InvalidRequestError('Key may not be empty');
    checkKeyLength(length);

    out.truncate();
    out.reserve(TOKEN_BYTES);
    out.u16(length);
    for (const value of values) {
      if (composite) out.u16(value.length);
      out.raw(value);
      if (composite) out.u8(0);
    }
    // The statements of a batch mostly name one partition.
    if (this.last.length === out.length && this.isLast(out)) {
      out.truncate();
      return this.last;
    }
    const key = (this.last = out.cut());
    writeToken(key.view, key.start + PARTITION_HEADER_BYTES, key.end, key.start);
    key.view.setUint8(key.start, key.view.getUint8(key.start) ^ 0x80);
    return key;
  }

  /** The token of a partition key, as a `bigint` value. */
  token(values: readonly Buffer[]): Buffer {
    const token = Buffer.from(this.partition(values).prefix(TOKEN_BYTES).toBuffer());
    token[0] ^= 0x80;
    return token;
  }

  /** A whole partition, row or collection: all that starts with `key`. */
  under(key: Slice): Span {
    const to = this.after(key);
    return { from: to.prefix(key.length), to };
  }

  /** The rows whose clustering starts with `prefix`. */
  rows(partition: Slice, prefix: readonly Buffer[]): Span {
    if (prefix.length === 0 && this.table.clustering.length > 0) return this.slice(partition, undefined, undefined);
    const to = this.bound(partition, prefix, PAST);
    return { from: to.prefix(to.length - 1), to };
  }

  /** The rows between two bounds; a missing bound is the partition's edge. The static row is never inside. */
  slice(partition: Slice, start: ClusteringBound | undefined, end: ClusteringBound | undefined): Span {
    return {
      from: this.bound(partition, start?.prefix ?? [], start && !start.inclusive ? PAST : edgeBefore(start)),
      to: this.bound(partition, end?.prefix ?? [], end && !end.inclusive ? edgeBefore(end) : PAST),
    };
  }

  staticRow(partition: Slice): Span {
    return this.under(this.bound(partition, [], STATIC_ROW));
  }

  /** The whole partitions between two tokens; a missing bound is the ring's edge. */
  tokens(start: TokenBound | undefined, end: TokenBound | undefined): Span {
    return {
      from: start ? beforeToken(start.inclusive ? start.token : start.token + 1n) : EVERYTHING.from,
      to: end ? beforeToken(end.inclusive ? end.token + 1n : end.token) : EVERYTHING.to,
    };
  }

  /** What is left of `span` once a read has passed the row `key`. */
  remainder(span: Span, key: Slice, reversed: boolean): Span {
    if (!reversed) return { from: greater(span.from, this.after(key)), to: span.to };
    // A partition that has shown a row must not end with its static row.
    const partition = partitionOf(key);
    const from = key.length > partition.length ? this.bound(partition, [], FIRST_ROW) : partition;
    return { from: greater(span.from, from), to: lesser(span.to, key.prefix()) };
  }

  /** The least position beyond all that starts with `key`. */
  after(key: Slice): Slice {
    return this.bound(key, [], PAST);
  }

  /** Whether `out` has the last partition key, but for its token. */
  private isLast(out: Writer): boolean {
    const { view, start, length } = this.last;
    const rest = length - TOKEN_BYTES;
    return firstDifference(view, start + TOKEN_BYTES, out.view, out.placeOf(TOKEN_BYTES), rest) === rest;
  }

  private bound(partition: Slice, prefix: readonly Buffer[], edge: number | undefined): Slice {
    const { out } = this;
    out.truncate();
    out.slice(partition);
    writeClustering(this.table, prefix, out);
    if (edge !== undefined) out.u8(edge);
    return out.cut();
  }
}

function edgeBefore(bound: ClusteringBound | undefined): number | undefined {
  return bound?.prefix.length ? undefined : FIRST_ROW;
}

export function checkKeyLength(length: number): void {
  if (length > MAX_KEY_BYTES) {
    throw new InvalidRequestError(`Key length of ${length} is longer than maximum of ${MAX_KEY_BYTES}`);
  }
}

export function writeClustering(table: Table, prefix: readonly Buffer[], out: Writer): void {
  for (let i = 0; i < prefix.length; i++) {
    const column = table.clustering[i];
    const offset = out.length;
    column.type.writeOrdered(prefix[i], out);
    if (column.descending) {
      for (let at = out.placeOf(offset), end = out.placeOf(out.length); at < end; at++) out.bytes[at] ^= 0xff;
    }
  }
}

export function partitionLength(key: Slice): number {
  return PARTITION_HEADER_BYTES + key.view.getUint16(key.start + TOKEN_BYTES);
}

export function partitionOf(key: Slice): Slice {
  return key.prefix(partitionLength(key));
}

/** Whether bytes from outside, such as a paging state, start with a whole partition key. */
export function hasPartition(key: Slice): boolean {
  return key.length >= PARTITION_HEADER_BYTES && key.length >= partitionLength(key);
}

export function isWithinPartition({ from, to }: Span): boolean {
  return hasPartition(from) && sharesPartition(from, to);
}

/** Whether `other` starts with the partition of `key`. */
export function sharesPartition(key: Slice, other: Slice): boolean {
  const length = partitionLength(key);
  return other.length >= length && firstDifference(key.view, key.start, other.view, other.start, length) === length;
}

/** Orders what follows the partition in `key` against a clustering in the same form. */
export function compareClustering(key: Slice, clustering: Slice): number {
  return compareBytes(key.view, key.start + partitionLength(key), key.end, clustering);
}

export function isStaticRow(key: Slice): boolean {
  const length = partitionLength(key);
  return key.length > length && key.view.getUint8(key.start + length) === STATIC_ROW;
}

export function isEmpty(span: Span): boolean {
  return compareSlices(span.from, span.to) >= 0;
}

export function overlaps(a: Span, b: Span): boolean {
  return compareSlices(a.from, b.to) < 0 && compareSlices(b.from, a.to) < 0;
}

export function contains(span: Span, key: Slice): boolean {
  return compareSlices(span.from, key) <= 0 && compareSlices(key, span.to) < 0;
}

/** Whether one of `spans`, which are in order and do not overlap, holds the key. */
export function containsAny(spans: readonly Span[], key: Slice): boolean {
  const index = firstEndingAfter(spans, key);
  return index < spans.length && compareSlices(spans[index].from, key) <= 0;
}

/** The index of the first of the ordered `spans` that ends after `key`. */
export function firstEndingAfter(spans: readonly Span[], key: Slice): number {
  let low = 0;
  for (let high = spans.length; low < high;) {
    const middle = (low + high) >>> 1;
    if (compareSlices(spans[middle].to, key) <= 0) low = middle + 1;
    else high = middle;
  }
  return low;
}

/** The position before every partition of `token`. */
export function beforeToken(token: bigint): Slice {
  if (token >= 2n ** 63n) return EVERYTHING.to;
  const key = Buffer.alloc(TOKEN_BYTES);
  key.writeBigUInt64BE(token + 2n ** 63n);
  return Slice.of(key);
}

export function greater(a: Slice, b: Slice): Slice {
  return compareSlices(a, b) >= 0 ? a : b;
}

export function lesser(a: Slice, b: Slice): Slice {
  return compareSlices(a, b) <= 0 ? a : b;
}
