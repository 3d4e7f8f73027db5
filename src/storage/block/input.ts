/** Variable-length integers, and the state of a block while its parts are being found. */
import type { Writer } from '../../base/writer.ts';
import type { Stream } from './stream.ts';

/** More would make a short read decode too much; fewer would spend too much of the disk on headers. */
export const MAX_ENTRIES = 512;

/** Seven bits to a byte, the lowest first. */
export function writeCount(out: Writer, count: number): void {
  for (; count >= 0x80; count = Math.floor(count / 0x80)) out.u8((count % 0x80) | 0x80);
  out.u8(count);
}

/** The sign becomes the lowest bit. Exact below 2^52. */
export function writeSigned(out: Writer, value: number): void {
  writeCount(out, value < 0 ? -2 * value - 1 : 2 * value);
}

const MAX_SPARES = 4;

/** The arrays of evicted blocks, for those that take their place. */
export class SpareWords {
  private readonly arrays: Int32Array[] = [];

  take(count: number): Int32Array {
    const length = SpareWords.lengthFor(count);
    const place = this.arrays.findIndex((words) => words.length === length);
    return place >= 0 ? this.arrays.splice(place, 1)[0] : new Int32Array(Buffer.allocUnsafeSlow(4 * length).buffer);
  }

  give(words: Int32Array): void {
    if (this.arrays.push(words) > MAX_SPARES) this.arrays.shift();
  }

  /** Rounded up by at most a quarter, so that like blocks can share. */
  static lengthFor(count: number): number {
    const unit = 1 << Math.max(29 - Math.clz32(count), 0);
    return Math.ceil(count / unit) * unit;
  }
}

export class BlockInput {
  at = 0;
  /** The streams that a later one may mirror. */
  readonly originals: Stream[] = [];
  /** How many words the streams take once they are all decoded. */
  wordCount = 0;
  private decoded: Int32Array | undefined = undefined;

  constructor(
    readonly view: DataView,
    private readonly spares: SpareWords,
  ) {}

  /** One array for all streams, made when the first is decoded. */
  get words(): Int32Array {
    return (this.decoded ??= this.spares.take(this.wordCount));
  }

  /** Gives up what was decoded. Whoever reads on decodes it again. */
  forget(): void {
    if (this.decoded === undefined) return;
    for (const stream of this.originals) stream.rewind();
    this.spares.give(this.decoded);
    this.decoded = undefined;
  }

  byte(): number {
    return this.view.getUint8(this.at++);
  }

  count(): number {
    let byte = this.byte();
    let count = byte & 0x7f;
    for (let scale = 0x80; byte >= 0x80; scale *= 0x80) count += ((byte = this.byte()) & 0x7f) * scale;
    return count;
  }

  signed(): number {
    const folded = this.count();
    return folded % 2 === 0 ? folded / 2 : -(folded + 1) / 2;
  }

  /** A count that cannot rightly be more than `most`. */
  countUpTo(most: number): number {
    const count = this.count();
    if (count <= most) return count;
    throw new RangeError('A block has a wrong count');
  }

  /** Passes over `length` bytes, and returns where they begin. */
  skip(length: number): number {
    if (!(this.at + length <= this.view.byteLength)) throw new RangeError('A block is cut short');
    return (this.at += length) - length;
  }
}
