/**
 * The unread part of a byte stream, in one piece. A chunk is read where it lies unless it continues a message, and
 * bytes never change once they are in, so a request may keep views of them while it runs.
 */
import { NO_BYTES, viewOf } from './slice.ts';

const EMPTY: Buffer = Buffer.alloc(0);

export class InputBuffer {
  bytes = EMPTY;
  view = NO_BYTES;
  start = 0;
  private end = 0;
  /** Bytes that were skipped before they arrived. */
  private owed = 0;

  get length(): number {
    return this.end - this.start;
  }

  /** Nothing is unread, and nothing is still to be skipped. */
  get isClear(): boolean {
    return this.length === 0 && this.owed === 0;
  }

  push(chunk: Buffer): void {
    const { length, owed } = this;
    if (length === 0) {
      this.hold(chunk, chunk.length);
      this.skip(owed);
      return;
    }
    if (this.end + chunk.length > this.bytes.length) {
      // Doubling keeps the assembly of a large message linear.
      const grown = Buffer.allocUnsafe(2 * length + chunk.length);
      this.hold(grown, this.bytes.copy(grown, 0, this.start, this.end));
    }
    this.end += chunk.copy(this.bytes, this.end);
  }

  /** Drops the next `count` bytes, whether or not all have arrived. */
  skip(count: number): void {
    const { length } = this;
    this.owed = Math.max(count - length, 0);
    if (count < length) {
      this.start += count;
    } else {
      this.bytes = EMPTY;
      this.view = NO_BYTES;
      this.start = this.end = 0;
    }
  }

  /** Removes all that has arrived. */
  takeAll(): Buffer {
    const rest = this.bytes.subarray(this.start, this.end);
    this.skip(rest.length);
    return rest;
  }

  private hold(bytes: Buffer, end: number): void {
    this.bytes = bytes;
    this.view = viewOf(bytes);
    this.start = 0;
    this.end = end;
  }
}
