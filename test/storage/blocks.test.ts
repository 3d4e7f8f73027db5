import { createHash } from 'node:crypto';
import fc from 'fast-check';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { Slice, viewOf } from '../../src/base/slice.ts';
import { Writer } from '../../src/base/writer.ts';
import { Block } from '../../src/storage/block/block.ts';
import { BlockInput, SpareWords } from '../../src/storage/block/input.ts';
import { readValues } from '../../src/storage/block/values.ts';
import { ValueList, ValuesWriter } from '../../src/storage/block/values-writer.ts';
import { chooser } from '../model/generator.ts';
import { Database, KEYSPACE } from './database.ts';

const SEEDED = { seed: 6, numRuns: 150 };

/** Stores columns one after another, checks that every byte comes back, and returns the bits that a value took. */
function roundTrip(...columns: Buffer[][]) {
  const writer = new ValuesWriter(512);
  const out = new Writer();
  for (const values of columns) {
    const list = new ValueList();
    for (const value of values) list.add(Slice.of(value));
    writer.write(list, out);
  }
  const bits = (8 * out.length) / columns[0].length;
  out.i32(0);
  const input = new BlockInput(viewOf(out.cutBuffer()), new SpareWords());
  const stored = columns.map((values) => readValues(input, values.length));
  for (const [i, values] of columns.entries()) {
    const read = (index: number) => stored[i].locate(index, new Slice(), out).toBuffer().toString('hex');
    // As when a block is evicted under a cursor, and another takes its memory.
    read(values.length >> 1);
    const { words } = input;
    input.forget();
    words.fill(7);
    const back = values.map((_, index) => read(index));
    expect(back.join()).toBe(values.map((value) => value.toString('hex')).join());
  }
  return bits;
}

function sized(size: number, write: (bytes: Buffer) => void) {
  const bytes = Buffer.alloc(size);
  write(bytes);
  return bytes;
}

const double = (value: number) => sized(8, (bytes) => bytes.writeDoubleBE(value));
const float = (value: number) => sized(4, (bytes) => bytes.writeFloatBE(value));
const bigint = (value: bigint | number) => sized(8, (bytes) => bytes.writeBigInt64BE(BigInt.asIntN(64, BigInt(value))));
const series = <T>(make: (n: number) => T) => Array.from({ length: 512 }, (_, n) => make(n));
const column = <T>(value: fc.Arbitrary<T>) => fc.array(value, { minLength: 1, maxLength: 512, size: 'max' });
const rarely = <T>(usual: fc.Arbitrary<T>, rare: fc.Arbitrary<T>) =>
  fc.oneof({ arbitrary: usual, weight: 30 }, { arbitrary: rare, weight: 1 });

describe('a column gives back every byte of', () => {
  const odd = fc.constantFrom(NaN, -0, Infinity, -Infinity, Number.MAX_VALUE, Number.MIN_VALUE, 2 ** 53, 0.1 + 0.2);

  test.each([double, float])('decimals among odd floats, as $name', (encode) => {
    const nanWithPayload = encode(NaN).fill(0xff, 2);
    const decimals = fc.integer({ min: -99_999, max: 99_999 }).map((whole) => encode(whole / 100));
    const values = column(rarely(decimals, fc.oneof(odd.map(encode), fc.constant(nanWithPayload))));
    fc.assert(
      fc.property(values, (some) => void roundTrip(some)),
      SEEDED,
    );
  });

  test('integers that step, leap and wrap around', () => {
    const starts = fc.constantFrom(0n, -50n, 2n ** 63n - 99n, 2n ** 32n - 99n, 1_800_000_000_000_000n);
    const leaps = fc.oneof(fc.bigInt(-(2n ** 63n), 2n ** 63n), fc.constantFrom(2n ** 31n, -(2n ** 31n)));
    const steps = fc.nat(31).chain((bits) => column(rarely(fc.bigInt(0n, 2n ** BigInt(bits)), leaps)));
    fc.assert(
      fc.property(starts, steps, fc.constantFrom(1n, 1000n, 2n ** 31n), fc.nat(7), (value, all, factor, cut) => {
        roundTrip(all.map((step) => bigint((value += step * factor)).subarray(cut)));
      }),
      SEEDED,
    );
  });

  test('strings of any length, repeated or not, beside their mirror image', () => {
    const strings = fc.uint8Array({ maxLength: 40 }).map((bytes) => Buffer.from(bytes));
    const choices = fc.array(strings, { minLength: 1, maxLength: 40, size: 'max' });
    fc.assert(
      fc.property(choices, column(fc.nat()), (distinct, picks) => {
        const values = picks.map((pick) => distinct[pick % distinct.length]);
        roundTrip(
          values,
          values.map((value) => Buffer.from(value.map((byte) => ~byte))),
        );
      }),
      SEEDED,
    );
  });
});

