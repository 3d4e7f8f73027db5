/**
 * Builds big-endian byte strings one after another in shared slabs. `cut` ends a string, whose bytes then never
 * change, so a long-lived writer allocates once per slab rather than once per string.
 */
import { bufferOn } from './buffers.ts';
import { type Int64, setInt64 } from './int64.ts';
import { copyBytes, NO_BYTES, Slice, viewOf } from './slice.ts';

const FIRST_SLAB_BYTES = 256;
/** Up to this size, a loop costs less than the call into native code. */
const SHORT_BYTES = 12;
const EMPTY: Buffer = Buffer.alloc(0);

export class Writer {
  /** The current slab. Any write may replace it: read `bytes` and `view` after `reserve`, not before. */
  bytes = EMPTY;
  view = NO_BYTES;
  private capacity = 0;
  private start = 0;
  private end = 0;

  /** Slabs start small and double up to `slabBytes`. */
  constructor(private readonly slabBytes = 64 * 1024) {}

  /** The size of the unfinished string. */
  get length(): number {
    return this.end - this.start;
  }

  /** Appends `count` bytes for the caller to fill, and returns their place in `bytes` and `view`. */
  reserve(count: number): number {
    if (this.end + count > this.capacity) this.grow(count);
    const at = this.end;
    this.end = at + count;
    return at;
  }

  /** The place in `bytes` and `view` of the unfinished string's byte number `offset`. */
  placeOf(offset: number): number {
    return this.start + offset;
  }

  u8(value: number): void {
    const at = this.reserve(1);
    this.view.setUint8(at, value);
  }

  u16(value: number): void {
    const at = this.reserve(2);
    this.view.setUint16(at, value);
  }

  /** Takes signed and unsigned values alike. */
  i32(value: number): void {
    const at = this.reserve(4);
    this.view.setInt32(at, value);
  }

  i64(value: Int64): void {
    const at = this.reserve(8);
    setInt64(this.view, at, value);
  }

  f64(value: number): void {
    const at = this.reserve(8);
    this.view.setFloat64(at, value);
  }

  raw(bytes: Uint8Array): void {
    const at = this.reserve(bytes.length);
    const to = this.bytes;
    if (bytes.length > SHORT_BYTES) to.set(bytes, at);
    else for (let i = 0; i < bytes.length; i++) to[at + i] = bytes[i];
  }

  slice(slice: Slice): void {
    const at = this.reserve(slice.end - slice.start);
    copyBytes(slice.view, slice.start, slice.end, this.view, at);
  }

  /** Appends bytes after their length (4). */
  part(view: DataView, start: number, end: number): void {
    const at = this.reserve(4 + end - start);
    this.view.setInt32(at, end - start);
    copyBytes(view, start, end, this.view, at + 4);
  }

  /** Overwrites four bytes at `offset`, an earlier value of `length`. */
  patchI32(offset: number, value: number): void {
    this.view.setInt32(this.start + offset, value);
  }

  /** Takes back all but the first `length` bytes of the unfinished string. */
  truncate(length = 0): void {
    this.end = this.start + length;
  }

  /** Points `slice` at the unfinished string. */
  peek(slice = new Slice()): Slice {
    return slice.moveTo(this.view, this.start, this.end);
  }

  cut(): Slice {
    const slice = this.peek();
    this.start = this.end;
    return slice;
  }

  /** Adds `count` bytes for the caller to fill, ends the string, and points `slice` at it. */
  take(count: number, slice: Slice): void {
    this.reserve(count);
    this.peek(slice);
    this.start = this.end;
  }

  cutBuffer(): Buffer {
    const bytes = bufferOn(this.bytes.buffer, this.bytes.byteOffset + this.start, this.length);
    this.start = this.end;
    return bytes;
  }

  private grow(count: number): void {
    const { length } = this;
    const slab = Math.min(Math.max(2 * this.capacity, FIRST_SLAB_BYTES), this.slabBytes);
    const bytes = Buffer.allocUnsafe(Math.max(slab, 2 * length + count));
    this.bytes.copy(bytes, 0, this.start, this.end);
    this.bytes = bytes;
    this.view = viewOf(bytes);
    this.capacity = bytes.length;
    this.start = 0;
    this.end = length;
  }
}
