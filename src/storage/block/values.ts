/**
 * Reads a known number of byte strings. No encoding knows a CQL type: each gives back exactly the bytes that it was
 * given, and the writer takes whichever fits. The first byte says which:
 *
 *     plain       a stream of where each ends, their length, the bytes
 *     fixed       the width, the bytes
 *     words       the width, and a stream for each four bytes of it, counted from the end
 *     decimal     floats that are whole numbers once scaled: the width, the power of ten, a base, a stream of offsets
 *                 from it, and a column of the exceptions, such as NaN and -0, by a stream that marks them
 *     dictionary  how many distinct values, those values, and a stream of their numbers
 */
import { copyBytes, type Slice } from '../../base/slice.ts';
import type { Writer } from '../../base/writer.ts';
import type { BlockInput } from './input.ts';
import { type Spread, Stream } from './stream.ts';

export const Encoding = { PLAIN: 0, FIXED: 1, WORDS: 2, DECIMAL: 3, DICTIONARY: 4 } as const;

export const POWERS_OF_TEN = Array.from({ length: 16 }, (_, exponent) => Number(`1e${exponent}`));

export const ONE: Spread = { count: 1, step: 1, stride: 0 };

export abstract class Values {
  /** The size of every value, if they all have one. */
  abstract readonly width: number | undefined;

  sizeOf(_index: number): number {
    return this.width!;
  }

  abstract copy(index: number, to: DataView, at: number, spread: Spread): void;

  /** Points `slice` at a value, which is put in `scratch` if it does not lie in the block as it is. */
  locate<S extends Slice>(index: number, slice: S, scratch: Writer): S {
    scratch.truncate();
    scratch.take(this.sizeOf(index), slice);
    this.copy(index, slice.view, slice.start, ONE);
    return slice;
  }
}

export function readValues(input: BlockInput, count: number): Values {
  const encoding = input.byte();
  if (encoding === Encoding.WORDS) return new Words(input, count);
  if (encoding === Encoding.DECIMAL) return new Decimals(input, count);
  if (encoding === Encoding.DICTIONARY) return new Dictionary(input, count);
  return new Plain(input, count, encoding);
}

/** Values for some of a block's rows: those whose mark is at least `least`. How many there are comes first. */
export class Column {
  readonly values: Values;
  /** Whether every row has a value, whose index is then the row's. */
  readonly isFull: boolean;
  private indexes: readonly number[] | undefined = undefined;

  constructor(
    input: BlockInput,
    private readonly rows: number,
    readonly marks: Stream,
    private readonly least: number,
  ) {
    const count = input.countUpTo(rows);
    this.values = readValues(input, count);
    this.isFull = count === rows;
  }

  has(row: number): boolean {
    return this.isFull || this.marks.at(row) >= this.least;
  }

  indexOf(row: number): number {
    return this.isFull ? row : (this.indexes ??= this.countUp())[row];
  }

  private countUp(): number[] {
    // oxlint-disable-next-line unicorn/no-new-array -- Pushing would copy it several times.
    const indexes = new Array<number>(this.rows);
    for (let row = 0, index = 0; row < this.rows; row++) indexes[row] = this.has(row) ? index++ : index;
    return indexes;
  }
}

export class Plain extends Values {
  readonly width: number | undefined;
  private readonly view: DataView;
  private readonly ends: Stream | undefined;
  private readonly start: number;
  private readonly length: number;

  constructor(input: BlockInput, count: number, encoding: number) {
    super();
    this.view = input.view;
    this.ends = encoding === Encoding.FIXED ? undefined : new Stream(input, count);
    this.width = this.ends ? undefined : input.count();
    this.length = this.width === undefined ? input.count() : count * this.width;
    this.start = input.skip(this.length);
  }

  override sizeOf(index: number): number {
    const size = this.width ?? this.startOf(index + 1) - this.startOf(index);
    if (size >= 0 && size <= this.length) return size;
    throw new RangeError('A value has a wrong size');
  }

  copy(index: number, to: DataView, at: number, { count, step, stride }: Spread): void {
    for (let left = count; left > 0; left--, index += step, at += stride) {
      copyBytes(this.view, this.startOf(index), this.startOf(index + 1), to, at);
    }
  }

  override locate<S extends Slice>(index: number, slice: S): S {
    const start = this.startOf(index);
    return slice.moveTo(this.view, start, start + this.sizeOf(index));
  }

  firstWordOf(index: number): number {
    return this.view.getInt32(this.startOf(index));
  }

  private startOf(index: number): number {
    if (this.width !== undefined) return this.start + index * this.width;
    return this.start + (index === 0 ? 0 : this.ends!.at(index - 1));
  }
}

class Words extends Values {
  readonly width: number;
  private readonly streams: Stream[] = [];

  constructor(input: BlockInput, count: number) {
    super();
    this.width = input.count();
    for (let end = this.width; end > 0; end -= 4) this.streams.push(new Stream(input, count));
  }

  copy(index: number, to: DataView, at: number, spread: Spread): void {
    const { streams } = this;
    let rest = this.width;
    let next = 0;
    for (; rest >= 4; rest -= 4) streams[next++].scatter(index, to, at + rest - 4, spread);
    if (rest === 0) return;
    for (let left = spread.count; left > 0; left--, index += spread.step, at += spread.stride) {
      for (let word = streams[next].at(index), end = at + rest; end > at; word >>= 8) to.setUint8(--end, word);
    }
  }
}

class Decimals extends Values {
  readonly width: number;
  private readonly scale: number;
  private readonly base: number;
  private readonly offsets: Stream;
  private readonly exceptions: Column | undefined;

  constructor(input: BlockInput, count: number) {
    super();
    this.width = input.byte();
    this.scale = POWERS_OF_TEN[input.byte()];
    this.base = input.signed();
    this.offsets = new Stream(input, count);
    const marks = new Stream(input, count);
    this.exceptions = marks.isConstant ? undefined : new Column(input, count, marks, 1);
  }

  copy(index: number, to: DataView, at: number, { count, step, stride }: Spread): void {
    const { exceptions, base, offsets, scale, width } = this;
    for (let left = count; left > 0; left--, index += step, at += stride) {
      const value = (base + offsets.at(index)) / scale;
      if (exceptions?.has(index)) exceptions.values.copy(exceptions.indexOf(index), to, at, ONE);
      else if (width === 8) to.setFloat64(at, value);
      else to.setFloat32(at, value);
    }
  }
}

class Dictionary extends Values {
  readonly width: number | undefined;
  private readonly distinct: Values;
  private readonly numbers: Stream;

  constructor(input: BlockInput, count: number) {
    super();
    this.distinct = readValues(input, input.countUpTo(count));
    this.numbers = new Stream(input, count);
    this.width = this.distinct.width;
  }

  override sizeOf(index: number): number {
    return this.distinct.sizeOf(this.numbers.at(index));
  }

  copy(index: number, to: DataView, at: number, { count, step, stride }: Spread): void {
    for (let left = count; left > 0; left--, index += step, at += stride) {
      this.distinct.copy(this.numbers.at(index), to, at, ONE);
    }
  }
}
