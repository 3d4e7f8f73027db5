/**
 * The code of a stream that varies. A predictor guesses each value from those before it, and only its miss is stored,
 * in a Rice code whose width adapts every 32 values. All arithmetic wraps at 32 bits, so any values come back exactly.
 *
 *     header   predictor (1), first guess, factor, slope, length of the bits
 *     group    width (5 bits); then, unless every guess was right, a miss for each value
 *     miss     its sign as the lowest bit; then the part above `width` in unary, and the rest in binary
 *     outlier  eight zeros, then the miss sized
 *     sized    how many bits the miss has, in 6 bits, and all but the first of them
 *
 * Where misses differ wildly, as the gaps between bursts do, a width of 27 to 30 has them all sized, in 3 to 6 bits.
 */
import type { Writer } from '../../base/writer.ts';
import { type BlockInput, writeCount, writeSigned } from './input.ts';

const GROUP = 32;
const ALL_RIGHT = 31;
const OUTLIER = 8;
const OUTLIER_SIZE_BITS = 6;
const MIN_SIZE_BITS = 3;
/** The first width that is none. */
const SIZED = 27;
/** One read of a word gives at least this many bits. */
const WINDOW_BITS = 25;
const NEVER = 32;

/** Each miss corrects the level and the slope by so much of itself, given as a shift. */
const PREDICTORS: readonly (readonly [level: number, slope: number])[] = [
  [0, NEVER], // steady steps: counters, slow gauges
  [0, 0], // steps that drift: the delta of deltas
  [0, 2], // the same under noise: positions
  [2, NEVER], // a regular beat with jitter: times
  [NEVER, NEVER], // values around a middle
];
const AROUND_A_MIDDLE = PREDICTORS.length - 1;

function sizeOf(word: number): number {
  return 32 - Math.clz32(word);
}

function maskOf(shift: number): number {
  return shift === NEVER ? 0 : -1;
}

export class RiceDecoder {
  private readonly view: DataView;
  private readonly predictor: number;
  private readonly first: number;
  private readonly factor: number;
  private readonly firstSlope: number;
  private readonly start: number;
  private slope = 0;
  private level = 0;
  private position = 0;

  constructor(input: BlockInput) {
    this.view = input.view;
    this.predictor = input.byte();
    this.first = input.signed() | 0;
    this.factor = input.count() | 0;
    this.firstSlope = input.signed() | 0;
    this.start = input.skip(input.count());
    this.rewind();
  }

  rewind(): void {
    this.slope = this.firstSlope;
    this.level = -this.firstSlope | 0;
    this.position = 8 * this.start;
  }

  /** Decodes the next group into `words` from `start`, not past `limit`, and returns where it ends. */
  decodeGroup(words: Int32Array, start: number, limit: number): number {
    const end = Math.min(start + GROUP, limit);
    const { view, first, factor } = this;
    const { 0: levelShift, 1: slopeShift } = PREDICTORS[this.predictor];
    const levelMask = maskOf(levelShift);
    const slopeMask = maskOf(slopeShift);
    const width = this.take(5);
    let { level, slope, position } = this;
    for (let i = start; i < end; i++) {
      let folded = 0;
      if (width >= SIZED) {
        if (width !== ALL_RIGHT) folded = this.takeSized(width - SIZED + MIN_SIZE_BITS);
        position = this.position;
      } else {
        const window = view.getInt32(position >>> 3) << (position & 7);
        const high = Math.clz32(window);
        if (high < OUTLIER && high + width < WINDOW_BITS) {
          folded = (high << width) | (((window << high) & 0x7fffffff) >>> (31 - width));
          position += high + 1 + width;
        } else {
          this.position = position + Math.min(high + 1, OUTLIER);
          folded = high < OUTLIER ? (high << width) | this.take(width) : this.takeSized(OUTLIER_SIZE_BITS);
          position = this.position;
        }
      }
      const miss = (folded >>> 1) ^ -(folded & 1);
      const guess = (level + slope) | 0;
      words[i] = first + Math.imul(guess + miss, factor);
      level = (guess + ((miss & levelMask) >> levelShift)) | 0;
      slope = (slope + ((miss & slopeMask) >> slopeShift)) | 0;
    }
    this.level = level;
    this.slope = slope;
    this.position = position;
    return end;
  }

  private takeSized(sizeBits: number): number {
    const size = this.take(sizeBits);
    return size === 0 ? 0 : (1 << (size - 1)) | this.take(size - 1);
  }

  private take(bits: number): number {
    if (bits > 16) return (this.take(bits - 16) << 16) | this.take(16);
    const window = this.view.getInt32(this.position >>> 3) << (this.position & 7);
    this.position += bits;
    return (window >>> 1) >>> (31 - bits);
  }
}

/** Long-lived, and reused. */
export class RiceEncoder {
  /** How each value differs from the one before, divided by the factor that all these steps share. */
  private readonly steps: Int32Array;
  private misses: Int32Array;
  private best: Int32Array;
  private readonly bytes: Buffer;
  private readonly sample = new Int32Array(7);
  private length = 0;
  private pending = 0;
  private pendingBits = 0;

  constructor(capacity: number) {
    this.steps = new Int32Array(capacity);
    this.misses = new Int32Array(capacity);
    this.best = new Int32Array(capacity);
    this.bytes = Buffer.alloc(7 * capacity);
  }

