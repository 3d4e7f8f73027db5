/**
 * The checksummed segments in which version 5 carries envelopes once a connection has started. A self-contained
 * segment holds whole envelopes; any other holds a piece of one that is too large for that.
 *
 * All is little-endian: 17 bits of payload length, with compression 17 bits of decompressed length (0 if the payload
 * is not compressed), the self-contained bit, padding to a byte, a CRC24 of those, the payload, and its CRC32.
 */
import { crc32 } from 'node:zlib';
import { ProtocolError } from '../base/errors.ts';
import { Writer } from '../base/writer.ts';
import { type Lz4, MIN_COMPRESSED_BYTES } from './compression.ts';
import { InputBuffer } from '../base/input-buffer.ts';

const LENGTH_FIELD = 2 ** 17;
export const MAX_PAYLOAD_BYTES = LENGTH_FIELD - 1;

const CRC24_BYTES = 3;
const CRC32_BYTES = 4;
const CRC32_SEED = crc32(Buffer.of(0xfa, 0x2d, 0x55, 0xca));

export interface Segment {
  readonly payload: Buffer;
  readonly selfContained: boolean;
}

export class Segments {
  readonly input = new InputBuffer();
  private readonly out = new Writer();
  private readonly fieldBytes: number;
  private readonly selfContainedBit: number;

  constructor(private readonly lz4: Lz4 | undefined) {
    this.fieldBytes = lz4 ? 5 : 3;
    this.selfContainedBit = lz4 ? LENGTH_FIELD ** 2 : LENGTH_FIELD;
  }

  /** Takes the next segment from `input`, if all of it is there. After an error the stream is lost. */
  read(): Segment | undefined {
    const { input, fieldBytes, lz4 } = this;
    const { bytes, start } = input;
    const headerBytes = fieldBytes + CRC24_BYTES;
    if (input.length < headerBytes) return undefined;
    verify('header', bytes.readUIntLE(start + fieldBytes, CRC24_BYTES), crc24(bytes, start, fieldBytes));
    const fields = bytes.readUIntLE(start, fieldBytes);
    const trailer = headerBytes + (fields % LENGTH_FIELD);
    if (input.length < trailer + CRC32_BYTES) return undefined;

    const sent = bytes.subarray(start + headerBytes, start + trailer);
    verify('body', bytes.readUInt32LE(start + trailer), checksum(sent));
    input.skip(trailer + CRC32_BYTES);
    const statedBytes = Math.floor(fields / LENGTH_FIELD) % LENGTH_FIELD;
    return {
      payload: lz4 && statedBytes > 0 ? lz4.decompressBlock(sent, statedBytes) : sent,
      selfContained: Math.floor(fields / this.selfContainedBit) % 2 === 1,
    };
  }

  /** Wraps whole envelopes that fit in one segment, or a single envelope of any size. */
  wrap(envelopes: Buffer): Buffer {
    const selfContained = envelopes.length <= MAX_PAYLOAD_BYTES;
    // An idle connection must not keep a slab the size of its largest answer.
    const out = selfContained ? this.out : new Writer();
    for (let at = 0; at < envelopes.length; at += MAX_PAYLOAD_BYTES) {
      this.write(envelopes.subarray(at, at + MAX_PAYLOAD_BYTES), selfContained, out);
    }
    return out.cutBuffer();
  }

  private write(payload: Buffer, selfContained: boolean, out: Writer): void {
    const { fieldBytes } = this;
    const block = payload.length >= MIN_COMPRESSED_BYTES ? this.lz4?.compressBlock(payload) : undefined;
    const sent = block && block.length < payload.length ? block : payload;
    const lengths = sent.length + (sent === payload ? 0 : payload.length * LENGTH_FIELD);

    const start = out.reserve(fieldBytes + CRC24_BYTES + sent.length + CRC32_BYTES);
    const { bytes } = out;
    let at = bytes.writeUIntLE(lengths + (selfContained ? this.selfContainedBit : 0), start, fieldBytes);
    at = bytes.writeUIntLE(crc24(bytes, start, fieldBytes), at, CRC24_BYTES);
    at += sent.copy(bytes, at);
    bytes.writeUInt32LE(checksum(sent), at);
  }
}

function checksum(payload: Buffer): number {
  // Given no bytes, zlib may answer with its initial value rather than the seed.
  return payload.length === 0 ? CRC32_SEED : crc32(payload, CRC32_SEED);
}

function crc24(bytes: Buffer, start: number, length: number): number {
  let crc = 0x875060;
  for (let at = start; at < start + length; at++) {
    crc ^= bytes[at] << 16;
    for (let bit = 0; bit < 8; bit++) crc = (crc << 1) ^ (crc & 0x800000 ? 0x1974f0b : 0);
  }
  return crc;
}

function verify(part: string, read: number, computed: number): void {
  if (read !== computed) {
    throw new ProtocolError(`Unrecoverable CRC mismatch detected in frame ${part}. Read ${read}, Computed ${computed}`);
  }
}
