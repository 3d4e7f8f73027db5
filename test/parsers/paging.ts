/** Fuzzes paging states. One is refused, or gives some of its query's rows, each once and in order, and then ends. */
import { deepStrictEqual, ok } from 'node:assert';
import { ClientError } from '../../src/base/errors.ts';
import type { Engine } from '../../src/query/api.ts';
import { splitFields } from '../../src/types/packing.ts';
import type { Dice } from '../fuzz/dice.ts';
import { startPortlessNode } from '../protocol/portless.ts';
import { OPTIONS } from '../query/options.ts';
import { KEYSPACE } from '../storage/database.ts';
import { mutate } from './mutate.ts';
import { refusal } from './target.ts';

const INPUTS = 400;
const ROWS = 40;
const SCHEMA = [
  KEYSPACE,
  `CREATE TABLE t (k int, a text, b varint, s int STATIC, v int, m set<int>, PRIMARY KEY (k, a, b))
    WITH CLUSTERING ORDER BY (a ASC, b DESC)`,
  "CREATE INDEX ON t (v) USING 'sai'",
  `CREATE MATERIALIZED VIEW by_v AS SELECT k, a, b, v FROM t
    WHERE k IS NOT NULL AND a IS NOT NULL AND b IS NOT NULL AND v IS NOT NULL PRIMARY KEY (v, k, a, b)`,
];
const QUERIES = [
  'SELECT * FROM t',
  'SELECT * FROM t WHERE token(k) > 0',
  "SELECT * FROM t WHERE k = 1 AND a > 'a'",
  'SELECT * FROM t WHERE k = 2 ORDER BY a DESC',
  "SELECT * FROM t WHERE k IN (0, 2, 3) AND a IN ('a', 'ccc')",
  'SELECT DISTINCT k, s FROM t',
  'SELECT k, a FROM t GROUP BY k, a',
  'SELECT * FROM t WHERE v = 1',
  'SELECT * FROM t WHERE m CONTAINS 1 ALLOW FILTERING',
  'SELECT * FROM by_v',
  "SELECT table_name, column_name FROM system_schema.columns WHERE keyspace_name = 'ks'",
  'DESCRIBE KEYSPACE ks',
];

export async function* fuzzPaging(dice: Dice): AsyncGenerator<string> {
  const { node, logged } = await startPortlessNode();
  const { engine, coordinator } = node;
  for (const text of SCHEMA) await pages(engine, text, 0);
  const flushAt = dice.below(2 * ROWS);
  for (let i = 0; i < ROWS; i++) {
    const values = [dice.below(5), dice.word("'a' 'bb' 'ccc'"), 100 * i, 7, dice.below(2), `{${dice.below(2)}, 5}`];
    await pages(engine, `INSERT INTO t (k, a, b, s, v, m) VALUES (${values.join()})`, 0);
    if (i === flushAt) await coordinator.store.flush([...coordinator.local.topology.tables.values()]);
  }
  const truths = [];
  for (const text of QUERIES) truths.push({ text, ...(await pages(engine, text, 2)) });
  const allStates = truths.flatMap(({ states }) => states);

  for (let i = 0; i < INPUTS; i++) {
    const { text, rows, states } = dice.pick(truths);
    const foreign = states.length === 0 || dice.chance(10);
    const state = foreign ? dice.pick(allStates) : mutate(dice.pick(states), dice);
    const rest = await pages(engine, text, 1 + dice.below(20), state).catch(refusal);
    let passed = -1;
    for (const row of rest instanceof ClientError ? [] : rest.rows) {
      passed = rows.indexOf(row, passed + 1);
      ok(passed >= 0, `${text} from ${state.toString('hex')} gives the row ${row} out of place`);
    }
    yield rest instanceof ClientError ? 'refused' : 'taken';
  }
  await node.stop();
  deepStrictEqual(logged, []);
}

async function pages(engine: Engine, text: string, pageSize: number, from?: Buffer) {
  const all = { rows: [] as string[], states: [] as Buffer[] };
  for (let pagingState = from; ;) {
    const result = await engine.plan(text, 'ks').execute({ ...OPTIONS, pageSize, pagingState });
    if (result.kind !== 'rows') return all;
    const cells = splitFields(result.rows.toBuffer()).map((cell) => cell?.toString('hex'));
    while (cells.length > 0) all.rows.push(cells.splice(0, result.columns.length).join());
    if (!(pagingState = result.pagingState)) return all;
    ok(all.states.push(pagingState) <= ROWS + 1, `${text} does not end`);
  }
}
