/**
 * A window on bytes that somebody else owns. Keys and cell values travel as slices, because moving a window
 * allocates nothing while `Buffer.subarray` does.
 */
import { bufferOn } from './buffers.ts';

export const NO_BYTES = new DataView<ArrayBufferLike>(new ArrayBuffer(0));

export function viewOf(bytes: Uint8Array): DataView {
  return new DataView(bytes.buffer, bytes.byteOffset, bytes.byteLength);
}

export class Slice {
  constructor(
    public view: DataView = NO_BYTES,
    public start = 0,
    public end = 0,
  ) {}

  static of(bytes: Uint8Array): Slice {
    return new Slice(viewOf(bytes), 0, bytes.length);
  }

  get length(): number {
    return this.end - this.start;
  }

  moveTo(view: DataView, start: number, end: number): this {
    // Storing a pointer costs a call into the garbage collector, and it is mostly the same one.
    if (this.view !== view) this.view = view;
    this.start = start;
    this.end = end;
    return this;
  }

  /** The same memory as a `Buffer`. */
  toBuffer(): Buffer {
    return bufferOn(this.view.buffer, this.view.byteOffset + this.start, this.length);
  }

  /** A window on the first `length` bytes, which stays put when this one moves. */
  prefix(length = this.length): Slice {
    return new Slice(this.view, this.start, this.start + length);
  }

  /** A slice with its own memory, which does not keep a large buffer alive. */
  copy(): Slice {
    return Slice.of(Buffer.from(this.toBuffer()));
  }

  startsWith(prefix: Slice): boolean {
    return (
      this.length >= prefix.length && compareBytes(this.view, this.start, this.start + prefix.length, prefix) === 0
    );
  }
}

/** The offset of the first of `length` bytes in which two places differ, or `length`. */
export function firstDifference(a: DataView, aStart: number, b: DataView, bStart: number, length: number): number {
  let i = 0;
  while (i + 4 <= length && a.getInt32(aStart + i, true) === b.getInt32(bStart + i, true)) i += 4;
  while (i < length && a.getUint8(aStart + i) === b.getUint8(bStart + i)) i++;
  return i;
}

/** Orders `view[start, end)` against `other` as unsigned bytes. */
export function compareBytes(view: DataView, start: number, end: number, other: Slice): number {
  const excess = end - start - (other.end - other.start);
  const shared = excess > 0 ? end - start - excess : end - start;
  const i = firstDifference(view, start, other.view, other.start, shared);
  return i === shared ? excess : view.getUint8(start + i) - other.view.getUint8(other.start + i);
}

export function compareSlices(a: Slice, b: Slice): number {
  return a === b ? 0 : compareBytes(a.view, a.start, a.end, b);
}

/** Above this many bytes, the views that a native copy needs cost less than a loop. */
const NATIVE_COPY_BYTES = 192;

/** The two places must not overlap. */
export function copyBytes(from: DataView, start: number, end: number, to: DataView, at: number): void {
  const length = end - start;
  if (length > NATIVE_COPY_BYTES) {
    new Uint8Array(to.buffer, to.byteOffset + at, length).set(
      new Uint8Array(from.buffer, from.byteOffset + start, length),
    );
    return;
  }
  if (length < 4) {
    for (let i = 0; i < length; i++) to.setUint8(at + i, from.getUint8(start + i));
    return;
  }
  // The last word may overlap the one before it.
  for (let i = 0; i < length - 4; i += 4) to.setInt32(at + i, from.getInt32(start + i, true), true);
  to.setInt32(at + length - 4, from.getInt32(end - 4, true), true);
}
