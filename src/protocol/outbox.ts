/** A connection's responses, encoded back to back and kept until they can leave together. */
import { Writer } from '../base/writer.ts';
import { type BodyCodec, MIN_COMPRESSED_BYTES } from './compression.ts';
import { Flag, HEADER_BYTES, RESPONSE_BIT } from './envelope.ts';
import { MAX_PAYLOAD_BYTES, type Segments } from './segments.ts';

/** Envelopes are set aside at this size, so that a new slab has little to copy. */
const CHUNK_BYTES = 32 * 1024;

export class Outbox {
  /** Before a client has named a version that we speak, it is answered in the latest. */
  version = 5;
  private codec: BodyCodec | undefined = undefined;
  private segments: Segments | undefined = undefined;
  private out = new Writer();
  private chunks: Buffer[] = [];
  private chunkBytes = 0;
  /** The length of `out` without the envelope that is being written. */
  private finished = 0;
  private bodyStart = 0;

  /** `filled` is called after each response. */
  constructor(private readonly filled: () => void) {}

  get sizeBytes(): number {
    return this.chunkBytes + this.finished;
  }

  /** Applies to every later response. */
  reframe(codec: BodyCodec | undefined, segments: Segments | undefined): void {
    this.seal();
    this.codec = codec;
    this.segments = segments;
  }

  /** Starts an envelope, in place of any that was not ended, and returns the writer for its body. */
  begin(stream: number, opcode: number, flags = 0): Writer {
    const { out, version } = this;
    out.truncate(this.finished);
    out.u16(((version | RESPONSE_BIT) << 8) | flags);
    // Versions 1 and 2, which are only ever refused, have one byte for the stream.
    if (version < 3) out.u8(stream);
    else out.u16(stream);
    out.u8(opcode);
    out.reserve(4);
    this.bodyStart = out.length;
    return out;
  }

  end(): void {
    const { out, bodyStart } = this;
    if (this.codec && out.length - bodyStart >= MIN_COMPRESSED_BYTES) this.compressBody(this.codec);
    out.patchI32(bodyStart - 4, out.length - bodyStart);
    if (out.length >= CHUNK_BYTES) this.seal();
    else this.finished = out.length;
    this.filled();
  }

  take(): Buffer[] {
    this.seal();
    const { chunks } = this;
    this.chunks = [];
    this.chunkBytes = 0;
    return chunks;
  }

  private compressBody(codec: BodyCodec): void {
    const { out, bodyStart } = this;
    const compressed = codec.compress(out.bytes.subarray(out.placeOf(bodyStart), out.placeOf(out.length)));
    out.bytes[out.placeOf(bodyStart - HEADER_BYTES + 1)] |= Flag.COMPRESSED;
    out.truncate(bodyStart);
    out.raw(compressed);
  }

  private seal(): void {
    const envelopes = this.out.cutBuffer();
    if (envelopes.length > MAX_PAYLOAD_BYTES) {
      // The last envelope may need several segments, and may then share none.
      this.setAside(envelopes.subarray(0, this.finished));
      this.setAside(envelopes.subarray(this.finished));
      // An idle connection must not keep a slab of this size.
      this.out = new Writer();
    } else {
      this.setAside(envelopes);
    }
    this.finished = 0;
  }

  private setAside(envelopes: Buffer): void {
    if (envelopes.length === 0) return;
    this.chunks.push(this.segments ? this.segments.wrap(envelopes) : envelopes);
    this.chunkBytes += envelopes.length;
  }
}
