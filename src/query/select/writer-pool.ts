/** The writers in which results are built. Reads that pause interleave, so each takes one for itself. */
import { Writer } from '../../base/writer.ts';

const SLAB_BYTES = 256 * 1024;
const MAX_IDLE_WRITERS = 8;

export class WriterPool {
  private readonly idle: Writer[] = [];

  take(): Writer {
    return this.idle.pop() ?? new Writer(SLAB_BYTES);
  }

  /** Takes back a writer whose last string is cut, unless a large result has left it an outsize slab. */
  give(writer: Writer): void {
    if (this.idle.length < MAX_IDLE_WRITERS && writer.bytes.length <= SLAB_BYTES) this.idle.push(writer);
  }
}
