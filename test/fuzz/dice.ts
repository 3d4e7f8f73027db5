/** The random choices of one round, all of which follow from its seed. */
import { createHash } from 'node:crypto';

export type Weighted<T> = readonly (readonly [weight: number, make: () => T])[];

const POOL_BYTES = 16_384;

export class Dice {
  private pool = Buffer.alloc(0);
  private at = 0;
  private refills = 0;

  constructor(private readonly seed: string) {}

  /** From 0 up to `bound`, without it. */
  below(bound: number): number {
    if (this.at === this.pool.length) {
      this.pool = createHash('shake128', { outputLength: POOL_BYTES })
        .update(`${this.seed}/${this.refills++}`)
        .digest();
      this.at = 0;
    }
    return Math.floor((this.pool.readUInt32BE((this.at += 4) - 4) / 2 ** 32) * bound);
  }

  chance(percent: number): boolean {
    return this.below(1000) < percent * 10;
  }

  pick<T>(items: readonly T[]): T {
    return items[this.below(items.length)];
  }

  /** One of the words of a text. */
  word(words: string): string {
    return this.pick(words.split(' '));
  }

  /** `text`, or nothing. */
  maybe(percent: number, text: string): string {
    return this.chance(percent) ? text : '';
  }

  times<T>(least: number, most: number, make: (index: number) => T): T[] {
    return Array.from({ length: least + this.below(most - least + 1) }, (_, index) => make(index));
  }

  /** Between one and `most` different items. */
  some<T>(items: readonly T[], most: number): T[] {
    return [...new Set(this.times(1, most, () => this.pick(items)))];
  }

  weighted<T>(choices: Weighted<T>): T {
    let rest = this.below(choices.reduce((sum, [weight]) => sum + weight, 0));
    return choices.find(([weight]) => (rest -= weight) < 0)![1]();
  }
}
