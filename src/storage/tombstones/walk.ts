/**
 * Shows a table as a full merge would leave it: each partition with its deletion, then its deleted ranges, rows and
 * elements in key order, without whatever a deletion shadows. Flushes and compactions change none of that, short of a
 * purge. It goes a slice at a time, and holds only keys between slices.
 */
import type { Int64 } from '../../base/int64.ts';
import { compareSlices, Slice } from '../../base/slice.ts';
import { type Clock, nextTurn } from '../../env/clock.ts';
import { type Floor, NO_FLOOR, NO_TIMESTAMP, ROW_DELETION } from '../../rows/cell.ts';
import { combineFloors } from '../../rows/fragment.ts';
import {
  hasPartition,
  isStaticRow,
  Keys,
  partitionLength,
  partitionOf,
  sharesPartition,
  type Span,
} from '../../rows/keys.ts';
import type { MergedEntry } from '../../rows/merged-entry.ts';
import type { Table } from '../../schema/table.ts';
import type { MergedScan } from '../read/merged-scan.ts';
import { SEEK_WORK } from '../read/reader.ts';
import type { Store } from '../store.ts';

export type DeletedRange = Span & Floor;

export interface WalkVisitor {
  /** Ends the walk before the next row or range. */
  readonly isFull: boolean;
  /** `deletion` is `NO_FLOOR` unless the whole partition was deleted. */
  partition(key: Slice, deletion: Floor): void;
  range(range: DeletedRange): void;
  /** Comes before the row's entries. */
  row(key: Slice): void;
  /** The row's own cells, or one element of a collection. It has a cell at least. */
  entry(entry: MergedEntry): void;
}

const SLICE_WORK = 1024;

export class TombstoneWalk {
  /** How many entries and ranges it has met, with an entry counted once for each source that holds it. */
  versions = 0;
  private mostVersions = Infinity;
  private readonly keys: Keys;
  private partition: Slice | undefined = undefined;
  private partitionDeletedAt: Int64 = NO_TIMESTAMP;
  /** The last range that was met. */
  private cover: DeletedRange | undefined = undefined;
  private rowDeletedAt: Int64 = NO_TIMESTAMP;
  /** When the row's collections were deleted, by slot. */
  private readonly columnDeletedAt = new Map<number, Int64>();
  private work = SLICE_WORK;
  /** Good until the next pause. */
  private scan: MergedScan | undefined = undefined;

  constructor(
    private readonly store: Store,
    private readonly clock: Clock,
    private readonly table: Table,
    private readonly visitor: WalkVisitor,
  ) {
    this.keys = new Keys(table);
  }

  /** Ends early once the visitor is full, or `versions` has reached `mostVersions`. */
  async walk(span: Span, mostVersions = Infinity): Promise<void> {
    this.mostVersions = mostVersions;
    if (this.isOver) return;
    this.scan = undefined;
    if (this.startsAmongRows(span.from)) this.step(this.keys.staticRow(partitionOf(span.from)));
    this.cover = undefined;
    for (let from: Slice | undefined = span.from; from; from = this.step({ from, to: span.to })) {
      if (this.isOver) return;
      if (this.work > 0) continue;
      await nextTurn(this.clock);
      this.scan = undefined;
      this.work = SLICE_WORK;
    }
  }

  /** Whether the static row and the deletion of a new partition lie before this key. */
  private startsAmongRows(key: Slice): boolean {
    if (this.table.clustering.length === 0 || !hasPartition(key) || key.length === partitionLength(key)) return false;
    const partition = partitionOf(key);
    if (isStaticRow(key) || compareSlices(key, this.keys.after(partition)) >= 0) return false;
    this.work = Math.max(this.work, 2 * SEEK_WORK);
    return !this.partition || !sharesPartition(partition, this.partition);
  }

  /** Returns where to go on, unless it reached the end. */
  private step(span: Span): Slice | undefined {
    const scan = (this.scan ??= this.store.scan(this.table, -Infinity));
    scan.open(span);
    this.work -= SEEK_WORK;
    const ranges = joinedRanges(scan);
    const { entry } = scan;
    let range = ranges.next().value;
    let row: Slice | undefined;
    for (let first = true; ; first = false) {
      const work = scan.nextEntry();
      const key = work > 0 ? entry.key.prefix(entry.rowKeyLength) : undefined;
      if (!key || !row || compareSlices(key, row) !== 0) {
        for (; range && (!key || compareSlices(range.from, key) <= 0); range = ranges.next().value) {
          if (this.mustPause && compareSlices(range.from, span.from) > 0) return range.from.copy();
          this.visitRange(range);
        }
        if (!key) return undefined;
        if (this.mustPause && (!first || this.isOver)) return key.copy();
        this.beginRow((row = key));
      }
      this.work -= work;
      this.versions += scan.versions;
      this.visitEntry(entry);
    }
  }

  private get isOver(): boolean {
    return this.visitor.isFull || this.versions >= this.mostVersions;
  }

  private get mustPause(): boolean {
    return this.work <= 0 || this.isOver;
  }

  private enter(key: Slice, deletion: Floor): void {
    if (this.partition && sharesPartition(key, this.partition)) return;
    this.partition = partitionOf(key);
    this.partitionDeletedAt = deletion.timestamp;
    this.visitor.partition(this.partition, deletion);
  }

  private visitRange(range: DeletedRange): void {
    const { from } = range;
    // After a pause, the rest of a range comes again.
    const isKnown = this.cover !== undefined && compareSlices(from, this.cover.to) < 0;
    this.cover = range;
    this.work--;
    this.versions++;
    this.enter(from, from.length === partitionLength(from) || isStaticRow(from) ? range : NO_FLOOR);
    if (!isKnown && range.timestamp > this.partitionDeletedAt) this.visitor.range(range);
  }

  private beginRow(key: Slice): void {
    const { cover } = this;
    this.enter(key, NO_FLOOR);
    this.rowDeletedAt = cover && compareSlices(key, cover.to) < 0 ? cover.timestamp : NO_TIMESTAMP;
    if (this.columnDeletedAt.size > 0) this.columnDeletedAt.clear();
    this.visitor.row(key);
  }

  /** A merge keeps a backdated deletion beneath a newer one, for the sake of its grace. That goes here. */
  private visitEntry(entry: MergedEntry): void {
    const isElement = entry.rowKeyLength < entry.key.length;
    const found = entry.get(ROW_DELETION);
    const deletion = found && found.timestamp > this.rowDeletedAt ? found : undefined;
    if (deletion) this.rowDeletedAt = deletion.timestamp;
    for (let place = entry.count - 1; place >= 0; place--) {
      const cell = entry.cells[place];
      const cleared = isElement ? (this.columnDeletedAt.get(cell.slot) ?? NO_TIMESTAMP) : NO_TIMESTAMP;
      if (cell !== deletion && (cell.timestamp <= this.rowDeletedAt || cell.timestamp <= cleared)) entry.remove(place);
      else if (cell.deleted && !isElement) this.columnDeletedAt.set(cell.slot, cell.timestamp);
    }
    if (entry.count > 0) this.visitor.entry(entry);
  }
}

/** Fragments also break where only their stamps differ, which depends on the order in which they were merged. */
function* joinedRanges(scan: MergedScan): Generator<DeletedRange, undefined> {
  let range = scan.nextFragment();
  while (range) {
    const next = scan.nextFragment();
    if (next?.timestamp === range.timestamp && compareSlices(next.from, range.to) === 0) {
      range = { from: range.from, to: next.to, timestamp: next.timestamp, stamp: combineFloors(range, next).stamp };
    } else {
      yield range;
      range = next;
    }
  }
}
