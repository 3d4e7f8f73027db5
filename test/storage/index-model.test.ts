/** Random histories, after each step of which an indexed table must answer as a twin without indexes does by scanning. */
import { expect, test } from 'vitest';
import { Database, KEYSPACE, TINY } from './database.ts';

const SEEDS = Number(process.env.INDEX_SEEDS ?? 3);
const STEPS = 250;
const COLUMNS = `(a int, b int, c int, d int, s int static, v int, n int, l list<int>, m map<int, int>,
  PRIMARY KEY ((a, b), c, d)) WITH CLUSTERING ORDER BY (c DESC, d ASC) AND gc_grace_seconds = 864000`;
const INDEXES = ['b', 'd', 's', 'v', 'n', 'l', 'keys(m)', 'values(m)', 'entries(m)'];

/** Gives numbers below a bound. */
function dice(seed: number) {
  let state = seed * 7919 + 1;
  return (bound: number) => ((state = (Math.imul(state, 1664525) + 1013904223) >>> 0) >>> 8) % bound;
}

function randomWrite(roll: (bound: number) => number, step: number): string {
  const [a, b, c, d] = [roll(3), roll(2), roll(4), roll(3)];
  const partition = `a = ${a} AND b = ${b}`;
  const row = `${partition} AND c = ${c} AND d = ${d}`;
  const at = `USING TIMESTAMP ${1000 + step - (roll(4) === 0 ? roll(60) : 0)}`;
  const using = roll(4) === 0 ? `${at} AND TTL ${1 + roll(8)}` : at;
  const insert = `INSERT INTO $ (a, b, c, d, v, n) VALUES (${a}, ${b}, ${c}, ${d}, ${roll(3)}, ${roll(9)}) ${using}`;
  const writes = [
    ...Array.from({ length: 6 }, () => insert),
    `UPDATE $ ${using} SET v = ${roll(3)} WHERE ${row}`,
    `UPDATE $ ${using} SET n = null WHERE ${row}`,
    `UPDATE $ ${using} SET s = ${roll(3)} WHERE ${partition}`,
    `UPDATE $ ${using} SET l = [${roll(3)}, ${roll(3)}] WHERE ${row}`,
    `UPDATE $ ${using} SET m = {${roll(3)}: ${roll(3)}} WHERE ${row}`,
    `UPDATE $ ${using} SET m[${roll(3)}] = ${roll(3)} WHERE ${row}`,
    `DELETE m[${roll(3)}], v FROM $ ${at} WHERE ${row}`,
    `DELETE FROM $ ${at} WHERE ${row}`,
    `DELETE FROM $ ${at} WHERE ${roll(3) === 0 ? partition : `${partition} AND c > ${c}`}`,
  ];
  return writes[roll(writes.length)];
}

function randomRead(roll: (bound: number) => number): string {
  const conditions = [
    `b = ${roll(2)}`,
    `d = ${roll(3)}`,
    `s = ${roll(3)}`,
    `v = ${roll(3)}`,
    `n > ${roll(5)} AND n <= ${3 + roll(6)}`,
    `l CONTAINS ${roll(3)}`,
    [`m CONTAINS ${roll(3)}`, `m CONTAINS KEY ${roll(3)}`, `m[${roll(3)}] = ${roll(3)}`][roll(3)],
    `a = ${roll(3)}`,
    `c <= ${roll(4)}`,
  ];
  const chosen = new Set([roll(7), ...Array.from({ length: roll(3) }, () => roll(9))]);
  const where = [...chosen].map((i) => conditions[i]).join(' AND ');
  const [what, limit] = [
    ['*', ''],
    ['*', ''],
    ['*', `LIMIT ${1 + roll(4)}`],
    ['*', 'PER PARTITION LIMIT 2'],
    ['a, b, count(*)', 'GROUP BY a, b'],
  ][roll(5)];
  return `SELECT ${what} FROM $ WHERE ${where} ${limit} ALLOW FILTERING`;
}

test.each(Array.from({ length: SEEDS }, (_, seed) => seed))('seed %i', async (seed) => {
  const roll = dice(seed);
  const db = await new Database(TINY).open(KEYSPACE, `CREATE TABLE t ${COLUMNS}`, `CREATE TABLE twin ${COLUMNS}`);
  const create = (i: number) =>
    db.execute(`CREATE INDEX i${i} ON t (${INDEXES[i]}) ${INDEXES[i] === 'n' || roll(2) ? "USING 'sai'" : ''}`);
  for (const i of INDEXES.keys()) await create(i);
  const recreate = async (i: number) => db.execute(`DROP INDEX i${i}`).then(() => create(i));
  const upsets = [
    () => db.flush(),
    () => db.flush(),
    () => db.compact(),
    () => db.store.settle(),
    () => db.restart(),
    () => db.crash(roll),
    () => db.crash(roll),
    () => recreate(roll(INDEXES.length)),
    () => (db.nowMs += 1000 * roll(4)),
    () => (db.nowMs += 1000 * roll(4)),
  ];

  let byIndex = 0;
  const trace = { event: (activity: string) => void (byIndex += Number(/index named [1-9]/.test(activity))) };
  for (let step = 0; step < STEPS; step++) {
    const write = randomWrite(roll, step);
    await db.execute(`BEGIN BATCH ${write.replace('$', 't')}; ${write.replace('$', 'twin')}; APPLY BATCH`);
    if (roll(6) === 0) await upsets[roll(upsets.length)]();
    const read = randomRead(roll);
    const indexed = await db.execute(read.replace('$', 't'), [1, 3, 5000][roll(3)], trace);
    expect(indexed, `step ${step}: ${read}`).toEqual(await db.execute(read.replace('$', 'twin')));
  }
  expect(byIndex).toBeGreaterThan(STEPS / 4);
  expect(db.logged).toEqual([]);
  await db.close();
});
