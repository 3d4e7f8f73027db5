/** Random types, and literals of them. Each type has few values, so that statements meet each other's rows. */
import type { Dice } from './dice.ts';

export interface Field {
  readonly name: string;
  readonly type: Type;
}

export type Type =
  | { readonly kind: 'native'; readonly name: string }
  | { readonly kind: 'list' | 'set'; readonly frozen: boolean; readonly element: Type }
  | { readonly kind: 'map'; readonly frozen: boolean; readonly key: Type; readonly element: Type }
  | { readonly kind: 'tuple'; readonly elements: readonly Type[] }
  | { readonly kind: 'user'; readonly frozen: boolean; readonly name: string; readonly fields: readonly Field[] }
  | { readonly kind: 'vector'; readonly element: Type; readonly dimension: number };

export type UserType = Extract<Type, { kind: 'user' }>;

const quoted = (...texts: string[]): string[] => texts.map((text) => `'${text}'`);

const LITERALS: Readonly<Record<string, readonly string[]>> = {
  int: ['0', '1', '2', '-1', '7', '100', '2147483647', '-2147483648'],
  bigint: ['0', '1', '-3', '42', '9007199254740993', '9223372036854775807', '-9223372036854775808'],
  smallint: ['0', '1', '-2', '300', '32767', '-32768'],
  tinyint: ['0', '1', '-2', '11', '127', '-128'],
  varint: ['0', '1', '-1', '255', '-129', '123456789012345678901234567890'],
  float: ['0.0', '1.5', '-2.25', '3', '0.1', '1e10', '-0.0', 'NaN', 'Infinity'],
  double: ['0.0', '1.5', '-2.25', '3', '0.1', '1e100', '1e-7', 'NaN', '-Infinity'],
  decimal: ['0', '1.5', '-2.25', '3', '0.001', '12345678901234567890.5', '7e3'],
  counter: ['0', '1', '2', '-3', '1000', '9223372036854775807'],
  text: quoted('a', 'b', 'ab', 'B', '', "it''s", 'é', '日本', '🙂', 'a "b" \\'),
  ascii: quoted('a', 'b', 'ab', 'Z', '', 'x y'),
  blob: ['0x00', '0x01', '0xff', '0x0001', '0xcafe', '0x', '0x00000007'],
  boolean: ['true', 'false'],
  inet: quoted('127.0.0.1', '10.0.0.2', '255.255.255.255', '::1', '2001:db8::ff00:42:8329'),
  date: quoted('1970-01-01', '2024-02-29', '1969-12-31', '2038-01-20', '1900-03-01'),
  time: quoted('00:00:00', '12:30:45', '08:00:00.5', '23:59:59.999999999'),
  timestamp: [
    '0',
    '-1',
    '1700000000123',
    ...quoted('2024-02-29 12:00:00+0000', '1999-12-31T23:59:59.999Z', '2011-02-03 04:05-0800'),
  ],
  duration: ['1s', '2h30m', '-3d', '1mo', '1y2mo3d4h', '500ms', 'P2W'],
  uuid: [
    '00000000-0000-4000-8000-000000000000',
    'ffffffff-ffff-4fff-bfff-ffffffffffff',
    '7f3c1a52-9b0e-4d11-a2c4-5e6f70819203',
    '50554d6e-29bb-11e5-b345-feff819cdc9f',
    'f0554d6e-29ba-11e5-b345-feff819cdc9f',
  ],
  timeuuid: [
    '50554d6e-29bb-11e5-b345-feff819cdc9f',
    '50554d6e-29bb-11e5-8000-000000000001',
    'f0554d6e-29ba-11e5-b345-feff819cdc9f',
    '00000000-0000-1000-8080-808080808080',
    '13814000-1dd2-11b2-bf7f-7f7f7f7f7f7f',
  ],
};

export const NUMBERS = 'int bigint smallint tinyint varint float double decimal';
export const NATIVES = Object.keys(LITERALS).filter((name) => name !== 'counter');

/** Cassandra stores a blob in a tinyint, and most constants in a tuple, as unchecked bytes. Neither is generated. */
const MISTAKEN = NATIVES.filter((name) => name !== 'blob');

export function native(name: string): Type {
  return { kind: 'native', name };
}

export function nativeName(type: Type): string {
  return type.kind === 'native' ? type.name : '';
}

export function isNumber(type: Type): boolean {
  return `${NUMBERS} counter`.split(' ').includes(nativeName(type));
}

export function isMultiCell(type: Type): boolean {
  return 'frozen' in type && !type.frozen;
}

export interface Place {
  readonly depth: number;
  readonly frozen: boolean;
  /** Keys and members of sets need an order, which durations lack. */
  readonly ordered: boolean;
  readonly userTypes: readonly UserType[];
}