test('a value takes about as many bits as it has noise', () => {
  const choose = chooser(1);
  const times = series((n) => bigint(1_800_000_000_000 + 1000 * n + choose(64)));
  expect(roundTrip(series((n) => bigint(1000 * n)))).toBeLessThan(0.5);
  expect(roundTrip(times)).toBeLessThan(7.5);
  expect(roundTrip(times, times)).toBeLessThan(7.7);
  expect(roundTrip(series((n) => double((48_000_000 + n * n + choose(16)) / 1e6)))).toBeLessThan(6.5);
  expect(roundTrip(series((n) => (n === 99 ? float(NaN) : float(choose(256) / 10))))).toBeLessThan(9.5);
  expect(roundTrip(series(() => Buffer.from(['parked', 'idle', 'driving', 'towed'][choose(4)])))).toBeLessThan(3.6);
  expect(roundTrip(series(() => Buffer.from(['EUR', 'USD', 'JPY', 'CHF'][choose(4)])))).toBeLessThan(3.6);
  let at = 0;
  expect(roundTrip(series(() => bigint((at += choose(choose(3) === 0 ? 4096 : 4)))))).toBeLessThan(9.5);
});

test('rows read from blocks are those that were read from the memtable', async () => {
  const choose = chooser(2);
  const database = await new Database().open(
    KEYSPACE,
    `CREATE TABLE t (k int, at timestamp, s int STATIC, x double, n bigint, note text, PRIMARY KEY (k, at))
     WITH CLUSTERING ORDER BY (at DESC)`,
    'CREATE TABLE u (k text, at decimal, x double, n bigint, note text, PRIMARY KEY (k, at))',
    'INSERT INTO t (k, s) VALUES (1, 7)',
  );
  const writes = Array.from({ length: 3000 }, (_, n) => {
    const values = [
      n % 97 === 0 ? ['NaN', '-0.0', 'null'][choose(3)] : choose(9999) / 100,
      2n ** 63n - BigInt(1 + choose(99)),
      n % 5 === 0 ? 'null' : `'${'ab'.repeat(choose(3))}'`,
    ].join();
    const using = `USING TIMESTAMP ${2n ** 62n + BigInt(n)} AND TTL ${n % 500 < 50 ? 10 : 1000 * choose(2)}`;
    return [
      `INSERT INTO t (k, at, x, n, note) VALUES (${n % 3}, ${1000 * n + choose(50)}, ${values}) ${using}`,
      `INSERT INTO u (k, at, x, n, note) VALUES ('${n >> 3}', ${n}.${'0'.repeat(1 + (n % 2))}, ${values}) ${using}`,
      `UPDATE t USING TTL 10 SET note = 'soon gone' WHERE k = 2 AND at = ${1000 * n}`,
    ].slice(0, n % 40 === 0 ? 3 : 2);
  });
  await Promise.all(writes.flat().map((write) => database.execute(write)));
  const queries = [
    'SELECT * FROM t',
    'SELECT * FROM u',
    'SELECT DISTINCT k FROM u',
    'SELECT at, writetime(x), ttl(note) FROM t WHERE k IN (0, 1)',
    'SELECT * FROM t WHERE k = 1 AND at > 99000 AND at <= 2222000 ORDER BY at ASC',
    'SELECT * FROM u PER PARTITION LIMIT 3',
    'SELECT JSON * FROM u WHERE x > 90 ALLOW FILTERING',
    'SELECT count(*), count(note), min(x), max(x), max(note), sum(n), min(at), max(s) FROM t',
    'SELECT k, at, avg(x), max(x), sum(x + 1), count(*) FROM t GROUP BY k, floor(at, 1m)',
    'SELECT at, min(x) FROM t WHERE k = 2 GROUP BY floor(at, 5m) ORDER BY at ASC LIMIT 7',
    'SELECT k, at, count(*) FROM t GROUP BY k, floor(at, 1m) PER PARTITION LIMIT 2',
    'SELECT k, max(at), count(*) FROM u GROUP BY k',
  ];
  const { nowMs } = database;
  const answers = async () => {
    const all = [];
    for (const [laterMs, pageSize] of [
      [0, 5000],
      [20_000, 37],
    ]) {
      database.nowMs = nowMs + laterMs;
      for (const query of queries) {
        const { rows } = await database.execute(query, pageSize);
        all.push(rows.map((row) => row.map((value) => value?.toString('hex')).join()).join('\n'));
      }
    }
    database.nowMs = nowMs;
    return all;
  };
  const expected = await answers();
  expect(expected).not.toContain('');
  await database.restart();
  expect(await answers()).toEqual(expected);
});

