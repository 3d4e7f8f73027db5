/** Reads the protocol's notations in place. No read passes the end of the body: each throws a `ProtocolError` first. */
import { isUtf8 } from 'node:buffer';
import { bufferOn } from '../base/buffers.ts';
import { type Consistency, CONSISTENCY_LEVELS } from '../base/consistency.ts';
import { ProtocolError } from '../base/errors.ts';
import { getInt64, type Int64 } from '../base/int64.ts';
import { Slice } from '../base/slice.ts';

export class BodyReader {
  constructor(
    private readonly buffer: Buffer,
    private readonly view: DataView,
    private at: number,
    private readonly end: number,
  ) {}

  get remaining(): number {
    return this.end - this.at;
  }

  u8(): number {
    return this.view.getUint8(this.advance(1));
  }

  u16(): number {
    return this.view.getUint16(this.advance(2));
  }

  i32(): number {
    return this.view.getInt32(this.advance(4));
  }

  i64(): Int64 {
    return getInt64(this.view, this.advance(8));
  }

  raw(length: number): Buffer {
    const start = this.advance(length);
    return bufferOn(this.view.buffer, this.view.byteOffset + start, length);
  }

  slice(length: number): Slice {
    const start = this.advance(length);
    return new Slice(this.view, start, this.at);
  }

  bytes(): Buffer | undefined {
    const length = this.i32();
    return length < 0 ? undefined : this.raw(length);
  }

  shortBytes(): Buffer {
    return this.raw(this.u16());
  }

  string(): string {
    return this.text(this.u16());
  }

  longString(): string {
    return this.text(this.i32());
  }

  consistency(): Consistency {
    const code = this.u16();
    if (code >= CONSISTENCY_LEVELS.length) throw new ProtocolError(`Unknown code ${code} for a consistency level`);
    return CONSISTENCY_LEVELS[code];
  }

  /** A `[short]` count, then that many items. */
  list<T>(item: () => T): T[] {
    const items: T[] = [];
    for (let count = this.u16(); count > 0; count--) items.push(item());
    return items;
  }

  private text(length: number): string {
    const start = this.advance(length);
    const text = this.buffer.toString('utf8', start, this.at);
    if (text.includes('\ufffd') && !isUtf8(this.buffer.subarray(start, this.at))) {
      throw new ProtocolError('Cannot decode string as UTF8');
    }
    return text;
  }

  private advance(length: number): number {
    const { at } = this;
    if (length < 0 || length > this.end - at) {
      throw new ProtocolError(
        `Cannot read value of length ${length}, only ${this.remaining} bytes remaining in the message`,
      );
    }
    this.at = at + length;
    return at;
  }
}
