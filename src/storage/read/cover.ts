/** Finds the range deletion that covers a key, across sources, and remembers how far the answer holds. */
import { compareSlices, type Slice } from '../../base/slice.ts';
import { type Floor, NO_FLOOR } from '../../rows/cell.ts';
import { combineFloors, Fragment } from '../../rows/fragment.ts';
import { contains, EVERYTHING, greater, lesser, type Span } from '../../rows/keys.ts';
import { type Cursor, UNMASKED } from '../run/cursor.ts';

export class Cover implements Span {
  /** The keys that share the last answer. */
  from = EVERYTHING.to;
  to = EVERYTHING.to;
  /** Cursors on the sources' fragments; the first `count` are in use. */
  private readonly cursors: Cursor[] = [];
  private count = 0;
  private floor = NO_FLOOR;

  get isEmpty(): boolean {
    return this.count === 0;
  }

  clear(): void {
    this.count = 0;
    this.from = this.to = EVERYTHING.to;
  }

  add(fragments: Cursor): void {
    fragments.reset();
    this.cursors[this.count++] = fragments;
  }

  floorAt(key: Slice): Floor {
    if (this.isEmpty) return NO_FLOOR;
    if (contains(this, key)) return this.floor;
    this.floor = NO_FLOOR;
    this.from = EVERYTHING.from;
    this.to = EVERYTHING.to;
    for (let i = 0; i < this.count; i++) {
      const fragment = firstEndingAfter(this.cursors[i], key);
      if (fragment !== undefined && compareSlices(fragment.from, key) <= 0) {
        this.floor = combineFloors(this.floor, fragment);
        this.from = greater(this.from, fragment.from);
        this.to = lesser(this.to, fragment.to);
      } else if (fragment !== undefined) {
        this.to = lesser(this.to, fragment.from);
      }
      // Going back, the source's previous fragment is where its answer changes.
      const cursor = this.cursors[i];
      if (cursor.seek(this.from, fragment?.to ?? EVERYTHING.to, true, UNMASKED)) this.from = cursor.entry.prefix();
    }
    // A walk from one deletion to the next would never end.
    if (compareSlices(this.to, key) <= 0) throw new RangeError('Range deletions are out of order');
    return this.floor;
  }
}

function firstEndingAfter(cursor: Cursor, key: Slice): Fragment | undefined {
  if (cursor.seek(key, EVERYTHING.to, false, UNMASKED) && compareSlices(cursor.entry, key) === 0) cursor.next();
  return cursor.valid ? new Fragment(cursor.entry) : undefined;
}
