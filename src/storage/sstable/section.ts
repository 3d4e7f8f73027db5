/** The unit in which SSTables and masks are stored: CRC-32 of the rest (4), codec (1), bytes. */
import { crc32 } from 'node:zlib';
import { loadLz4, type Lz4 } from '../../base/lz4.ts';
import type { Writer } from '../../base/writer.ts';
import { BlockScratch } from '../block/block.ts';
import { damaged } from '../failures.ts';

/** A section's position and length in its file. */
export type Extent = readonly [position: number, length: number];

const PLAIN = 0;
const LZ4 = 1;
const CODEC = 4;
const HEADER_BYTES = 5;
/** Compression that saves less than an eighth is not worth the time that every read would spend undoing it. */
const WORTHWHILE_RATIO = 7 / 8;

export class SectionCodec {
  readonly scratch = new BlockScratch();
  private lz4: Lz4 | undefined = undefined;

  write(bytes: Buffer, compress: boolean, out: Writer): void {
    const compressed = compress ? (this.lz4 ??= loadLz4()).compressSync(bytes) : bytes;
    const body = compressed.length < WORTHWHILE_RATIO * bytes.length ? compressed : bytes;
    const offset = out.length;
    out.i32(0);
    out.u8(body === bytes ? PLAIN : LZ4);
    out.raw(body);
    out.patchI32(offset, crc32(out.bytes.subarray(out.placeOf(offset + CODEC), out.placeOf(out.length))));
  }

  read(section: Buffer, path: string, position: number): Buffer {
    if (section.length < HEADER_BYTES || crc32(section.subarray(CODEC)) !== section.readUInt32BE(0)) {
      throw damaged(path, `the checksum of the block at byte ${position} is wrong`);
    }
    const body = section.subarray(HEADER_BYTES);
    return section[CODEC] === PLAIN ? body : (this.lz4 ??= loadLz4()).uncompressSync(body);
  }
}
