/**
 * Fuzzes CQL text. A statement runs or is refused with an error meant for clients. And the parser ignores nothing: any
 * string or number of a statement that it takes, once replaced, is either refused or found in the tree.
 */
import { deepStrictEqual, ok } from 'node:assert';
import { inspect } from 'node:util';
import { parse } from '../../src/cql/parser.ts';
import type { Dice } from '../fuzz/dice.ts';
import { round } from '../fuzz/round.ts';
import { Database, KEYSPACE } from '../storage/database.ts';
import { mutate } from './mutate.ts';
import { refusal } from './target.ts';

const STATEMENTS = 150;
const PIECE = /'(?:[^']|'')*'|"(?:[^"]|"")*"|[\w.]+|\s+|./gs;
const ODD_PIECES =
  `( ) [ ] { } < > , ; : . ? - + * / % = ' " $$ -- /* */ // \0 \\ 0x 1e999 -0 NaN Infinity null 𝒳 \ud800
  99999999999999999999999 2147483648 P1Y 1mo '' "" __proto__ constructor toString token ttl cast frozen IF IN AS`.split(
    /\s+/,
  );
/** Kinds that the generator of differential tests does not make. */
const OTHERS = [
  "CREATE KEYSPACE IF NOT EXISTS k2 WITH replication = {'class': 'NetworkTopologyStrategy', 'datacenter1': 1}",
  "ALTER TABLE t0 WITH compaction = {'class': 'TimeWindowCompactionStrategy', 'compaction_window_size': 2} AND comment = 'c'",
  "ALTER TABLE t0 WITH caching = {'keys': 'ALL'} AND speculative_retry = '99p' AND default_time_to_live = 500",
  'CREATE TABLE m (k int PRIMARY KEY, v text MASKED WITH mask_inner(1, null), e vector<float, 2>) WITH gc_grace_seconds = 5',
  "CREATE CUSTOM INDEX ON m (e) USING 'sai' WITH OPTIONS = {'similarity_function': 'cosine'}",
  'SELECT similarity_cosine(e, [1, 2]), CAST(k * 2 AS text) FROM m ORDER BY e ANN OF [0.5, 1] LIMIT 3',
  `INSERT INTO m JSON '{"k": 1, "v": "\\u00e9", "e": [1e1, -2.5]}' DEFAULT UNSET`,
  'DESCRIBE TABLE t0 WITH INTERNALS',
  'GRANT SELECT ON KEYSPACE ks TO reader',
];

export async function* fuzzCql(dice: Dice): AsyncGenerator<string> {
  const database = await new Database().open(KEYSPACE);
  const run = (text: string) =>
    database.execute(text).then(
      () => 'run',
      (error: unknown) => refusal(error).constructor.name,
    );
  const texts = [...[...round(dice.below(2 ** 31), 0, STATEMENTS)].map(({ text }) => text), ...OTHERS];
  for (const text of texts) {
    await run(text);
    for (let i = 0; i < 3; i++) {
      const spoiled = spoil(text, dice.pick(texts), dice);
      try {
        checkNothingIgnored(spoiled, dice);
        yield await run(spoiled);
      } catch (cause) {
        throw new Error(`In ${JSON.stringify(spoiled)}`, { cause });
      }
    }
  }
  await database.close();
  deepStrictEqual(database.logged, []);
}

function spoil(text: string, donor: string, dice: Dice): string {
  if (dice.chance(15)) return mutate(Buffer.from(text), dice).toString();
  const pieces = [...text.match(PIECE)!];
  do {
    const donated = donor.match(PIECE)!;
    const from = dice.below(donated.length);
    const added = dice.pick([[], [dice.pick(ODD_PIECES)], donated.slice(from, from + 1 + dice.below(6))]);
    pieces.splice(dice.below(pieces.length), dice.below(3), ...added);
  } while (dice.chance(25));
  return pieces.join('');
}

function checkNothingIgnored(text: string, dice: Dice): void {
  if (/--|\/\/|\/\*|\$\$/.test(text) || treeOf(text) === undefined) return;
  const pieces = [...text.match(PIECE)!];
  const literals = [...pieces.keys()].filter((at) => /^('|\d+$)/.test(pieces[at]));
  if (literals.length === 0) return;
  const at = dice.pick(literals);
  const marked = pieces.with(at, pieces[at].startsWith("'") ? "'7654321'" : '7654321').join('');
  ok(treeOf(marked)?.includes('7654321') ?? true, `The parser drops ${pieces[at]}`);
}

function treeOf(text: string): string | undefined {
  try {
    return inspect(parse(text), { depth: null, maxArrayLength: null, compact: true, breakLength: Infinity });
  } catch (error) {
    refusal(error);
    return undefined;
  }
}
