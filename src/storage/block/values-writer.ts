/** Gathers the values of a column, and writes them in the encoding that suits them. values.ts has the format. */
import { firstDifference, Slice } from '../../base/slice.ts';
import { Writer } from '../../base/writer.ts';
import { writeCount, writeSigned } from './input.ts';
import { StreamWriter } from './stream.ts';
import { Encoding, POWERS_OF_TEN } from './values.ts';

/** Fewer values do not pay for the headers of their streams. */
const MIN_VALUES = 4;
const MAX_WORDS_BYTES = 32;
/** Words that save less are not worth decoding. */
const WORTHWHILE_RATIO = 0.75;
/** For numbers that take less each, no dictionary is looked for. */
const CHEAP_BYTES = 0.75;
const SAMPLES = 8;
const MAX_EXCEPTION_SHARE = 1 / 8;
const MAX_DISTINCT = 32;
/** A column that starts with so many different values is taken to have no dictionary. */
const DISTINCT_PROBE = 12;
const MAX_SCALED = 2 ** 50;
const VARIES = -1;

export class ValueList {
  readonly bytes = new Writer();
  readonly ends: number[] = [];
  count = 0;
  /** The size of every value, or `VARIES`. */
  width = 0;

  add(value: Slice): void {
    this.bytes.slice(value);
    this.endValue();
  }

  /** Counts what has been written to `bytes` since the last value as one. */
  endValue(): void {
    const end = this.bytes.length;
    const size = end - this.offsetOf(this.count);
    this.width = this.count === 0 || size === this.width ? size : VARIES;
    this.ends[this.count++] = end;
  }

  offsetOf(index: number): number {
    return index === 0 ? 0 : this.ends[index - 1];
  }

  at(index: number, slice: Slice): Slice {
    const { bytes } = this;
    return slice.moveTo(bytes.view, bytes.placeOf(this.offsetOf(index)), bytes.placeOf(this.ends[index]));
  }

  clear(): void {
    this.bytes.truncate();
    this.count = this.width = 0;
  }
}

/** Long-lived, and reused. */
export class ValuesWriter {
  readonly streams: StreamWriter;
  private readonly words: Int32Array;
  private readonly marks: Int32Array;
  /** A dictionary, or the exceptions among decimals. */
  private readonly aside = new ValueList();
  private readonly value = new Slice();

  constructor(capacity: number) {
    this.streams = new StreamWriter(capacity);
    this.words = new Int32Array(capacity);
    this.marks = new Int32Array(capacity);
  }

  write(list: ValueList, out: Writer): void {
    const { count, width } = list;
    if (count < MIN_VALUES || width === 0) return this.writePlain(list, out);
    const offset = out.length;
    const { originalCount } = this.streams;
    const isNumeric =
      ((width === 4 || width === 8) && this.writeDecimals(list, out)) ||
      (width !== VARIES && width <= MAX_WORDS_BYTES && this.writeWords(list, out));
    const numericBytes = out.length - offset;
    if (isNumeric && numericBytes <= count * CHEAP_BYTES) return;
    const hasDictionary = this.findDictionary(list) && (!isNumeric || this.dictionaryBytes(count) < numericBytes);
    if (isNumeric && !hasDictionary) return;
    out.truncate(offset);
    this.streams.originalCount = originalCount;
    if (hasDictionary) this.writeDictionary(count, out);
    else this.writePlain(list, out);
  }

  writePlain({ bytes, ends, count, width }: ValueList, out: Writer): void {
    out.u8(width === VARIES ? Encoding.PLAIN : Encoding.FIXED);
    if (width === VARIES) {
      for (let i = 0; i < count; i++) this.marks[i] = ends[i];
      this.streams.write(this.marks, count, out);
    }
    writeCount(out, width === VARIES ? bytes.length : width);
    out.slice(bytes.peek(this.value));
  }

