/** Counts whole numbers in buckets: exactly below 16, and above that to within an eighth. */

export interface Distribution {
  readonly counts: readonly number[];
  readonly sum: number;
}

/** All are zero if nothing was counted. Each but the mean is the greatest value of its bucket. */
export type Percentiles = Readonly<Record<'p50' | 'p75' | 'p95' | 'p98' | 'p99' | 'min' | 'max', number>>;

const MAX_VALUE = 2 ** 31 - 1;
const STEP_BITS = 3;
export const NOTHING: Distribution = { counts: [], sum: 0 };

export class Histogram implements Distribution {
  readonly counts: number[] = [];
  sum = 0;
  /** What it held at the last two calls of `age`. */
  private older = NOTHING;
  private newer = NOTHING;

  record(value: number): void {
    const { counts } = this;
    const whole = value < MAX_VALUE ? value | 0 : MAX_VALUE;
    const shift = Math.max(31 - STEP_BITS - Math.clz32(whole), 0);
    const bucket = (shift << STEP_BITS) + (whole >>> shift);
    while (counts.length <= bucket) counts.push(0);
    counts[bucket]++;
    this.sum += value;
  }

  /** What was recorded since the last call of `age` but one. */
  get recent(): Distribution {
    return difference(this, this.older);
  }

  age(): void {
    this.older = this.newer;
    this.newer = difference(this, NOTHING);
  }
}

export function difference(later: Distribution, earlier: Distribution): Distribution {
  return { counts: later.counts.map((count, i) => count - (earlier.counts[i] ?? 0)), sum: later.sum - earlier.sum };
}

export function combine(all: readonly Distribution[]): Distribution {
  const length = Math.max(0, ...all.map(({ counts }) => counts.length));
  return {
    counts: Array.from({ length }, (_, i) => all.reduce((total, { counts }) => total + (counts[i] ?? 0), 0)),
    sum: all.reduce((total, { sum }) => total + sum, 0),
  };
}

export function countOf({ counts }: Distribution, upTo = Infinity): number {
  return counts.reduce((total, count, bucket) => (topOf(bucket) <= upTo ? total + count : total), 0);
}

/** NaN if nothing was counted. */
export function meanOf(distribution: Distribution): number {
  return distribution.sum / countOf(distribution);
}

export function percentilesOf(distribution: Distribution): Percentiles {
  const total = countOf(distribution);
  const at = (share: number): number => {
    let left = Math.max(Math.ceil(share * total), 1);
    return total === 0 ? 0 : topOf(distribution.counts.findIndex((count) => (left -= count) <= 0));
  };
  return { p50: at(0.5), p75: at(0.75), p95: at(0.95), p98: at(0.98), p99: at(0.99), min: at(0), max: at(1) };
}

function topOf(bucket: number): number {
  const shift = Math.max((bucket >> STEP_BITS) - 1, 0);
  return (bucket - (shift << STEP_BITS) + 1) * 2 ** shift - 1;
}
