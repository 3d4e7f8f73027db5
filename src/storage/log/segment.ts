/**
 * One file of the commit log: a header, then groups of changes, each synced before the next is written.
 *
 *     header  "CNTL", format version (4)
 *     group   salt (8), CRC-32 of the rest (4), number (8), length (4), changes
 *
 * So only the last group can be torn. The salt is random, which lets recovery tell a torn tail from damage: after
 * damage, an intact group follows.
 */
import { crc32 } from 'node:zlib';
import { Slice } from '../../base/slice.ts';
import type { File } from '../../env/file-system.ts';
import { checkFormat, damaged } from '../failures.ts';

const MAGIC = 'CNTL';
const VERSION = 1;
export const SALT_BYTES = 8;
export const SEGMENT_HEADER_BYTES = 8;
const CHECKSUM = SALT_BYTES;
const NUMBER = CHECKSUM + 4;
const LENGTH = NUMBER + 8;
export const GROUP_HEADER_BYTES = LENGTH + 4;

export function segmentName(firstGroup: number): string {
  return `CommitLog-${firstGroup}.log`;
}

export function segmentHeader(): Buffer {
  const header = Buffer.alloc(SEGMENT_HEADER_BYTES, MAGIC);
  header.writeUInt32BE(VERSION, MAGIC.length);
  return header;
}

/** Fills in the header that `group` has left room for. */
export function sealGroup(group: Buffer, salt: Buffer, number: number): void {
  group.set(salt);
  group.writeDoubleBE(number, NUMBER);
  group.writeUInt32BE(group.length - GROUP_HEADER_BYTES, LENGTH);
  group.writeUInt32BE(crc32(group.subarray(NUMBER)), CHECKSUM);
}

export class SegmentReader {
  /** Where the intact groups read so far end. */
  position = SEGMENT_HEADER_BYTES;
  private readonly bytes: Buffer;

  constructor(
    file: File,
    private readonly path: string,
    private readonly salt: Buffer,
    public nextGroup: number,
  ) {
    this.bytes = file.read(0, file.size());
    if (this.bytes.length < SEGMENT_HEADER_BYTES || this.bytes.toString('latin1', 0, MAGIC.length) !== MAGIC) {
      throw damaged(path, 'its header is missing');
    }
    checkFormat(path, this.bytes.readUInt32BE(MAGIC.length), VERSION);
  }

  /** The next group's changes, or nothing at the end of the intact groups. */
  next(): Slice | undefined {
    const { bytes, position, salt } = this;
    const group = this.groupAt(position);
    if (group?.readDoubleBE(NUMBER) === this.nextGroup) {
      this.position += group.length;
      this.nextGroup++;
      return Slice.of(group.subarray(GROUP_HEADER_BYTES));
    }
    for (let at = bytes.indexOf(salt, position); at >= 0; at = bytes.indexOf(salt, at + 1)) {
      if (this.groupAt(at)) throw damaged(this.path, `the record at byte ${position} is unreadable`);
    }
    return undefined;
  }

  private groupAt(at: number): Buffer | undefined {
    const rest = this.bytes.subarray(at);
    if (rest.length < GROUP_HEADER_BYTES || !rest.subarray(0, SALT_BYTES).equals(this.salt)) return undefined;
    const group = rest.subarray(0, GROUP_HEADER_BYTES + rest.readUInt32BE(LENGTH));
    return crc32(group.subarray(NUMBER)) === group.readUInt32BE(CHECKSUM) ? group : undefined;
  }
}