  private writeWords({ bytes, count, width }: ValueList, out: Writer): boolean {
    const { words, streams } = this;
    const { view } = bytes;
    const offset = out.length;
    out.u8(Encoding.WORDS);
    writeCount(out, width);
    for (let end = width; end > 0; end -= 4) {
      for (let i = 0, at = bytes.placeOf(0); i < count; i++, at += width) {
        let word = end >= 4 ? view.getInt32(at + end - 4) : view.getInt8(at);
        if (end < 4) for (let next = 1; next < end; next++) word = (word << 8) | view.getUint8(at + next);
        words[i] = word;
      }
      streams.write(words, count, out);
      if (out.length - offset >= WORTHWHILE_RATIO * bytes.length) return false;
    }
    return true;
  }

  private writeDecimals(list: ValueList, out: Writer): boolean {
    const { count, width } = list;
    const { words, marks, aside } = this;
    const exponent = exponentOf(list);
    if (exponent === undefined) return false;
    const scale = POWERS_OF_TEN[exponent];
    let base = NaN;
    aside.clear();
    for (let i = 0; i < count; i++) {
      const scaled = scaledAt(list, i, scale);
      if (Number.isNaN(base)) base = scaled;
      const offset = scaled - base;
      marks[i] = offset === (offset | 0) ? 0 : 1;
      words[i] = marks[i] === 0 ? offset : i > 0 ? words[i - 1] : 0;
      if (marks[i] === 1) aside.add(list.at(i, this.value));
      if (aside.count > MAX_EXCEPTION_SHARE * count) return false;
    }
    out.u8(Encoding.DECIMAL);
    out.u8(width);
    out.u8(exponent);
    writeSigned(out, base);
    this.streams.write(words, count, out);
    this.streams.write(marks, count, out);
    if (aside.count === 0) return true;
    writeCount(out, aside.count);
    this.writePlain(aside, out);
    return true;
  }

  /** Leaves the distinct values in `aside`, and the number of each value in `words`. */
  private findDictionary(list: ValueList): boolean {
    const { words, aside, value } = this;
    aside.clear();
    for (let i = 0; i < list.count; i++) {
      words[i] = indexIn(aside, list.at(i, value));
      if (words[i] < aside.count) continue;
      if (aside.count === MAX_DISTINCT || (i === DISTINCT_PROBE && aside.count === i)) return false;
      aside.add(value);
    }
    return 2 * aside.count <= list.count;
  }

  /** At most about what the dictionary just found would take. */
  private dictionaryBytes(count: number): number {
    return this.aside.bytes.length + (count * (Math.log2(this.aside.count) + 1)) / 8;
  }

  private writeDictionary(count: number, out: Writer): void {
    out.u8(Encoding.DICTIONARY);
    writeCount(out, this.aside.count);
    this.writePlain(this.aside, out);
    this.streams.write(this.words, count, out);
  }
}

/** `list.count` if the value is not there. */
function indexIn({ bytes, ends, count }: ValueList, value: Slice): number {
  const { length } = value;
  for (let index = 0, start = 0; index < count; start = ends[index++]) {
    if (ends[index] - start !== length) continue;
    if (firstDifference(bytes.view, bytes.placeOf(start), value.view, value.start, length) === length) return index;
  }
  return count;
}

/** The value as a float, times `scale`, if that is a whole number which gives back the very same bits. Else NaN. */
function scaledAt({ bytes, width }: ValueList, index: number, scale: number): number {
  const at = bytes.placeOf(index * width);
  const value = width === 8 ? bytes.view.getFloat64(at) : bytes.view.getFloat32(at);
  // Adding zero turns -0 into the 0 that a reader will compute.
  const scaled = Math.round(value * scale) + 0;
  const back = width === 8 ? scaled / scale : Math.fround(scaled / scale);
  return Object.is(back, value) && Math.abs(scaled) < MAX_SCALED ? scaled : NaN;
}

/** The least power of ten that makes most of a sample whole. */
function exponentOf(list: ValueList): number | undefined {
  let exponent = 0;
  for (let sample = 0, failures = 0; sample < SAMPLES; sample++) {
    const index = Math.floor((sample * list.count) / SAMPLES);
    let needed = exponent;
    while (needed < POWERS_OF_TEN.length && Number.isNaN(scaledAt(list, index, POWERS_OF_TEN[needed]))) needed++;
    if (needed < POWERS_OF_TEN.length) exponent = needed;
    else if (++failures > 2) return undefined;
  }
  return exponent;
}
