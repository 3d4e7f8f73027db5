/**
 * A stream: a known number of 32-bit words, which is what every number in a block is made of. It is decoded only as
 * far as it is read. Its first byte says how it is stored:
 *
 *     constant  the value
 *     mirror    which earlier stream it repeats, and what to XOR that with
 *     runs      how many, then a stream of their values and a stream of their ends
 *     rice      see rice.ts
 */
import type { Writer } from '../../base/writer.ts';
import { type BlockInput, writeCount, writeSigned } from './input.ts';
import { RiceDecoder, RiceEncoder } from './rice.ts';

const CONSTANT = 0;
const MIRROR = 1;
const RUNS = 2;
const RICE = 3;

/** Only the first streams that vary can be mirrored. They hold the keys and versions, which is where words repeat. */
const MAX_ORIGINALS = 12;
const MIN_RUN_LENGTH = 4;

/** How to copy several values at once: every `step`th, to places `stride` bytes apart. */
export interface Spread {
  readonly count: number;
  readonly step: number;
  readonly stride: number;
}

export class Stream {
  readonly isConstant: boolean;
  /** The constant, or a mirror's mask. */
  private readonly value: number = 0;
  /** A mirror's original, or the values of the runs. */
  private readonly source: Stream | undefined = undefined;
  private readonly runEnds: Stream | undefined = undefined;
  private readonly rice: RiceDecoder | undefined = undefined;
  private words: Int32Array | undefined = undefined;
  private readonly base: number;
  private ready = 0;
  private run = 0;

  constructor(
    private readonly input: BlockInput,
    private readonly count: number,
    nested = false,
  ) {
    const kind = input.byte();
    this.isConstant = kind === CONSTANT;
    if (kind === MIRROR) this.source = input.originals[input.byte()];
    if (kind === CONSTANT || kind === MIRROR) this.value = input.signed() | 0;
    if (kind === RICE) this.rice = new RiceDecoder(input);
    if (kind === RUNS) {
      const runs = input.countUpTo(count);
      this.source = new Stream(input, runs, true);
      this.runEnds = new Stream(input, runs, true);
    }
    this.base = input.wordCount;
    if (kind === CONSTANT || kind === MIRROR) return;
    input.wordCount += count;
    if (!nested) input.originals.push(this);
  }

  at(index: number): number {
    if (index < this.ready) return this.words![this.base + index];
    return this.isConstant ? this.value : this.decodeThrough(index);
  }

  /** Puts words in `to`, from `at`, as `spread` says. */
  scatter(index: number, to: DataView, at: number, { count, step, stride }: Spread): void {
    const isMirror = this.source !== undefined && this.runEnds === undefined;
    const stream = isMirror ? this.source! : this;
    const mask = isMirror ? this.value : 0;
    for (let left = count; left > 0; left--, index += step, at += stride) to.setInt32(at, stream.at(index) ^ mask);
  }

  rewind(): void {
    this.ready = this.run = 0;
    this.words = undefined;
    this.rice?.rewind();
    if (this.runEnds === undefined) return;
    this.runEnds.rewind();
    this.source!.rewind();
  }

  private decodeThrough(index: number): number {
    const { rice, source, runEnds, base } = this;
    if (rice === undefined && runEnds === undefined) return source!.at(index) ^ this.value;
    if (index >= this.count) throw new RangeError('A stream is read past its end');
    const words = (this.words ??= this.input.words);
    while (this.ready <= index) {
      if (rice !== undefined) {
        this.ready = rice.decodeGroup(words, base + this.ready, base + this.count) - base;
      } else {
        const value = source!.at(this.run);
        const end = runEnds!.at(this.run++);
        if (end <= this.ready || end > this.count) throw new RangeError('A run has a wrong end');
        for (; this.ready < end; this.ready++) words[base + this.ready] = value;
      }
    }
    return words[base + index];
  }
}

/** Writes the streams of one block after another. */
export class StreamWriter {
  /** How many streams so far can be mirrored. Lower it to take streams back. */
  originalCount = 0;
  private readonly originals: { readonly values: Int32Array; count: number }[] = [];
  private readonly rice: RiceEncoder;
  private readonly runValues: Int32Array;
  private readonly runEnds: Int32Array;

  constructor(readonly capacity: number) {
    this.rice = new RiceEncoder(capacity);
    this.runValues = new Int32Array(capacity);
    this.runEnds = new Int32Array(capacity);
  }

  write(values: Int32Array, count: number, out: Writer): void {
    const runs = this.findRuns(values, count);
    if (runs > 1 && this.writeMirror(values, count, out)) return;
    if (runs > 1) this.remember(values, count);
    if (runs <= 1 || runs * MIN_RUN_LENGTH > count) return this.writeDirectly(values, count, runs, out);
    out.u8(RUNS);
    writeCount(out, runs);
    this.writeDirectly(this.runValues, runs, runs, out);
    this.writeDirectly(this.runEnds, runs, runs, out);
  }

  private writeDirectly(values: Int32Array, count: number, runs: number, out: Writer): void {
    out.u8(runs > 1 ? RICE : CONSTANT);
    if (runs > 1) this.rice.write(values, count, out);
    else writeSigned(out, count > 0 ? values[0] : 0);
  }

  private findRuns(values: Int32Array, count: number): number {
    const { runValues, runEnds } = this;
    let runs = 0;
    for (let end = 1; end <= count; end++) {
      if (end < count && values[end] === values[end - 1]) continue;
      runValues[runs] = values[end - 1];
      runEnds[runs++] = end;
    }
    return runs;
  }

  private writeMirror(values: Int32Array, count: number, out: Writer): boolean {
    for (let number = 0; number < this.originalCount; number++) {
      const original = this.originals[number];
      if (original.count !== count) continue;
      const mask = values[0] ^ original.values[0];
      let same = 1;
      while (same < count && (values[same] ^ original.values[same]) === mask) same++;
      if (same < count) continue;
      out.u8(MIRROR);
      out.u8(number);
      writeSigned(out, mask);
      return true;
    }
    return false;
  }

  private remember(values: Int32Array, count: number): void {
    if (this.originalCount === MAX_ORIGINALS) return;
    const original = (this.originals[this.originalCount++] ??= { values: new Int32Array(this.capacity), count });
    original.values.set(values.subarray(0, count));
    original.count = count;
  }
}