export function randomType(dice: Dice, place: Place): Type {
  const { depth, userTypes } = place;
  const frozen = place.frozen || dice.chance(25);
  const inner = (ordered = place.ordered) => randomType(dice, { userTypes, depth: depth - 1, frozen: true, ordered });
  const nests = depth > 0 ? 1 : 0;
  return dice.weighted<Type>([
    [8, () => native(dice.word('int text'))],
    [16, () => native(dice.pick(place.ordered ? NATIVES.filter((name) => name !== 'duration') : NATIVES))],
    [3 * nests, () => ({ kind: 'list', frozen, element: inner() })],
    [3 * nests, () => ({ kind: 'set', frozen, element: inner(true) })],
    [3 * nests, () => ({ kind: 'map', frozen, key: inner(true), element: inner() })],
    [2 * nests, () => ({ kind: 'tuple', elements: dice.times(1, 3, () => inner()) })],
    [userTypes.length > 0 ? 3 * nests : 0, () => ({ ...dice.pick(userTypes), frozen })],
    [
      nests,
      () => ({ kind: 'vector', element: native(dice.word('float float int bigint')), dimension: 1 + dice.below(3) }),
    ],
  ]);
}

export function typeText(type: Type): string {
  if (type.kind === 'native') return type.name;
  if (type.kind === 'tuple') return `tuple<${type.elements.map(typeText).join(', ')}>`;
  if (type.kind === 'vector') return `vector<${typeText(type.element)}, ${type.dimension}>`;
  const parts = type.kind === 'user' ? [] : type.kind === 'map' ? [type.key, type.element] : [type.element];
  const text = type.kind === 'user' ? type.name : `${type.kind}<${parts.map(typeText).join(', ')}>`;
  return type.frozen ? `frozen<${text}>` : text;
}

export function literal(dice: Dice, type: Type): string {
  const of = (part: Type) => literal(dice, part);
  const several = (make: () => string) => dice.times(dice.chance(10) ? 0 : 1, 3, make).join(', ');
  const orNull = (part: Type) => (dice.chance(10) ? 'null' : of(part));
  switch (type.kind) {
    case 'native':
      return dice.pick(dice.chance(50) ? LITERALS[type.name].slice(0, 3) : LITERALS[type.name]);
    case 'list':
      return `[${several(() => of(type.element))}]`;
    case 'set':
      return `{${several(() => of(type.element))}}`;
    case 'map': {
      // Which of a repeated key's values Cassandra keeps depends on their addresses in memory.
      const keys = new Set(dice.times(dice.chance(10) ? 0 : 1, type.key.kind === 'native' ? 3 : 1, () => of(type.key)));
      return `{${Array.from(keys, (key) => `${key}: ${of(type.element)}`).join(', ')}}`;
    }
    case 'tuple':
      return `(${type.elements.map(orNull).join(', ')})`;
    case 'user':
      return `{${dice
        .some(type.fields, 4)
        .map((field) => `${field.name}: ${orNull(field.type)}`)
        .join(', ')}}`;
    default:
      return `[${dice.times(type.dimension, type.dimension, () => of(type.element)).join(', ')}]`;
  }
}

/** As JSON, within a CQL string. */
export function json(dice: Dice, type: Type): string {
  const of = (part: Type) => json(dice, part);
  switch (type.kind) {
    case 'native': {
      const text = literal(dice, type);
      if (/^(-?\d{1,9}(\.\d+)?|true|false)$/.test(text) && type.name !== 'timestamp' && dice.chance(80)) return text;
      return JSON.stringify(text.replace(/^'(.*)'$/, '$1'));
    }
    case 'map': {
      const key = of(type.key);
      return `{${key.startsWith('"') ? key : JSON.stringify(key)}: ${of(type.element)}}`;
    }
    case 'tuple':
      return `[${type.elements.map(of).join(', ')}]`;
    case 'user':
      return `{${dice
        .some(type.fields, 3)
        .map((field) => `"${field.name}": ${of(field.type)}`)
        .join(', ')}}`;
    default: {
      const [least, most] = type.kind === 'vector' ? [type.dimension, type.dimension] : [0, 3];
      return `[${dice.times(least, most, () => of(type.element)).join(', ')}]`;
    }
  }
}

/** A literal, or now and then another kind of term, or one of the wrong type. */
export function term(dice: Dice, type: Type): string {
  const name = nativeName(type);
  const isFloat = name === 'float' || name === 'double';
  const plain = () => literal(dice, type);
  // The bits of a computed NaN are the processor's choice, and in a key they would decide its token.
  const second = () => (isFloat ? dice.word('1.5 -2.25 3') : plain());
  return dice.weighted([
    [180, plain],
    [type.kind === 'tuple' ? 0 : 2, () => literal(dice, native(dice.pick(MISTAKEN)))],
    [4, () => `${dice.word('from_json fromJson')}('${json(dice, type)}')`],
    [name ? 4 : 0, () => `(${name}) ${plain()}`],
    [name && name !== 'blob' ? 3 : 0, () => `blob_as_${name}(${name}_as_blob(${plain()}))`],
    [
      isNumber(type) ? 8 : 0,
      () => `(${name}) ${plain()} ${dice.word(isFloat ? '+ - * /' : '+ - * / %')} (${name}) ${second()}`,
    ],
    [
      name === 'timeuuid' ? 10 : 0,
      () => `${dice.word('min_timeuuid maxTimeuuid')}(${literal(dice, native('timestamp'))})`,
    ],
    [
      name === 'timestamp' ? 10 : 0,
      () => `(timestamp) ${plain()} ${dice.word('+ -')} ${literal(dice, native('duration'))}`,
    ],
  ]);
}
