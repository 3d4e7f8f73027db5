/**
 * Decides which deletions a rewrite may forget. One goes only when its grace has passed and no source outside the
 * rewrite can hold anything that it shadows, whatever their masks say.
 */
import type { Int64 } from '../../base/int64.ts';
import type { Slice } from '../../base/slice.ts';
import type { Floor } from '../../rows/cell.ts';
import { containsAny, Keys, type Span } from '../../rows/keys.ts';
import type { MergedEntry } from '../../rows/merged-entry.ts';
import type { Table } from '../../schema/table.ts';
import { ALL_ENTRIES, Cursor } from '../run/cursor.ts';
import type { Source } from '../source.ts';

/** Data that a replica gives up: all that it holds of these ordered spans, up to a stamp. */
export interface Discard {
  readonly spans: readonly Span[];
  readonly upToStamp: number;
}

export interface PurgeMarks {
  readonly nowSeconds: number;
  /** Deletions stamped before this are past their grace. */
  readonly dueBeforeStamp: number;
  /** Every replica has all that is stamped up to this. */
  readonly settledStamp: number;
}

const MINUTE_MICROS = 60e6;

export class Purge {
  private readonly keys: Keys;

  constructor(
    table: Table,
    /** Asked for at each decision, since flushes and other compactions go on meanwhile. */
    private readonly outsiders: () => readonly Source[],
    private readonly marks: PurgeMarks,
    private readonly discard: Discard | undefined,
  ) {
    this.keys = new Keys(table);
  }

  drops(fragment: Span & Floor): boolean {
    const { from, timestamp, stamp } = fragment;
    if (stamp <= this.discardedUpTo(from)) return true;
    return stamp < this.marks.dueBeforeStamp && !this.isHeldOutside(timestamp, from, () => fragment);
  }

  /** Drops the values of expired cells, which go on shadowing without them, and then the deletions that may go. */
  apply(entry: MergedEntry): void {
    const { nowSeconds, dueBeforeStamp, settledStamp } = this.marks;
    if (this.discard) entry.keepStamped(this.discardedUpTo(entry.key), Infinity);
    for (let place = entry.count - 1; place >= 0; place--) {
      const cell = entry.cells[place];
      if (cell.liveUntil > nowSeconds) {
        if (cell.stamp < settledStamp) cell.stamp = Math.min(endOfMinute(cell.stamp), settledStamp);
        continue;
      }
      cell.deleted = true;
      if (cell.deathStamp < dueBeforeStamp && !this.shadowsOutside(entry.key, cell.timestamp)) entry.remove(place);
    }
  }

  private discardedUpTo(key: Slice): number {
    return this.discard && containsAny(this.discard.spans, key) ? this.discard.upToStamp : -Infinity;
  }

  private shadowsOutside(key: Slice, timestamp: Int64): boolean {
    return this.isHeldOutside(timestamp, key, () => this.keys.under(key));
  }

  /** Looks, where the filter says maybe: a false positive would keep a deletion through every later compaction. */
  private isHeldOutside(timestamp: Int64, key: Slice, spanOf: () => Span): boolean {
    return this.outsiders().some(
      (source) => source.stats.oldestTimestamp <= Number(timestamp) && source.mayHold(key) && holds(source, spanOf()),
    );
  }
}

function holds(source: Source, { from, to }: Span): boolean {
  return new Cursor(source.entries).seek(from, to, false, ALL_ENTRIES);
}

/**
 * A value's exact stamp takes more room than most values do, and tells nothing once it is settled. It is rounded up,
 * because a stamp that fell could be passed over by a replica that copies everything above some mark.
 */
function endOfMinute(stamp: number): number {
  return (Math.floor(stamp / MINUTE_MICROS) + 1) * MINUTE_MICROS - 1;
}
