/** What scripts cannot send: values bound as bytes, well formed or not. */
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { InvalidRequestError } from '../../src/base/errors.ts';
import type { DataType } from '../../src/types/data-type.ts';
import { parseJson } from '../../src/types/json-reader.ts';
import type { Json } from '../../src/types/json.ts';
import { encodeValue, jsonOf, literalOf } from '../../src/types/native.ts';
import { sortKeyOf } from '../../src/types/order.ts';
import { normalize, packItems } from '../../src/types/packing.ts';
import {
  BIGINT,
  DATE,
  DECIMAL,
  DOUBLE,
  DURATION,
  FLOAT,
  INET,
  INT,
  listOf,
  mapOf,
  NATIVE_TYPES,
  setOf,
  TEXT,
  tupleOf,
  VARINT,
  vectorOf,
} from '../../src/types/types.ts';

const COMPOSITES = [
  listOf(TEXT),
  mapOf(VARINT, setOf(INT)),
  tupleOf([TEXT, listOf(INT)]),
  vectorOf(TEXT, 2),
  vectorOf(FLOAT, 2),
];

test.each([...new Set(NATIVE_TYPES.values()), ...COMPOSITES])('any bytes are refused or usable as $cql', (type) => {
  const words = fc.array(
    fc.constantFrom('00000000', '00000001', '00000004', 'ffffffff', '7fffffff', '01', '00', '10'),
    { maxLength: 6 },
  );
  const property = fc.property(words, (hex) => {
    const value = Buffer.from(hex.join(''), 'hex');
    try {
      type.validate(value);
    } catch (error) {
      return error instanceof InvalidRequestError;
    }
    parseJson(jsonOf(type, value));
    return sortKeyOf(type)(normalize(type, value)).length > 0 && typeof literalOf(type, value) === 'string';
  });
  fc.assert(property, { seed: 2, numRuns: 1000 });
});

const finite = { noNaN: true, noDefaultInfinity: true };
const natural = (bits: bigint) => fc.bigInt(0n, 2n ** bits - 1n);

test.each<[string, DataType, fc.Arbitrary<unknown>]>([
  ['bigint', BIGINT, fc.bigInt(-(2n ** 63n), 2n ** 63n - 1n)],
  ['varint', VARINT, fc.bigInt()],
  ['float', FLOAT, fc.float(finite)],
  ['double', DOUBLE, fc.double(finite)],
  ['date', DATE, fc.integer()],
  ['inet', INET, fc.oneof(fc.ipV4(), fc.ipV6())],
  [
    'duration',
    DURATION,
    fc.record({ months: natural(31n), days: natural(31n), nanoseconds: fc.bigInt(1n, 2n ** 63n - 1n) }),
  ],
  ['map', mapOf(listOf(TEXT), TEXT), fc.array(fc.tuple(fc.array(fc.string()), fc.string({ unit: 'binary' })))],
])('%s survives JSON', (_, type, values) => {
  const property = fc.property(values, (value) => {
    const bytes = encodeValue(type, value);
    expect(type.fromJson(parseJson(type.toJson(bytes))!)).toEqual(bytes);
  });
  fc.assert(property, { seed: 3, numRuns: 300 });
});

test('bound sets and maps are sorted at every depth, and the last duplicate stays', () => {
  const set = (...members: number[]) =>
    packItems(
      'set',
      members.map((member) => INT.encode(member)),
    );
  const type = mapOf(setOf(INT), TEXT);
  const bound = packItems('map', [
    set(2, 1),
    TEXT.encode('first'),
    set(-1),
    TEXT.encode('other'),
    set(1, 2, 1),
    TEXT.encode('last'),
  ]);
  expect(type.toLiteral(normalize(type, bound))).toBe("{{-1}: 'other', {1, 2}: 'last'}");
});

test('numbers and JSON past the limits are refused', () => {
  expect(() => VARINT.validate(Buffer.alloc(65_536))).toThrow('at most 65535 bytes');
  expect(() => DECIMAL.parse('9'.repeat(1_000_000))).toThrow('at most 65535 bytes');
  expect(() => parseJson('['.repeat(300) + ']'.repeat(300))).toThrow('nested more than 256 deep');
});

test('JSON is read as JSON.parse reads it, but for its integers', () => {
  const rounded = (json: Json): unknown => {
    if (json instanceof Map) return Object.fromEntries([...json].map(([key, value]) => [key, rounded(value)]));
    return Array.isArray(json) ? json.map(rounded) : typeof json === 'bigint' ? Number(json) : json;
  };
  fc.assert(
    fc.property(fc.jsonValue({ stringUnit: 'binary' }), fc.constantFrom('', ' ', '\t\r'), (value, indent) => {
      const text = JSON.stringify(value, undefined, indent);
      expect(rounded(parseJson(text))).toEqual(JSON.parse(text));
    }),
  );
  expect(parseJson(' [9007199254740993,-1E+2, "\\\\", ",:]"] ')).toEqual([9007199254740993n, -100, '\\', ',:]']);
});
