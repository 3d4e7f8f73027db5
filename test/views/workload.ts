/** Random writes to a table with views, and the check that each view shows exactly what the table holds. */
import { deepEqual } from 'node:assert';
import type { QueryOptions } from '../../src/query/api.ts';
import type { Machine } from '../sim/machine.ts';
import type { Scheduler } from '../sim/scheduler.ts';

export const TABLE = 'CREATE TABLE t (k int, c int, v int, n int, s set<int>, PRIMARY KEY (k, c))';

const KEYS = 'k IS NOT NULL AND c IS NOT NULL';
const COLUMNS = 'k, c, v, n, s, writetime(n)';

type Values = readonly (Buffer | null)[];

export const VIEWS = [
  { name: 'by_v', rest: `${KEYS} AND v IS NOT NULL PRIMARY KEY (v, c, k)`, shows: ([, , v]: Values) => v !== null },
  { name: 'within', rest: `${KEYS} AND v IS NOT NULL PRIMARY KEY (k, v, c)`, shows: ([, , v]: Values) => v !== null },
  { name: 'by_c', rest: 'k IS NOT NULL AND c > 0 PRIMARY KEY (c, k)', shows: ([, c]: Values) => c!.readInt32BE() > 0 },
];

export function creation({ name, rest }: (typeof VIEWS)[number]): string {
  return `CREATE MATERIALIZED VIEW ${name} AS SELECT * FROM t WHERE ${rest}`;
}

/** Timestamps creep upwards with `step`, and overlap enough to be backdated and to tie. */
export function randomWrite(time: Scheduler, step: number): string {
  const small = () => time.choose(4);
  const at = `TIMESTAMP ${(step >> 2) + time.choose(6)}`;
  const using = `USING ${at} AND TTL ${time.pick([0, 0, 0, 2, 30])}`;
  const row = `k = ${small()} AND c = ${small()}`;
  const change = time.pick([`v = ${small()}`, `v = ${small()}`, 'v = null', `n = ${small()}`, 'n = null']);
  const members = time.pick([`s + {${small()}}`, `s - {${small()}}`, `{${small()}}`]);
  const insert = `INSERT INTO t (k, c, v, n) VALUES (${small()}, ${small()}, ${small()}, ${small()}) ${using}`;
  const update = `UPDATE t ${using} SET ${change} WHERE ${row}`;
  return time.pick([
    insert,
    insert,
    update,
    update,
    `UPDATE t ${using} SET s = ${members} WHERE ${row}`,
    `BEGIN BATCH ${insert}; ${update}; APPLY BATCH`,
    `DELETE FROM t USING ${at} WHERE ${time.pick([row, row, `k = ${small()}`, `k = ${small()} AND c > ${small()}`])}`,
    // Its timestamp is beyond every other, so it has partitions of its own.
    `UPDATE t SET ${change} WHERE k = ${4 + small()} AND c = 1 IF n != ${small()}`,
  ]);
}

/** Returns how many view rows it compared. */
export async function compare(machine: Machine, options: Partial<QueryOptions>, views = VIEWS): Promise<number> {
  const read = (table: string) => machine.execute(`SELECT ${COLUMNS} FROM ${table}`, options);
  const inOrder = (rows: readonly Values[]) =>
    rows.map((row) => row.map((value) => value?.toString('hex')).join()).sort();
  const base = await read('t');
  let compared = 0;
  for (const { name, shows } of views) {
    const rows = await read(name);
    deepEqual({ [name]: inOrder(rows) }, { [name]: inOrder(base.filter(shows)) });
    compared += rows.length;
  }
  return compared;
}
