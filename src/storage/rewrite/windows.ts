/**
 * Time windows. A cell's window goes by when it arrived and how long it lives, so the cells of one file die together
 * and the file can be dropped whole. A cell whose timestamp lies outside that stretch of time is a stray, and is kept
 * apart: it would otherwise make its whole file something that older windows may have to shadow.
 */
import type { Cell, Floor } from '../../rows/cell.ts';
import type { MergedEntry } from '../../rows/merged-entry.ts';
import type { Source } from '../source.ts';
import type { Window } from '../sstable/format.ts';
import { SSTable } from '../sstable/sstable.ts';
import type { TableStore } from '../table-store.ts';

const UNIT_SECONDS: Record<string, number> = { MINUTES: 60, HOURS: 3600, DAYS: 86_400 };
const TICKS_PER_SECOND: Record<string, number> = { SECONDS: 1, MILLISECONDS: 1e3, MICROSECONDS: 1e6, NANOSECONDS: 1e9 };

/** A table with more files than this has windows too small for its data, and is compacted by size until it has fewer. */
const MAX_FILES = 512;

/** Lifetimes. Those of cells with a TTL follow, four to each doubling. */
const DELETION = 0;
const LASTING = 1;
const EXPIRING = 2;
const KINDS = 256;
const SCRAP_BYTES = 64 * 1024;

/** The files that a few lasting rows leave in each window would pile up for ever, so they merge across windows. */
export function isScrap(source: Source): source is SSTable {
  if (!(source instanceof SSTable) || !source.summary.window) return false;
  return source.summary.window.kind >> 1 === LASTING && source.sizeBytes < SCRAP_BYTES;
}

/** Files that were merged because there were too many stay so while there are many, or the two would take turns. */
export function staysMerged(inputs: readonly Source[], { sstables }: TableStore): boolean {
  return sstables.length > MAX_FILES / 2 && inputs.every((input) => input instanceof SSTable && !input.summary.window);
}

export class Windows {
  private constructor(
    readonly seconds: number,
    private readonly ticksPerSecond: number,
  ) {}

  static of({ table, sstables }: TableStore): Windows | undefined {
    const { compaction } = table.options;
    if (!compaction.class?.endsWith('.TimeWindowCompactionStrategy') || sstables.length > MAX_FILES) return undefined;
    const { compaction_window_size: size = 1, compaction_window_unit: unit = 'DAYS' } = compaction;
    const ticksPerSecond = TICKS_PER_SECOND[compaction.timestamp_resolution ?? 'MICROSECONDS'];
    return new Windows(Number(size) * UNIT_SECONDS[unit], ticksPerSecond);
  }

  /** A number for the cell's window. A deletion stays with a value that the same statement wrote. */
  numberOf(cell: Cell, entry: MergedEntry): number {
    if (cell.expiresAt !== 0) {
      const lifetime = EXPIRING + Math.ceil(4 * Math.log2(Math.ceil(Math.max(cell.ttl, 1) / this.seconds)));
      return this.number(cell.expiresAt - cell.ttl, lifetime, cell);
    }
    if (!cell.deleted) return this.number(cell.stamp / 1e6, LASTING, cell);
    for (let place = 0; place < entry.count; place++) {
      const other = entry.cells[place];
      const isValue = !other.deleted || other.expiresAt !== 0;
      if (isValue && Math.abs(Number(other.timestamp) - Number(cell.timestamp)) <= 1)
        return this.numberOf(other, entry);
    }
    return this.numberOfDeletion(cell);
  }

  numberOfDeletion(deletion: Floor): number {
    return this.number(deletion.stamp / 1e6, DELETION, deletion);
  }

  windowOf(number: number): Window {
    return { endSeconds: (Math.floor(number / KINDS) + 1) * this.seconds, kind: number % KINDS };
  }

  /** Whether some of the source arrived in the window. */
  meets(number: number, { stats }: Source): boolean {
    const { endSeconds } = this.windowOf(number);
    return stats.oldestStamp / 1e6 < endSeconds && stats.newestStamp / 1e6 >= endSeconds - this.seconds;
  }

  private number(arrivalSeconds: number, lifetime: number, { timestamp }: Floor): number {
    const arrival = Math.floor(Math.max(arrivalSeconds, 0) / this.seconds);
    const isStray = Math.floor(Number(timestamp) / this.ticksPerSecond / this.seconds) !== arrival;
    return arrival * KINDS + 2 * lifetime + Number(isStray);
  }
}
