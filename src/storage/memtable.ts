/** The source that takes a table's writes until it is flushed. A key has one entry, merged as writes arrive. */
import { compareSlices, Slice } from '../base/slice.ts';
import { Writer } from '../base/writer.ts';
import { type Floor, FOREVER, NO_FLOOR, NO_TIMESTAMP } from '../rows/cell.ts';
import { Entry } from '../rows/entry.ts';
import { combineFloors, Fragment, writeFragment } from '../rows/fragment.ts';
import { EVERYTHING, greater, isEmpty, lesser, type Span } from '../rows/keys.ts';
import type { Layout } from '../rows/layout.ts';
import { MergedEntry } from '../rows/merged-entry.ts';
import { Arena } from './run/arena.ts';
import { ALL_ENTRIES, Cursor, UNMASKED } from './run/cursor.ts';
import { Tree } from './run/tree.ts';
import { Source, SourceStats } from './source.ts';

export class Memtable extends Source {
  readonly entries: Tree;
  readonly fragments: Tree;
  readonly stats = new SourceStats();
  readonly onDisk = false;
  /** The commit log groups whose changes are here. */
  firstGroup = Infinity;
  lastGroup = 0;
  private readonly arena = new Arena();
  private readonly merged = new MergedEntry();
  private readonly entry = new Entry();
  private readonly out = new Writer();
  /** The last row that was put in a table with elements, which its elements usually follow, and its newest deletion. */
  private readonly lastRow = new Slice();
  private lastRowDeletion = NO_TIMESTAMP;

  constructor(fanOut: number) {
    super();
    this.entries = new Tree(this.arena, fanOut);
    this.fragments = new Tree(this.arena, fanOut);
  }

  get sizeBytes(): number {
    return this.arena.sizeBytes;
  }

  get partitions(): number {
    return this.entries.partitions + this.fragments.partitions;
  }

  mayHold(): boolean {
    return true;
  }

  /**
   * Adds a row or an element, and says whether it needs a sweep: whether what its key now holds may kill an entry here
   * or in one of the table's `sources`, or be killed by one. Nothing is read from disk to tell.
   */
  put(change: Entry, layout: Layout, sources: readonly Source[]): boolean {
    const { merged, entries } = this;
    const earlier = entries.find(change, this.entry);
    merged.reset();
    merged.absorb(change, 0, false);
    if (earlier !== undefined) merged.absorb(this.entry, 0, earlier === 0);
    merged.shadow(NO_FLOOR, layout);
    if (earlier !== undefined) merged.encode(this.out);
    const needsSweep = this.needsSweep(change, layout, sources);
    const liveUntil = merged.liveUntil();
    entries.put(earlier === undefined ? change : this.takeWritten(), liveUntil, this.stats.addEntry(merged, liveUntil));
    return needsSweep;
  }

  /** Adds a range deletion, cutting it and those that it overlaps into fragments that do not overlap. */
  deleteSpan(deletion: Fragment): void {
    this.stats.addFragment(deletion);
    let { from } = deletion;
    for (const other of this.takeOverlapping(deletion)) {
      const floor = combineFloors(deletion, other);
      this.putFragment({ from: other.from, to: deletion.from }, other);
      this.putFragment({ from: deletion.to, to: other.to }, other);
      // What the deletion simply replaces becomes part of it, so `DELETE … WHERE c < ?`, repeated, leaves one fragment.
      if (floor === deletion) continue;
      const shared = { from: greater(other.from, deletion.from), to: lesser(other.to, deletion.to) };
      this.putFragment({ from, to: shared.from }, deletion);
      this.putFragment(shared, floor);
      from = shared.to;
    }
    this.putFragment({ from, to: deletion.to }, deletion);
  }

  protected override mayHoldRow(key: Entry): boolean {
    const row = key.prefix(key.rowKeyLength);
    const cursor = new Cursor(this.entries);
    return cursor.seek(row, EVERYTHING.to, false, ALL_ENTRIES) && cursor.entry.startsWith(row);
  }

  private needsSweep(key: Entry, layout: Layout, sources: readonly Source[]): boolean {
    const { merged, stats, lastRow } = this;
    let firstDeath = FOREVER;
    let oldestValue = Infinity;
    let newestDeletion = NO_TIMESTAMP;
    for (let place = 0; place < merged.count; place++) {
      const cell = merged.cells[place];
      firstDeath = Math.min(firstDeath, cell.liveUntil);
      if (cell.deleted) newestDeletion = Math.max(newestDeletion, Number(cell.timestamp));
      else oldestValue = Math.min(oldestValue, Number(cell.timestamp));
    }
    if (key.rowKeyLength < key.length) {
      const isUnderLastRow = lastRow.length === key.rowKeyLength && key.startsWith(lastRow);
      if (oldestValue <= (isUnderLastRow ? this.lastRowDeletion : stats.newestMortal)) return true;
    } else if (layout.hasElements) {
      lastRow.moveTo(key.view, key.start, key.end);
      this.lastRowDeletion = newestDeletion;
      if (newestDeletion !== NO_TIMESTAMP && this.entries.mayHoldUnder(key, this.entry)) return true;
    }
    if (oldestValue <= stats.newestFragment) return true;
    for (const source of sources) {
      const meets = firstDeath < source.stats.liveUntil || oldestValue <= source.stats.newestMortal;
      if (meets && source !== this && source.mayConcern(key)) return true;
    }
    return false;
  }

  /** A fragment is removed by masking it. */
  private takeOverlapping(span: Span): Fragment[] {
    const overlapping = [];
    const cursor = new Cursor(this.fragments);
    for (cursor.seek(span.from, EVERYTHING.to, false, UNMASKED); cursor.valid; cursor.next()) {
      const fragment = new Fragment(cursor.entry);
      if (compareSlices(fragment.from, span.to) >= 0) break;
      if (compareSlices(fragment.to, span.from) === 0) continue;
      overlapping.push(fragment);
      cursor.lower(0);
    }
    return overlapping;
  }

  private putFragment(span: Span, floor: Floor): void {
    if (isEmpty(span)) return;
    this.fragments.find(span.to, this.entry);
    writeFragment(this.out, span, floor);
    this.fragments.put(this.takeWritten(), FOREVER, 0);
  }

  /** The entry in `out`, which the next one overwrites. */
  private takeWritten(): Entry {
    this.out.truncate();
    return this.entry.load(this.out.view, this.out.placeOf(0));
  }
}
