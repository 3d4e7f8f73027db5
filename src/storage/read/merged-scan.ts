/**
 * Walks all that sources hold of a span, dead or alive, with the versions of each entry merged and whatever is shadowed
 * left out. Compaction writes this to a file, and repair sends it to other replicas.
 */
import { compareSlices, Slice } from '../../base/slice.ts';
import { FIRST_COLUMN, type Floor, NO_FLOOR, ROW_DELETION } from '../../rows/cell.ts';
import { EVERYTHING, lesser, type Span } from '../../rows/keys.ts';
import type { Layout } from '../../rows/layout.ts';
import { MergedEntry } from '../../rows/merged-entry.ts';
import { ALL_ENTRIES } from '../run/cursor.ts';
import type { Source } from '../source.ts';
import { Merge } from './merge.ts';

export class MergedScan {
  /** Its user may edit it. It can have no cell left. */
  readonly entry = new MergedEntry();
  private readonly merge: Merge;
  /** The last row, unedited, for the sake of the elements beneath it. */
  private readonly row = new MergedEntry();
  private readonly rowKey = new Slice();
  private span = EVERYTHING;
  /** Where the search for the next fragment starts. */
  private position = EVERYTHING.to;

  /** A memtable among the sources must not be written to between `open` and the end of the walk. */
  constructor(
    sources: readonly Source[],
    private readonly layout: Layout,
  ) {
    this.merge = new Merge(sources, false);
  }

  open(span: Span): void {
    this.openFragments(span);
    this.row.reset();
    this.merge.seek(span.from, span.to, false);
  }

  /** For `nextFragment` alone, which spares reading any block of entries. */
  openFragments(span: Span): void {
    this.span = span;
    this.position = span.from;
    this.merge.open(span, ALL_ENTRIES);
  }

  /** How many sources held the last entry. */
  get versions(): number {
    return this.merge.versions;
  }

  /** The key of the next entry's row, unless that entry continues the last row. A walk can resume from there. */
  get nextRow(): Slice | undefined {
    const { lead } = this.merge;
    if (lead === undefined || (lead.rowKeyLength < lead.length && lead.startsWith(this.rowKey))) return undefined;
    return lead.prefix(lead.rowKeyLength);
  }

  /** Puts the next entry in `entry`, and returns the work done, which is none at the end. */
  nextEntry(): number {
    const { merge, entry, row } = this;
    const { lead } = merge;
    if (lead === undefined) return 0;
    const { work } = merge.leading!;
    const rowKey = this.rowKey.moveTo(lead.view, lead.start, lead.start + lead.rowKeyLength);
    let floor = merge.cover.floorAt(rowKey);
    if (rowKey.length === lead.length) {
      if (this.layout.hasElements) merge.collect(lead, row);
    } else if (compareSlices(row.key, rowKey) === 0) {
      floor = row.floorUnder(FIRST_COLUMN + lead.view.getUint16(rowKey.end), row.floorUnder(ROW_DELETION, floor));
    }
    merge.collect(lead, entry);
    entry.shadow(floor, this.layout);
    merge.advance();
    return work;
  }

  /** The next deleted span, cut to the open one. Fragments and entries are walked independently. */
  nextFragment(): (Span & Floor) | undefined {
    const { cover } = this.merge;
    const isOver = (): boolean => compareSlices(this.position, this.span.to) >= 0;
    while (!isOver()) {
      const from = this.position;
      const floor = cover.floorAt(from);
      // Deletions beneath a newer one cut it where they begin and end, so join the pieces again.
      do this.position = lesser(cover.to, this.span.to);
      while (floor !== NO_FLOOR && !isOver() && isSameFloor(floor, cover.floorAt(this.position)));
      if (floor !== NO_FLOOR) return { from, to: this.position, timestamp: floor.timestamp, stamp: floor.stamp };
    }
    return undefined;
  }
}

function isSameFloor(a: Floor, b: Floor): boolean {
  return a.timestamp === b.timestamp && a.stamp === b.stamp;
}
