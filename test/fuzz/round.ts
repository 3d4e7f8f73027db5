/** A round: one random table, and many statements on it. */
import { Dice } from './dice.ts';
import { select } from './selects.ts';
import { Table } from './tables.ts';
import { write } from './writes.ts';

export interface Request {
  readonly text: string;
  readonly pageSize: number;
  readonly table: Table;
}

export const WHOLE_PAGE = 5000;

/** The same seed and number always give the same statements. */
export function* round(seed: number, number: number, length: number): Generator<Request> {
  const dice = new Dice(`${seed}/${number}`);
  const table = new Table(dice, `t${number}`);
  const plain = (text: string): Request => ({ text, pageSize: WHOLE_PAGE, table });
  yield* table.create().map(plain);
  for (let i = 0; i < length; i++) {
    const text = dice.weighted([
      [5000, () => write(dice, table, i > 0.95 * length)],
      [4900, () => select(dice, table)],
      [12, () => table.alter()],
    ]);
    const isDdl = /^(ALTER|CREATE|DROP)/.test(text);
    yield {
      table,
      text: dice.chance(1.5) && !isDdl ? garble(dice, text) : text,
      pageSize: dice.chance(8) ? 1 + dice.below(12) : WHOLE_PAGE,
    };
  }
}

/** Drops, repeats or replaces a word. */
function garble(dice: Dice, text: string): string {
  const words = text.split(' ');
  const at = dice.below(words.length);
  const replacement = dice.pick([[], [words[at], words[at]], [dice.word('none null AND , ( 1 FROM')]]);
  const garbled = words.toSpliced(at, 1, ...replacement).join(' ');
  // The two servers would not see such a cell expire between the same two statements.
  return /\bTTL 1\b/.test(garbled) ? text : garbled;
}
