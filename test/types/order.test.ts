/** The ordered form of each type, against comparisons of the values themselves. */
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import type { Decimal } from '../../src/types/big-numbers.ts';
import type { DataType } from '../../src/types/data-type.ts';
import { encodeValue } from '../../src/types/native.ts';
import { comparatorOf, sortKeyOf } from '../../src/types/order.ts';
import { packFields, packItems } from '../../src/types/packing.ts';
import * as types from '../../src/types/types.ts';

/** Values of a type, each with a rank: numbers, or lists of ranks that compare item by item. */
type Rank = number | bigint | readonly Rank[];

interface Domain {
  readonly type: DataType;
  readonly values: fc.Arbitrary<{ bytes: Buffer; rank: Rank }>;
}

function compareRanks(a: Rank, b: Rank): number {
  if (typeof a !== 'object' || typeof b !== 'object') return a < b ? -1 : a > b ? 1 : 0;
  for (let i = 0; i < Math.min(a.length, b.length); i++) {
    const order = compareRanks(a[i], b[i]);
    if (order !== 0) return order;
  }
  return Math.sign(a.length - b.length);
}

function domain<T>(
  type: DataType,
  values: fc.Arbitrary<T>,
  rank: (value: T) => Rank,
  encode = (value: T) => encodeValue(type, value),
): Domain {
  return { type, values: values.map((value) => ({ bytes: encode(value), rank: rank(value) })) };
}

function withEmpty({ type, values }: Domain): Domain {
  const empty = fc.constant({ bytes: Buffer.alloc(0), rank: [] });
  return {
    type,
    values: fc.oneof(
      { weight: 9, arbitrary: values.map(({ bytes, rank }) => ({ bytes, rank: [rank] })) },
      { weight: 1, arbitrary: empty },
    ),
  };
}

const edgyBytes = (minLength: number, maxLength: number) =>
  fc.array(fc.constantFrom(0, 0, 0, 1, 0x7f, 0x80, 0xff), { minLength, maxLength }).map((bytes) => Buffer.from(bytes));

const floatRank = (value: number): Rank => (Number.isNaN(value) ? [1] : [0, value, 1 / value]);
const decimalRank = ({ unscaled, scale }: Decimal) => unscaled * 10n ** BigInt(6 - scale);
const same = <T>(value: T) => value;

/** The halves come from small pools, so that ties in time are common. */
function uuids(versions: number[]) {
  return fc
    .tuple(fc.oneof(edgyBytes(8, 8), fc.constant(Buffer.alloc(8))), edgyBytes(8, 8), fc.constantFrom(...versions))
    .map(([head, tail, version]) => {
      const value = Buffer.concat([head, tail]);
      value[6] = (value[6] & 0x0f) | (version << 4);
      return value;
    });
}

const timeOf = (uuid: Buffer) => [uuid.readUInt16BE(6), uuid.readUInt16BE(4), uuid.readUInt32BE(0)];

const int = withEmpty(domain(types.INT, fc.oneof(fc.integer(), fc.integer({ min: -1, max: 1 })), same));
const blob = domain(types.BLOB, edgyBytes(0, 4), (value) => [...value]);

function listsOf(element: Domain): Domain {
  return domain(
    types.listOf(element.type, true),
    fc.array(element.values, { maxLength: 3 }),
    (items) => items.map((item) => item.rank),
    (items) =>
      packItems(
        'list',
        items.map((item) => item.bytes),
      ),
  );
}

function tuplesOf(elements: Domain[]): Domain {
  const fields = fc
    .tuple(
      fc.tuple(...elements.map(({ values }) => fc.option(values, { freq: 3 }))),
      fc.integer({ min: 1, max: elements.length }),
    )
    .map(([all, count]) => all.slice(0, count));
  return domain(
    types.tupleOf(elements.map(({ type }) => type)),
    fields,
    (given) => elements.map((_, i) => (given[i] ? [given[i].rank] : [])),
    (given) => packFields(given.map((field) => field?.bytes ?? null)),
  );
}

const DOMAINS: Domain[] = [
  int,
  blob,
  domain(types.SMALLINT, fc.integer({ min: -32768, max: 32767 }), same),
  domain(types.DATE, fc.integer(), same),
  domain(types.TEXT, fc.string({ unit: 'binary', maxLength: 3 }), (text) =>
    Array.from(text, (letter) => letter.codePointAt(0)!),
  ),
  ...[
    domain(types.BIGINT, fc.bigInt(-(2n ** 63n), 2n ** 63n - 1n), same),
    domain(types.VARINT, fc.bigInt(), same),
    domain(types.VARINT, edgyBytes(1, 5), (value) => value.readIntBE(0, value.length), same),
    domain(
      types.DECIMAL,
      fc.record({
        unscaled: fc.oneof(fc.bigInt(-1200n, 1200n), fc.constantFrom(0n, 1n, 10n, -1n, -100n)),
        scale: fc.integer({ min: -2, max: 3 }),
      }),
      decimalRank,
    ),
    domain(types.FLOAT, fc.float(), floatRank),
    domain(types.DOUBLE, fc.double(), floatRank),
    domain(
      types.UUID,
      uuids([1, 1, 4]),
      (value) => [value[6] >> 4, value[6] >> 4 === 1 ? timeOf(value) : [...value], [...value]],
      same,
    ),
    domain(types.TIMEUUID, uuids([1]), (value) => [timeOf(value), [...new Int8Array(value.subarray(8))]], same),
  ].map(withEmpty),
  domain(types.INET, fc.oneof(edgyBytes(4, 4), edgyBytes(16, 16)), (value) => [...value], same),
  listsOf(listsOf(blob)),
  withEmpty(tuplesOf([int, listsOf(int), blob])),
  listsOf(tuplesOf([blob, int])),
];

describe.each(DOMAINS.map((each) => [each.type.cql, each] as const))('%s', (_, { type, values }) => {
  const sortKey = sortKeyOf(type);
  const compare = comparatorOf(type);

  test('forms sort as the values do, and none is a prefix of another', () => {
    const property = fc.property(values, values, (a, b) => {
      type.validate(a.bytes);
      const [first, second] = [sortKey(a.bytes), sortKey(b.bytes)];
      const expected = compareRanks(a.rank, b.rank);
      expect(first < second ? -1 : first > second ? 1 : 0).toBe(expected);
      expect(Math.sign(compare(a.bytes, b.bytes))).toBe(expected);
      expect(first.startsWith(second)).toBe(expected === 0);
      expect([0x00, 0xff]).not.toContain(first.charCodeAt(0));
    });
    fc.assert(property, { seed: 1, numRuns: 1000 });
  });
});

test('a key keeps its form when its user type gains a field', () => {
  const x = { name: 'x', type: types.INT };
  const before = types.userType('ks', 'point', [x], true);
  const after = types.userType('ks', 'point', [x, { name: 'y', type: types.INT }], true);
  expect(sortKeyOf(after)(after.encode([1, null]))).toBe(sortKeyOf(before)(before.encode([1])));
});
