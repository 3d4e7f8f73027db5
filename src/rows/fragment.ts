/**
 * A fragment: a deleted span of keys, as an entry. Its key is the span's end, so one forward seek finds the fragment
 * that may cover a key. Its start, timestamp and stamp take the place of names and cells.
 */
import { getInt64, type Int64 } from '../base/int64.ts';
import { Slice } from '../base/slice.ts';
import type { Writer } from '../base/writer.ts';
import { type Floor, readSized, writeSize } from './cell.ts';
import { beginEntry, endEntry, endKey, type Entry } from './entry.ts';
import type { Span } from './keys.ts';

export class Fragment implements Span, Floor {
  readonly from = new Slice();
  readonly to: Slice;
  readonly timestamp: Int64;
  readonly stamp: number;

  constructor(entry: Entry) {
    const at = readSized(entry.view, entry.end, this.from);
    this.to = entry.prefix();
    this.timestamp = getInt64(entry.view, at);
    this.stamp = entry.view.getFloat64(at + 8);
  }
}

export function writeFragment(out: Writer, span: Span, floor: Floor): void {
  const entry = beginEntry(out);
  out.slice(span.to);
  endKey(out, entry);
  writeSize(out, span.from.length);
  out.slice(span.from);
  out.i64(floor.timestamp);
  out.f64(floor.stamp);
  endEntry(out, entry);
}

/** Two deletions of the same keys as one: it shadows all that either does, for as long as either would. */
export function combineFloors(a: Floor, b: Floor): Floor {
  if (a.timestamp >= b.timestamp && a.stamp >= b.stamp) return a;
  if (b.timestamp >= a.timestamp && b.stamp >= a.stamp) return b;
  return { timestamp: a.timestamp > b.timestamp ? a.timestamp : b.timestamp, stamp: Math.max(a.stamp, b.stamp) };
}
