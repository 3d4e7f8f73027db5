/**
 * Decides which deletions a rewrite may forget. One goes only when its grace has passed and no source outside the
 * rewrite can hold anything that it shadows, whatever their masks say.
 */
import type { Int64 } from '../../base/int64.ts';
import type { Slice } from '../../base/slice.ts';
import type { Floor } from '../../rows/cell.ts';
import { containsAny, Keys, partitionOf, type Span } from '../../rows/keys.ts';
import type { MergedEntry } from '../../rows/merged-entry.ts';
import type { Table } from '../../schema/table.ts';
import { ALL_ENTRIES, Cursor } from '../run/cursor.ts';
import type { Source } from '../source.ts';

/** Data that a replica gives up: all that it holds of these ordered spans, up to a stamp. */
export interface Discard {
  readonly spans: readonly Span[];
  readonly upToStamp: number;
}

export class Purge {
  private readonly keys: Keys;

  constructor(
    table: Table,
    /** Asked for at each decision, since flushes and other compactions go on meanwhile. */
    private readonly outsiders: () => readonly Source[],
    /** Deletions stamped before this are past their grace. */
    private readonly dueBeforeStamp: number,
    private readonly nowSeconds: number,
    private readonly discard: Discard | undefined,
  ) {
    this.keys = new Keys(table);
  }

  drops({ from, timestamp, stamp }: Span & Floor): boolean {
    return stamp <= this.discardedUpTo(from) || this.allows(from, timestamp, stamp);
  }

  /** Drops the values of expired cells, which go on shadowing without them, and then the deletions that may go. */
  apply(entry: MergedEntry): void {
    if (this.discard) entry.keepStamped(this.discardedUpTo(entry.key), Infinity);
    for (let place = entry.count - 1; place >= 0; place--) {
      const cell = entry.cells[place];
      if (cell.liveUntil > this.nowSeconds) continue;
      cell.deleted = true;
      if (this.allows(entry.key, cell.timestamp, cell.deathStamp)) entry.remove(place);
    }
  }

  private discardedUpTo(key: Slice): number {
    return this.discard && containsAny(this.discard.spans, key) ? this.discard.upToStamp : -Infinity;
  }

  private allows(key: Slice, timestamp: Int64, deathStamp: number): boolean {
    if (deathStamp >= this.dueBeforeStamp) return false;
    return !this.outsiders().some(
      (source) => source.stats.oldestTimestamp <= Number(timestamp) && this.holdsPartition(source, key),
    );
  }

  /** Looks, where the filter says maybe: a false positive would keep a deletion through every later compaction. */
  private holdsPartition(source: Source, key: Slice): boolean {
    if (!source.mayHold(key)) return false;
    const { from, to } = this.keys.under(partitionOf(key));
    return new Cursor(source.entries).seek(from, to, false, ALL_ENTRIES);
  }
}