  /** For at least two values, not all equal. */
  write(values: Int32Array, count: number, out: Writer): void {
    const { steps } = this;
    const factor = this.takeSteps(values, count);
    const slope = steps[this.middleOf(steps, 1, count)];
    const middle = this.middleOf(values, 0, count);
    let toMiddle = 0;
    for (let i = 1; i <= middle; i++) toMiddle = (toMiddle + steps[i]) | 0;

    let chosen = 0;
    // The narrowest misses take about a bit each whatever the predictor, so nothing is left to gain.
    for (let predictor = 0, least = Infinity; predictor < PREDICTORS.length && least > count >>> 1; predictor++) {
      const isMiddle = predictor === AROUND_A_MIDDLE;
      const bits = this.predict(predictor, isMiddle ? -toMiddle | 0 : 0, isMiddle ? 0 : slope, count);
      if (bits >= least) continue;
      [least, chosen] = [bits, predictor];
      [this.best, this.misses] = [this.misses, this.best];
    }
    out.u8(chosen);
    writeSigned(out, values[chosen === AROUND_A_MIDDLE ? middle : 0]);
    writeCount(out, factor);
    writeSigned(out, chosen === AROUND_A_MIDDLE ? 0 : slope);

    this.length = this.pendingBits = 0;
    for (let start = 0; start < count; start += GROUP) this.putGroup(start, Math.min(start + GROUP, count));
    this.put(0, 7);
    writeCount(out, this.length);
    const at = out.reserve(this.length);
    this.bytes.copy(out.bytes, at, 0, this.length);
  }

  private takeSteps(values: Int32Array, count: number): number {
    const { steps } = this;
    let factor = 0;
    for (let i = 1; i < count; i++) {
      steps[i] = values[i] - values[i - 1];
      if (factor === 1) continue;
      for (let other = Math.abs(steps[i]); other !== 0;) {
        const rest = factor % other;
        factor = other;
        other = rest;
      }
    }
    if (factor > 1) for (let i = 1; i < count; i++) steps[i] /= factor;
    return factor;
  }

  /** The place of the median of a few evenly spread values. */
  private middleOf(values: Int32Array, start: number, end: number): number {
    const { sample } = this;
    for (let i = 0; i < sample.length; i++) {
      const place = start + Math.floor(((i + 0.5) * (end - start)) / sample.length);
      let to = i;
      for (; to > 0 && values[sample[to - 1]] > values[place]; to--) sample[to] = sample[to - 1];
      sample[to] = place;
    }
    return sample[sample.length >>> 1];
  }

  /** Fills `misses`, and returns how many bits they have in all. */
  private predict(predictor: number, value: number, slope: number, count: number): number {
    const { steps, misses } = this;
    const [levelShift, slopeShift] = PREDICTORS[predictor];
    const levelMask = maskOf(levelShift);
    const slopeMask = maskOf(slopeShift);
    let level = -slope | 0;
    let bits = 0;
    for (let i = 0; i < count; i++) {
      value = (value + steps[i]) | 0;
      const guess = (level + slope) | 0;
      const miss = (value - guess) | 0;
      const folded = (miss << 1) ^ (miss >> 31);
      misses[i] = folded;
      bits += sizeOf(folded);
      level = (guess + ((miss & levelMask) >> levelShift)) | 0;
      slope = (slope + ((miss & slopeMask) >> slopeShift)) | 0;
    }
    return bits;
  }

  private putGroup(start: number, end: number): void {
    const misses = this.best;
    let bits = 0;
    let any = 0;
    for (let i = start; i < end; i++) {
      bits += sizeOf(misses[i]);
      any |= misses[i];
    }
    if (any === 0) return this.put(ALL_RIGHT, 5);
    // The mean number of bits, unlike the mean, is not thrown by an outlier.
    const width = Math.min(Math.floor(bits / (end - start) + 0.1), SIZED - 1);
    const sizeBits = Math.max(sizeOf(sizeOf(any)), MIN_SIZE_BITS);
    let saved = 0;
    for (let i = start; i < end; i++) {
      const high = misses[i] >>> width;
      const tail = Math.max(sizeOf(misses[i]) - 1, 0);
      saved += (high < OUTLIER ? high + 1 + width : OUTLIER + OUTLIER_SIZE_BITS + tail) - sizeBits - tail;
    }
    this.put(saved > 0 ? SIZED + sizeBits - MIN_SIZE_BITS : width, 5);
    for (let i = start; i < end; i++) {
      const folded = misses[i];
      const high = folded >>> width;
      if (saved > 0) this.putSized(folded, sizeBits);
      else if (high >= OUTLIER) this.putSized(folded, OUTLIER + OUTLIER_SIZE_BITS);
      else this.put((1 << width) | (folded & ~(-1 << width)), high + 1 + width);
    }
  }

  private putSized(folded: number, sizeBits: number): void {
    const size = sizeOf(folded);
    this.put(size, sizeBits);
    if (size > 1) this.put(folded & ~(-1 << (size - 1)), size - 1);
  }

  private put(value: number, bits: number): void {
    if (bits >= WINDOW_BITS) {
      this.put(value >>> 16, bits - 16);
      return this.put(value & 0xffff, 16);
    }
    const pending = (this.pending = (this.pending << bits) | value);
    let waiting = this.pendingBits + bits;
    while (waiting >= 8) this.bytes[this.length++] = pending >>> (waiting -= 8);
    this.pendingBits = waiting;
  }
}
