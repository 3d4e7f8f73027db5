/**
 * Changes, as the commit log keeps them and nodes send them. Each is a kind (1), a table number (4) and an entry,
 * which for a range deletion is a fragment.
 */
import type { Slice } from '../base/slice.ts';
import { Writer } from '../base/writer.ts';
import type { Floor } from './cell.ts';
import { Entry } from './entry.ts';
import { Fragment, writeFragment } from './fragment.ts';
import type { Span } from './keys.ts';
import { MergedEntry } from './merged-entry.ts';

export const POINT_CHANGE = 0;
export const RANGE_CHANGE = 1;
const HEADER_BYTES = 5;

/** Walks encoded changes. */
export class Changes {
  readonly entry = new Entry();
  private at = 0;
  private following: number;

  constructor(private readonly bytes: Slice) {
    this.following = bytes.start;
  }

  next(): boolean {
    this.at = this.following;
    if (this.at >= this.bytes.end) return false;
    const entry = this.entry.load(this.bytes.view, this.at + HEADER_BYTES);
    this.following = entry.entryEnd;
    entry.checkRowKey();
    if (this.following <= entry.end || this.following > this.bytes.end)
      throw new RangeError('A change has a wrong size');
    return true;
  }

  get deletesSpan(): boolean {
    return this.bytes.view.getUint8(this.at) === RANGE_CHANGE;
  }

  get tableNumber(): number {
    return this.bytes.view.getInt32(this.at + 1);
  }

  set tableNumber(number: number) {
    this.bytes.view.setInt32(this.at + 1, number);
  }

  /** The whole of the current change. */
  get change(): Slice {
    return this.bytes.prefix().moveTo(this.bytes.view, this.at, this.following);
  }
}

/** Encodes changes from what replicas hold. */
export class ChangeWriter extends Writer {
  addEntry(tableNumber: number, entry: MergedEntry): void {
    if (entry.count === 0) return;
    this.u8(POINT_CHANGE);
    this.i32(tableNumber);
    entry.sort();
    entry.encode(this);
  }

  addFragment(tableNumber: number, fragment: Span & Floor): void {
    this.u8(RANGE_CHANGE);
    this.i32(tableNumber);
    writeFragment(this, fragment, fragment);
  }
}

/** Looks inside changes. Long-lived, and reused. */
export class ChangeReader {
  private readonly merged = new MergedEntry();
  private readonly out = new ChangeWriter();

  /** Whether the current change deletes anything, now or by a TTL. */
  isMortal(changes: Changes): boolean {
    if (changes.deletesSpan) return true;
    const { cells, count } = this.cellsOf(changes);
    for (let place = 0; place < count; place++) if (cells[place].mortal) return true;
    return false;
  }

  hasMortal(bytes: Slice): boolean {
    for (const changes = new Changes(bytes); changes.next();) if (this.isMortal(changes)) return true;
    return false;
  }

  /** The cells and fragments that are stamped after `stamp`. */
  stampedAfter(bytes: Slice, stamp: number): Slice {
    const { out } = this;
    for (const changes = new Changes(bytes); changes.next();) {
      if (changes.deletesSpan) {
        if (new Fragment(changes.entry).stamp > stamp) out.slice(changes.change);
      } else {
        this.cellsOf(changes).keepStamped(stamp, Infinity);
        out.addEntry(changes.tableNumber, this.merged);
      }
    }
    return out.cut();
  }

  private cellsOf({ entry }: Changes): MergedEntry {
    this.merged.reset();
    this.merged.absorb(entry, 0, false);
    return this.merged;
  }
}

export function joinChanges(parts: readonly Slice[]): Slice {
  if (parts.length === 1) return parts[0];
  const out = new Writer();
  for (const part of parts) out.slice(part);
  return out.cut();
}
