/** Sorts a replica's tombstones by the first thing that keeps each from being purged. */
import { basename } from 'node:path';
import type { Int64 } from '../../base/int64.ts';
import type { Slice } from '../../base/slice.ts';
import type { Cell } from '../../rows/cell.ts';
import { Keys, type Span } from '../../rows/keys.ts';
import { ALL_ENTRIES, Cursor } from '../../storage/run/cursor.ts';
import type { Run } from '../../storage/run/node.ts';
import type { Source } from '../../storage/source.ts';
import { SSTable } from '../../storage/sstable/sstable.ts';
import type { TableStore } from '../../storage/table-store.ts';
import type { DeletedRange } from '../../storage/tombstones/walk.ts';

export interface PurgeCounts {
  inGrace: number;
  /** When the grace of the first and of the last of those ends. */
  firstFreeMs: number;
  lastFreeMs: number;
  /** Past their grace by the clock, but not by what every replica is known to have. */
  unsettled: number;
  /** By the name of a file that has older versions of what they delete. */
  readonly overlapped: Record<string, number>;
  due: number;
}

/** In microseconds. */
export interface PurgeTimes {
  readonly now: number;
  readonly grace: number;
  readonly dueBefore: number;
}

/** To look for an overlap takes a seek in every file, so after these, one answer serves a run of tombstones. */
const EXACT_LOOKS = 2000;
const LOOK_EVERY = 64;

export class PurgeCensus {
  readonly counts: PurgeCounts = {
    inGrace: 0,
    firstFreeMs: Number.MAX_SAFE_INTEGER,
    lastFreeMs: 0,
    unsettled: 0,
    overlapped: {},
    due: 0,
  };
  private readonly keys: Keys;
  private looks = 0;
  private blocker: string | undefined = undefined;

  constructor(
    private readonly store: TableStore,
    private readonly times: PurgeTimes,
  ) {
    this.keys = new Keys(store.table);
  }

  addCell(key: Slice, { timestamp, deathStamp }: Cell, count: number): void {
    if (this.waits(deathStamp, count)) return;
    if (this.mustLook()) {
      // One of them holds the tombstone itself.
      const holders = this.holders(this.keys.under(key), timestamp);
      this.blocker = holders.length > 1 ? nameOf(holders[0]) : undefined;
    }
    this.addDue(count);
  }

  addRange(range: DeletedRange, count: number): void {
    if (this.waits(range.stamp, count)) return;
    if (this.mustLook()) {
      // A fragment is found by its end.
      const end = { from: range.to, to: this.keys.after(range.to) };
      const outsider = this.holders(range, range.timestamp).find(({ fragments }) => !holds(fragments, end));
      this.blocker = outsider && nameOf(outsider);
    }
    this.addDue(count);
  }

  private waits(deathStamp: number, count: number): boolean {
    const { counts, times } = this;
    const freeMs = Math.ceil((deathStamp + times.grace) / 1000);
    if (deathStamp < times.dueBefore) return false;
    if (deathStamp + times.grace < times.now) {
      counts.unsettled += count;
    } else {
      counts.inGrace += count;
      counts.firstFreeMs = Math.min(counts.firstFreeMs, freeMs);
      counts.lastFreeMs = Math.max(counts.lastFreeMs, freeMs);
    }
    return true;
  }

  private mustLook(): boolean {
    return this.looks++ < EXACT_LOOKS || this.looks % LOOK_EVERY === 0;
  }

  /** The sources with something in the span that may be as old as `timestamp`, oldest first. */
  private holders(span: Span, timestamp: Int64): Source[] {
    return this.store.sources
      .filter((source) => source.stats.oldestTimestamp <= Number(timestamp) && source.mayHold(span.from))
      .filter(({ entries }) => holds(entries, span))
      .toSorted((a, b) => a.stats.oldestTimestamp - b.stats.oldestTimestamp);
  }

  private addDue(count: number): void {
    const { counts, blocker } = this;
    if (blocker === undefined) counts.due += count;
    else counts.overlapped[blocker] = (counts.overlapped[blocker] ?? 0) + count;
  }
}

function holds(run: Run, { from, to }: Span): boolean {
  return new Cursor(run).seek(from, to, false, ALL_ENTRIES);
}

function nameOf(source: Source): string {
  return source instanceof SSTable ? basename(source.path) : 'the memtable';
}
