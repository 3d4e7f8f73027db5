/** A memtable's memory: a few large buffers that only grow, so the garbage collector has next to nothing to trace. */
import { viewOf } from '../../base/slice.ts';
import { OFFSET_BITS } from './node.ts';

const FIRST_CHUNK_BYTES = 4096;
const MAX_CHUNK_BYTES = 2 ** OFFSET_BITS;

export class Arena {
  readonly chunks: DataView[] = [];
  /** The last chunk, as bytes. */
  bytes = new Uint8Array(0);
  sizeBytes = 0;
  private used = 0;

  /** Returns the place of `count` fresh bytes in the last chunk. */
  allocate(count: number): number {
    if (this.used + count > this.bytes.length) {
      const usual = Math.min(Math.max(FIRST_CHUNK_BYTES, this.sizeBytes >>> 2), MAX_CHUNK_BYTES);
      this.bytes = new Uint8Array(Math.max(usual, count));
      this.chunks.push(viewOf(this.bytes));
      this.sizeBytes += this.bytes.length;
      this.used = 0;
    }
    const at = this.used;
    this.used += count;
    return at;
  }

  get view(): DataView {
    return this.chunks[this.chunks.length - 1];
  }

  /** The address of a place in the last chunk. */
  addressOf(at: number): number {
    return ((this.chunks.length - 1) << OFFSET_BITS) | at;
  }
}
