/** What scripts cannot send: values bound as bytes, well formed or not. */
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { InvalidRequestError } from '../../src/base/errors.ts';
import type { DataType } from '../../src/types/data-type.ts';
import { type Json, JsonDouble, JsonObject, parseJson } from '../../src/types/json-reader.ts';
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
  TINYINT,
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
  ['int', INT, fc.integer()],
  ['tinyint', TINYINT, fc.integer({ min: -128, max: 127 })],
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
    expect(type.fromJson(parseJson(jsonOf(type, bytes))!)).toEqual(bytes);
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
    if (json instanceof JsonObject)
      return Object.fromEntries(json.keys.map((key, i) => [key, rounded(json.values[i])]));
    if (json instanceof JsonDouble) return json.value;
    return Array.isArray(json) ? json.map(rounded) : typeof json === 'bigint' ? Number(json) : json;
  };
  fc.assert(
    fc.property(fc.jsonValue({ stringUnit: 'binary' }), fc.constantFrom('', ' ', '\t\r'), (value, indent) => {
      const text = JSON.stringify(value, undefined, indent);
      expect(rounded(parseJson(text))).toEqual(JSON.parse(text));
    }),
  );
  expect(parseJson(' [9007199254740993,-1E+2, "\\\\", ",:]"] ')).toEqual([
    9007199254740993n,
    new JsonDouble(-100),
    '\\',
    ',:]',
  ]);
});

test('a text is refused as JSON just where JSON.parse refuses it', () => {
  const accepts = (parse: (text: string) => unknown, text: string) => {
    try {
      parse(text);
      return true;
    } catch (error) {
      if (error instanceof SyntaxError) return false;
      throw error;
    }
  };
  const pieces = fc.constantFrom(
    ...'[ ] { } , : " "a" "a": \\ 0 1 - + . e E true nul null'.split(' '),
    ' ',
    '\n',
    '\0',
  );
  const texts = fc.array(pieces, { maxLength: 6 }).map((parts) => parts.join(''));
  const framed = fc.tuple(fc.constantFrom('%', '[%]', '{%}', '{"a":%}', '"%"', '1%'), texts);
  const property = fc.property(framed, ([frame, inner]) => {
    const text = frame.replace('%', inner);
    return accepts(parseJson, text) === accepts(JSON.parse, text);
  });
  fc.assert(property, { seed: 4, numRuns: 5000 });
});

test('a set comes out as its distinct members in order', () => {
  const type = setOf(INT);
  const property = fc.property(fc.array(fc.integer({ min: -40, max: 40 }), { size: 'medium' }), (members) => {
    expect(type.decode(type.encode(members))).toEqual([...new Set(members)].toSorted((a, b) => a - b));
  });
  fc.assert(property, { seed: 5 });
});

test('JSON whose escapes double at every level of keys is refused, rather than built', () => {
  let [type, value]: [DataType, Buffer] = [TEXT, TEXT.encode('a')];
  for (let level = 0; level < 40; level++) [type, value] = [mapOf(type, INT), packItems('map', [value, INT.encode(1)])];
  expect(() => jsonOf(type, value)).toThrow('MiB as JSON');
});
