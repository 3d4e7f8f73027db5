/**
 * Where a page ended:
 *
 *     format (1), rows returned so far (8), rows returned from the last partition (8), the last row's key
 *
 * It comes back from the client, so nothing in it is trusted: it can only narrow what its query reads.
 */
import { ProtocolError } from '../../base/errors.ts';
import { Slice } from '../../base/slice.ts';
import { hasPartition, isEmpty, partitionOf, type Span } from '../../rows/keys.ts';
import type { Where } from '../where/where.ts';

export interface PagingState {
  readonly rows: number;
  readonly rowsInPartition: number;
  readonly key: Slice;
}

const FORMAT = 1;
const COUNT_BYTES = 8;
const HEADER_BYTES = 1 + 2 * COUNT_BYTES;

export function encodePagingState({ rows, rowsInPartition, key }: PagingState): Buffer {
  const bytes = Buffer.allocUnsafe(HEADER_BYTES + key.length);
  bytes[0] = FORMAT;
  bytes.writeDoubleBE(rows, 1);
  bytes.writeDoubleBE(rowsInPartition, 1 + COUNT_BYTES);
  bytes.set(key.toBuffer(), HEADER_BYTES);
  return bytes;
}

export function decodePagingState(bytes: Buffer): PagingState {
  const key = Slice.of(bytes.subarray(HEADER_BYTES));
  if (bytes[0] !== FORMAT || !hasPartition(key)) throw invalidPagingState();
  return { rows: readCount(bytes, 1), rowsInPartition: readCount(bytes, 1 + COUNT_BYTES), key };
}

/** What is left of `spans` after a page. Those of a scan hold many partitions; any other holds part of one. */
export function remainingSpans(
  { keys, scans }: Where,
  spans: readonly Span[],
  after: Slice,
  reversed: boolean,
): readonly Span[] {
  const partition = partitionOf(after);
  const isPassed = (span: Span): boolean => scans || span.from.startsWith(partition);
  const first = spans.findIndex(isPassed);
  if (first < 0 && spans.length > 0) throw invalidPagingState();
  return spans
    .slice(first)
    .map((span) => (isPassed(span) ? keys.remainder(span, after, reversed) : span))
    .filter((span) => !isEmpty(span));
}

function readCount(bytes: Buffer, at: number): number {
  const count = bytes.readDoubleBE(at);
  if (!Number.isSafeInteger(count) || count < 0) throw invalidPagingState();
  return count;
}

function invalidPagingState(): ProtocolError {
  return new ProtocolError('Invalid value for the paging state');
}
