/**
 * The writers in which results are built. Reads that pause interleave, so each takes one for itself, and what the large
 * ones hold together is bounded.
 */
import { OverloadedError } from '../../base/errors.ts';
import { Writer } from '../../base/writer.ts';
import { checkResultBytes } from './result-size.ts';

const SLAB_BYTES = 256 * 1024;
const MAX_IDLE_WRITERS = 8;
const MAX_CLAIMED_BYTES = 128 * 2 ** 20;

export class ResultWriter extends Writer {
  /** What it may hold beyond its first slab. */
  claimedBytes = 0;

  constructor(private readonly pool: WriterPool) {
    super(SLAB_BYTES);
  }

  checkSize(): void {
    if (this.length > SLAB_BYTES + this.claimedBytes) this.pool.extend(this);
  }
}

export class WriterPool {
  private readonly idle: ResultWriter[] = [];
  private claimedBytes = 0;

  take(): ResultWriter {
    return this.idle.pop() ?? new ResultWriter(this);
  }

  extend(writer: ResultWriter): void {
    checkResultBytes(writer.length);
    this.release(writer);
    const wanted = writer.length - (writer.length % SLAB_BYTES || SLAB_BYTES);
    if (this.claimedBytes + wanted > MAX_CLAIMED_BYTES) {
      throw new OverloadedError('Too many large results are being built at once: try again, or with smaller pages');
    }
    this.claimedBytes += writer.claimedBytes = wanted;
  }

  /** Ends a writer's claim, whether or not its read succeeded. */
  release(writer: ResultWriter): void {
    this.claimedBytes -= writer.claimedBytes;
    writer.claimedBytes = 0;
  }

  /** Takes back a writer whose last string is cut, unless a large result has left it an outsize slab. */
  give(writer: ResultWriter): void {
    this.release(writer);
    if (this.idle.length < MAX_IDLE_WRITERS && writer.bytes.length <= SLAB_BYTES) this.idle.push(writer);
  }
}
