/** A memtable's memory: a few large buffers that only grow, so the garbage collector has next to nothing to trace. */
import { viewOf } from '../../base/slice.ts';
import { OFFSET_BITS } from './node.ts';

const FIRST_CHUNK_BYTES = 4096;
const MAX_CHUNK_BYTES = 2 ** OFFSET_BITS;

export class Arena {
  readonly chunks: DataView[] = [];
  sizeBytes = 0;
  private readonly buffers: Uint8Array[] = [];
  /** Of the last chunk. */
  private capacity = 0;
  private used = 0;

  /** Returns the address of `count` fresh bytes. */
  allocate(count: number): number {
    if (this.used + count > this.capacity) {
      const usual = Math.min(Math.max(FIRST_CHUNK_BYTES, this.sizeBytes >>> 2), MAX_CHUNK_BYTES);
      const bytes = new Uint8Array((this.capacity = Math.max(usual, count)));
      this.buffers.push(bytes);
      this.chunks.push(viewOf(bytes));
      this.sizeBytes += bytes.length;
      this.used = 0;
    }
    const address = ((this.chunks.length - 1) << OFFSET_BITS) | this.used;
    this.used += count;
    return address;
  }

  /** Moves bytes within the chunk of `address`, from and to offsets in it. */
  shift(address: number, target: number, start: number, end: number): void {
    this.buffers[address >>> OFFSET_BITS].copyWithin(target, start, end);
  }
}