test('a grouped read that ends at its limit does not fail on the rows beyond', async () => {
  const database = await new Database().open(
    KEYSPACE,
    'CREATE TABLE t (k int, at timestamp, PRIMARY KEY (k, at)) WITH CLUSTERING ORDER BY (at DESC)',
  );
  const times = Array.from({ length: 140 }, (_, n) => n + 60_000 * (Math.sign(n - 69) + 1));
  await Promise.all(times.map((at) => database.execute(`INSERT INTO t (k, at) VALUES (0, ${at})`)));
  const newest = () =>
    database.ints('SELECT cast(count(*) AS int) FROM t WHERE k = 0 GROUP BY floor(at, 1m, 60000) LIMIT 1');
  expect(await newest()).toEqual([70]);
  await database.flush();
  expect(await newest()).toEqual([70]);
});

test('the timestamps of all the columns of a row in a block cost one decoding of it', async () => {
  const names = Array.from({ length: 20 }, (_, n) => `v${n}`);
  const database = await new Database().open(
    KEYSPACE,
    `CREATE TABLE t (k int PRIMARY KEY, ${names.map((name) => `${name} int`).join()})`,
    ...[1, 2].map(
      (k) => `INSERT INTO t (k, ${names.join()}) VALUES (${k}, ${names.map(() => 0).join()}) USING TTL ${k}`,
    ),
  );
  await database.flush();
  const absorb = vi.spyOn(Block.prototype, 'absorb');
  onTestFinished(() => absorb.mockRestore());
  const { rows } = await database.execute(`SELECT ${names.map((name) => `ttl(${name})`).join()} FROM t`);
  expect(rows.map((row) => row[19]!.readInt32BE())).toEqual([1, 2]);
  expect(absorb).toHaveBeenCalledTimes(2);
});

test.for([
  { type: 'double', value: (n) => `${Math.sin(n)}`, isColumnar: true },
  { type: 'blob', value: (n) => `0x${createHash('sha512').update(`${n}`).digest('hex').repeat(2)}`, isColumnar: false },
])('rows of a random $type are stored by column only if that pays', async ({ type, value, isColumnar }) => {
  const database = await new Database().open(KEYSPACE, `CREATE TABLE t (k int, c int, v ${type}, PRIMARY KEY (k, c))`);
  const inserts = Array.from({ length: 1500 }, (_, c) => `INSERT INTO t (k, c, v) VALUES (0, ${c}, ${value(c)})`);
  await database.execute(`BEGIN UNLOGGED BATCH ${inserts.join('; ')} APPLY BATCH`);
  await database.flush();
  const { root } = database.store.storeOf(database.tables[0]).sstables[0].entries;
  expect(root.child(root.count - 1) instanceof Block).toBe(isColumnar);
  expect(await database.ints('SELECT cast(count(v) AS int) FROM t')).toEqual([1500]);
});
