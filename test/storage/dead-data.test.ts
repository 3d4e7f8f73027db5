/** Each history that makes a careless design step over dead entries, checked by what a traced read says it met. */
import { describe, expect, test } from 'vitest';
import { DEFAULT_TUNING } from '../../src/storage/tuning.ts';
import { Database, KEYSPACE } from './database.ts';

const DEAD = 3000;
const TABLE = 'CREATE TABLE t (k int, c int, v int, m map<int, int>, PRIMARY KEY (k, c))';
const PLAIN_TABLE = TABLE.replace(' m map<int, int>,', '');
const SMALL_NODES = { tuning: { ...DEFAULT_TUNING, fanOut: 8, blockBytes: 1024, sliceWork: 100 } };
const TEN = Array.from({ length: 10 }, (_, i) => DEAD / 2 + i);

/** Runs a statement for each number that is to die: all below `DEAD` but `TEN`, which lie in their middle. */
async function forDead(database: Database, statement: (n: number) => string) {
  const numbers = Array.from({ length: DEAD }, (_, n) => n).filter((n) => !TEN.includes(n));
  while (numbers.length > 0) await Promise.all(numbers.splice(0, 100).map((n) => database.execute(statement(n))));
}

async function traced(database: Database, select: string) {
  let dead = NaN;
  const event = (activity: string) => void (dead = Number(/and (\d+) tombstone/.exec(activity)?.[1] ?? dead));
  const { rows } = await database.execute(select, 5000, { event });
  return { values: rows.map(([value]) => value!.readInt32BE()), dead };
}

const insert = (c: number) => `INSERT INTO t (k, c, v) VALUES (0, ${c}, 1)`;
const deleteRow = (c: number) => `DELETE FROM t WHERE k = 0 AND c = ${c}`;

/** `between` separates the values from what kills them. */
type History = (database: Database, between: () => Promise<void>) => Promise<unknown>;

const twoSteps =
  (first: (n: number) => string, second: (n: number) => string): History =>
  async (database, between) => {
    await forDead(database, first);
    await between();
    await forDead(database, second);
  };

const HISTORIES: Record<string, History> = {
  'a queue': twoSteps(insert, deleteRow),
  'an overwrite with a short TTL': twoSteps(insert, (c) => `${insert(c)} USING TTL 5`),
  'an update, then a null': twoSteps(
    (c) => `UPDATE t SET v = 1 WHERE k = 0 AND c = ${c}`,
    (c) => `UPDATE t SET v = null WHERE k = 0 AND c = ${c}`,
  ),
  'a range deletion for each row': twoSteps(insert, (c) => `DELETE FROM t WHERE k = 0 AND c >= ${c} AND c < ${c + 1}`),
  'an ever longer range deletion': twoSteps(insert, (c) => `DELETE FROM t WHERE k = 0 AND c <= ${c}`),
  'a partition deletion': twoSteps(insert, () => 'DELETE FROM t WHERE k = 0'),
  'row deletions, then older rows': twoSteps(deleteRow, (c) => `${insert(c)} USING TIMESTAMP 1`),
  'a partition deletion, then older rows': twoSteps(
    () => 'DELETE FROM t WHERE k = 0',
    (c) => `${insert(c)} USING TIMESTAMP 1`,
  ),
  'expired rows': (database) => forDead(database, (c) => `${insert(c)} USING TTL 5`),
  'deletes during a flush': async (database) => {
    await forDead(database, insert);
    await Promise.all([database.flush(), forDead(database, deleteRow)]);
  },
  'deletes during a compaction': async (database) => {
    await forDead(database, insert);
    await database.flush();
    await Promise.all([database.compact(), forDead(database, deleteRow)]);
  },
};

const STATES: Record<string, (database: Database) => Promise<unknown>> = {
  'as written': (database) => database.store.settle(),
  'after a flush': (database) => database.flush(),
  'after a restart': (database) => database.restart(),
  'after a power cut': (database) => database.crash(),
};

const CASES = Object.keys(STATES).flatMap((state) => [true, false].map((flushed) => ({ state, flushed })));

