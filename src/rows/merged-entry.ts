/**
 * The versions of one entry, reconciled cell by cell. Reads, memtable overwrites and compaction all merge here.
 * It is reused from entry to entry and allocates nothing.
 */
import { Slice } from '../base/slice.ts';
import type { Writer } from '../base/writer.ts';
import { Cell, compareCells, type Floor, FOREVER, NO_FLOOR, readSized, ROW_DELETION, writeSize } from './cell.ts';
import { beginEntry, endEntry, endKey, type Entry } from './entry.ts';
import { combineFloors } from './fragment.ts';
import type { Layout } from './layout.ts';

/** The origin of a cell that several sources hold alike. None of them may be masked on the strength of another. */
const SHARED = -1;

export class MergedEntry {
  readonly key = new Slice();
  readonly names = new Slice();
  rowKeyLength = 0;
  /** The first `count` are the winning cells; the rest are spare. */
  readonly cells: Cell[] = [new Cell()];
  count = 0;
  /** Where each slot's cell was last put. A stale place is told by the slot of the cell found there. */
  private places = new Int32Array(16);
  private empty = true;

  reset(): void {
    this.count = 0;
    this.key.end = this.key.start;
    this.empty = true;
  }

  /** Merges in one version. A masked version's values are all superseded, so only its deletions count. */
  absorb(entry: Entry, origin: number, masked: boolean): void {
    const { view, entryEnd } = entry;
    let at = readSized(view, entry.end, this.names);
    this.identify(entry);
    for (let previous = this.spare; at < entryEnd;) {
      const cell = this.spare;
      at = cell.decode(view, at, previous);
      previous = cell;
      if (!masked || cell.deleted) this.absorbSpare(origin);
    }
  }

  /** Takes the key of the first version. */
  identify(entry: Entry): void {
    if (!this.empty) return;
    this.key.moveTo(entry.view, entry.start, entry.end);
    this.rowKeyLength = entry.rowKeyLength;
    this.empty = false;
  }

  /** A cell to fill for `absorbSpare`. */
  get spare(): Cell {
    return this.cells[this.count];
  }

  absorbSpare(origin: number): void {
    const cell = this.spare;
    cell.origin = origin;
    const rival = this.get(cell.slot);
    if (rival === undefined) this.append(cell);
    else this.reconcile(cell, rival);
  }

  /** Becomes `other`, with the cells whose places `keeps` picks. */
  copy(other: MergedEntry, keeps: (place: number) => boolean): void {
    this.reset();
    Object.assign(this.key, other.key);
    Object.assign(this.names, other.names);
    this.rowKeyLength = other.rowKeyLength;
    for (let place = 0; place < other.count; place++) {
      if (keeps(place)) this.append(Object.assign(this.spare, other.cells[place]));
    }
  }

  get(slot: number): Cell | undefined {
    if (slot >= this.places.length) return undefined;
    const place = this.places[slot];
    return place < this.count && this.cells[place].slot === slot ? this.cells[place] : undefined;
  }

  /** `floor`, raised by this row's deletion in `slot`: that of the row itself, or of a multi-cell column. */
  floorUnder(slot: number, floor: Floor): Floor {
    const deletion = this.get(slot);
    if (deletion === undefined || deletion.timestamp <= floor.timestamp) return floor;
    return floor.stamp <= deletion.stamp ? deletion : combineFloors(floor, deletion);
  }

  /** Drops what is shadowed by `floor`, by the row's own deletion or by the drop of a column. Says if anything was. */
  shadow(floor: Floor, layout: Layout): boolean {
    let any = false;
    const rowFloor = this.floorUnder(ROW_DELETION, floor);
    if (rowFloor === NO_FLOOR && layout.droppedAt === undefined) return false;
    for (let place = this.count - 1; place >= 0; place--) {
      const cell = this.cells[place];
      const above = cell.slot === ROW_DELETION ? floor : rowFloor;
      if (cell.timestamp <= above.timestamp) {
        // A backdated deletion has a grace of its own, which outlasts that of the earlier deletion above it.
        if (cell.mortal && cell.stamp > above.stamp) cell.deleted = true;
        else this.remove(place);
        any = true;
      } else if (layout.droppedAt !== undefined && cell.timestamp <= layout.droppedAt[cell.slot]) {
        this.remove(place);
        any = true;
      }
    }
    return any;
  }

  /** Moves the last cell to `place`, so remove while walking backwards. */
  remove(place: number): void {
    const { cells } = this;
    const last = cells[--this.count];
    cells[this.count] = cells[place];
    cells[place] = last;
    this.places[last.slot] = place;
  }

  /** Keeps the cells stamped after `after`, up to and including `upTo`. */
  keepStamped(after: number, upTo: number): void {
    for (let place = this.count - 1; place >= 0; place--) {
      const { stamp } = this.cells[place];
      if (stamp <= after || stamp > upTo) this.remove(place);
    }
  }

  /** Puts the cells in slot order, so that replicas which hold the same encode it alike. */
  sort(): void {
    const { cells, places } = this;
    for (let next = 1; next < this.count; next++) {
      const cell = cells[next];
      let place = next;
      for (; place > 0 && cells[place - 1].slot > cell.slot; place--) {
        cells[place] = cells[place - 1];
        places[cells[place].slot] = place;
      }
      cells[place] = cell;
      places[cell.slot] = place;
    }
  }

  /** The first second in which every cell is dead; with an `origin`, every cell that it supplied. */
  liveUntil(origin?: number): number {
    let until = 0;
    for (let place = 0; place < this.count && until !== FOREVER; place++) {
      const cell = this.cells[place];
      if (origin === undefined || cell.origin === origin || cell.origin === SHARED) {
        until = Math.max(until, cell.liveUntil);
      }
    }
    return until;
  }

  isLive(nowSeconds: number, layout: Layout): boolean {
    for (let place = 0; place < this.count; place++) {
      const cell = this.cells[place];
      if (cell.liveUntil > nowSeconds && !layout.hidden[cell.slot]) return true;
    }
    return false;
  }

  encode(out: Writer): void {
    const entry = beginEntry(out);
    out.slice(this.key);
    endKey(out, entry, this.key.length - this.rowKeyLength);
    writeSize(out, this.names.length);
    out.slice(this.names);
    for (let place = 0; place < this.count; place++) {
      this.cells[place].encode(out, place === 0 ? undefined : this.cells[place - 1]);
    }
    endEntry(out, entry);
  }

  private append(cell: Cell): void {
    if (cell.slot >= this.places.length) {
      const places = new Int32Array(2 * cell.slot);
      places.set(this.places);
      this.places = places;
    }
    this.places[cell.slot] = this.count++;
    if (this.count === this.cells.length) this.cells.push(new Cell());
  }

  private reconcile(cell: Cell, rival: Cell): void {
    const order = compareCells(cell, rival);
    if (order > 0) {
      this.cells[this.places[cell.slot]] = cell;
      this.cells[this.count] = rival;
      inheritGrace(cell, rival);
    } else {
      if (order === 0 && rival.origin !== cell.origin) rival.origin = SHARED;
      if (order === 0) rival.stamp = Math.max(rival.stamp, cell.stamp);
      inheritGrace(rival, cell);
    }
  }
}

/** A winning deletion now does the shadowing of the deletion that it replaces, and must last at least as long. */
function inheritGrace(winner: Cell, loser: Cell): void {
  if (winner.deleted && loser.mortal && loser.stamp > winner.stamp) winner.stamp = loser.stamp;
}
