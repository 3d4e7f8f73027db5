/**
 * An entry: a row or a collection element, in the one form that the network, the log and memtables share.
 *
 *     size (4), key length (4), row key length (4), key, size of the names (1 or 5), names, cells
 *
 * The names are the clustering values and, in an element, its path, each with its size. They repeat the key because
 * the ordered form cannot give every value back: the decimals 1.0 and 1.00 share one.
 */
import { Slice } from '../base/slice.ts';
import type { Writer } from '../base/writer.ts';
import { PARTITION_HEADER_BYTES } from './keys.ts';

export const ENTRY_HEADER_BYTES = 12;

/** The key is the slice itself. */
export class Entry extends Slice {
  /** Points at the entry that begins at `at`. */
  load(view: DataView, at: number): this {
    const start = at + ENTRY_HEADER_BYTES;
    return this.moveTo(view, start, start + view.getInt32(at + 4));
  }

  /** Makes an entry with no names or cells of this slice, which is room for a header and then a key. */
  frame(rowKeyLength: number): this {
    this.view.setInt32(this.start, this.length);
    this.view.setInt32(this.start + 4, this.length - ENTRY_HEADER_BYTES);
    this.view.setInt32(this.start + 8, rowKeyLength);
    this.start += ENTRY_HEADER_BYTES;
    this.checkRowKey();
    return this;
  }

  /** A scan could never get past such an entry. */
  checkRowKey(): void {
    const { rowKeyLength } = this;
    if (rowKeyLength <= PARTITION_HEADER_BYTES || rowKeyLength > this.length)
      throw new RangeError('A key has a wrong size');
  }

  get entryStart(): number {
    return this.start - ENTRY_HEADER_BYTES;
  }

  get entryEnd(): number {
    return this.entryStart + this.view.getInt32(this.entryStart);
  }

  /** Less than the key's length in an element. */
  get rowKeyLength(): number {
    return this.view.getInt32(this.start - 4);
  }
}

/** Starts an entry; the key follows. Returns what `endKey` and `endEntry` need. */
export function beginEntry(out: Writer): number {
  const offset = out.length;
  out.reserve(ENTRY_HEADER_BYTES);
  return offset;
}

/** Ends the key, whose last `elementBytes` go beyond the row's key. */
export function endKey(out: Writer, entry: number, elementBytes = 0): void {
  const length = out.length - entry - ENTRY_HEADER_BYTES;
  out.patchI32(entry + 4, length);
  out.patchI32(entry + 8, length - elementBytes);
}

export function endEntry(out: Writer, entry: number): void {
  out.patchI32(entry, out.length - entry);
}