async function open(table: string) {
  // Compaction would hide what the masks miss.
  return new Database(SMALL_NODES).open(
    KEYSPACE,
    `${table} WITH compaction = {'class': 'SizeTieredCompactionStrategy', 'enabled': false}`,
  );
}

async function play(table: string, history: History, { state, flushed }: (typeof CASES)[number], ...live: string[]) {
  const database = await open(table);
  await history(database, () => (flushed ? database.flush() : Promise.resolve()));
  for (const statement of live) await database.execute(statement);
  await STATES[state](database);
  database.nowMs += 10_000;
  return database;
}

describe.each(Object.keys(HISTORIES))('%s', (name) => {
  test.each(CASES)('costs the first read nothing $state (flushed between: $flushed)', async (when) => {
    const database = await play(when.flushed ? TABLE : PLAIN_TABLE, HISTORIES[name], when, ...TEN.map(insert));
    const select = 'SELECT c FROM t WHERE k = 0';
    expect(await traced(database, `${select} LIMIT 10`)).toEqual({ values: TEN, dead: 0 });
    expect(await traced(database, `${select} ORDER BY c DESC`)).toEqual({ values: TEN.toReversed(), dead: 0 });
  });
});

test.each(CASES)('dead partitions cost a scan nothing $state (flushed between: $flushed)', async (when) => {
  const row = (k: number) => `INSERT INTO t (k, c) VALUES (${k}, 7)`;
  const history = twoSteps(row, (k) => `DELETE FROM t WHERE k = ${k}`);
  const database = await play(PLAIN_TABLE, history, when, row(-1));
  expect(await traced(database, 'SELECT k FROM t')).toEqual({ values: [-1], dead: 0 });
});

describe.each([
  ['removed', (n: number) => `DELETE m[${n}] FROM t WHERE k = 0 AND c = 0`],
  ['overwritten', () => 'UPDATE t SET m = {} WHERE k = 0 AND c = 0'],
  ['deleted with their row', () => deleteRow(0)],
])('map elements that were %s', (_, kill) => {
  test.each(CASES)('cost a read nothing $state (flushed between: $flushed)', async (when) => {
    const put = (n: number) => `UPDATE t SET m[${n}] = 1 WHERE k = 0 AND c = 0`;
    const database = await play(TABLE, twoSteps(put, kill), when, ...TEN.map(put));
    // A map's value starts with its size.
    expect(await traced(database, 'SELECT m FROM t WHERE k = 0')).toEqual({ values: [10], dead: 0 });
  });
});

test('a read that meets unmasked dead rows counts them, and spares the next read', async () => {
  const database = await open(PLAIN_TABLE);
  await forDead(database, (c) => `UPDATE t SET v = 1 WHERE k = 0 AND c = ${c}`);
  await database.execute('ALTER TABLE t DROP v');
  expect(await traced(database, 'SELECT c FROM t')).toEqual({ values: [], dead: DEAD - 10 });
  expect(await traced(database, 'SELECT c FROM t')).toEqual({ values: [], dead: 0 });
});

test('lost masks are rebuilt without a read', async () => {
  const database = await play(PLAIN_TABLE, HISTORIES['a queue'], { state: 'after a flush', flushed: true });
  await database.close();
  const [first, second] = database.paths('Mask.db');
  await database.files.remove(second);
  database.files.open(first).truncate(20);
  await database.open();
  await database.store.settle();
  expect(await traced(database, 'SELECT c FROM t')).toEqual({ values: [], dead: 0 });
});

test('a clock that steps back shows again what had only expired', async () => {
  const database = await open(PLAIN_TABLE);
  await database.execute(insert(1));
  await database.flush();
  await database.execute(`${insert(1)} USING TTL 5`);
  await database.flush();
  database.nowMs += 10_000;
  expect(await database.ints('SELECT ttl(v) FROM t')).toEqual([]);
  await database.restart();
  database.nowMs -= 8000;
  expect(await database.ints('SELECT ttl(v) FROM t')).toEqual([3]);
});
