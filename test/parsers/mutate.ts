/** Spoils bytes in the ways that trip parsers. */
import type { Dice } from '../fuzz/dice.ts';

const EDGE_WORDS = [0, 1, -1, -2, -5, -12, 0x7f, 0x80, 0xff, 0xffff, 0x10000, 0xffffff, 0x7fffffff, -0x80000000];

type Edit = (bytes: Buffer, at: number, dice: Dice) => unknown;

const OVERWRITES: readonly Edit[] = [
  (bytes, at, dice) => (bytes[at] ^= 1 << dice.below(8)),
  (bytes, at, dice) => (bytes[at] += dice.pick([-2, -1, 1, 2])),
  (bytes, at, dice) => (bytes[at] = dice.pick([0, 1, 2, 3, 4, 0x7f, 0x80, 0xff, dice.below(256)])),
  (bytes, at, dice) => at + 4 <= bytes.length && bytes.writeInt32BE(dice.pick(EDGE_WORDS), at),
  (bytes, at, dice) => bytes.fill(dice.pick([0, 0xff]), at, Math.min(at + 1 + dice.below(8), bytes.length)),
  (bytes, at, dice) => bytes.copyWithin(at, ...stretchOf(bytes, dice)),
];

/** A copy of the same length that differs in a few places. */
export function overwrite(original: Buffer, dice: Dice): Buffer {
  const bytes = Buffer.from(original);
  while (bytes.length > 0 && (bytes.equals(original) || dice.chance(30))) {
    dice.pick(OVERWRITES)(bytes, dice.below(bytes.length), dice);
  }
  return bytes;
}

/** It may also be cut short, lose a stretch or repeat one. */
export function mutate(bytes: Buffer, dice: Dice): Buffer {
  const [start, end] = stretchOf(bytes, dice);
  return dice.weighted([
    [7, () => overwrite(bytes, dice)],
    [1, () => bytes.subarray(0, start)],
    [1, () => Buffer.concat([bytes.subarray(0, start), bytes.subarray(end)])],
    [1, () => Buffer.concat([bytes.subarray(0, end), bytes.subarray(start)])],
  ]);
}

function stretchOf(bytes: Buffer, dice: Dice): [start: number, end: number] {
  const start = dice.below(bytes.length);
  return [start, Math.min(start + 1 + dice.below(dice.pick([4, 32, 512])), bytes.length)];
}
