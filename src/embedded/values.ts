/** JavaScript values to CQL's bytes, and back. Classes are told apart without `instanceof`, which Jest breaks. */
import { inspect, types } from 'node:util';
import { InvalidRequestError } from '../base/errors.ts';
import type { DataType, NativeName, NativeType } from '../types/data-type.ts';
import { encodeValue, isBlank } from '../types/native.ts';
import { itemType, packCollection, packFields, splitFields, splitItems } from '../types/packing.ts';
import { subtypesOf } from '../types/types.ts';
import { packVector, splitVector } from '../types/vector.ts';

const NUMBERS = new Set<NativeName>(['tinyint', 'smallint', 'int', 'float', 'double']);
const BIG_INTEGERS = new Set<NativeName>(['bigint', 'counter', 'varint']);
const STRINGS = new Set<NativeName>(['text', 'ascii']);

export function toValue(type: DataType, bytes: Buffer | null): unknown {
  if (bytes === null || isBlank(type, bytes)) return null;
  switch (type.kind) {
    case 'native':
      return toNative(type, bytes);
    case 'vector':
      return splitVector(type, bytes).map((item) => toValue(type.element, item));
    case 'list':
    case 'set': {
      const items = splitItems(type.kind, bytes).map((item) => toValue(type.element, item));
      return type.kind === 'set' ? new Set(items) : items;
    }
    case 'map': {
      const items = splitItems('map', bytes).map((item, i) => toValue(itemType(type, i), item));
      return new Map(Array.from({ length: items.length / 2 }, (_, i) => [items[2 * i], items[2 * i + 1]]));
    }
    case 'tuple':
    case 'udt': {
      const parts = splitFields(bytes);
      const values = subtypesOf(type).map((part, i) => toValue(part, parts[i] ?? null));
      return type.kind === 'udt' ? Object.fromEntries(type.fields.map(({ name }, i) => [name, values[i]])) : values;
    }
  }
}

export function toBytes(type: DataType, value: unknown): Buffer {
  if (value === null || value === undefined) throw new InvalidRequestError('A collection or vector cannot hold null');
  switch (type.kind) {
    case 'native':
      return fromNative(type, value);
    case 'list':
    case 'set':
      return packCollection(
        type,
        itemsOf(type, value).map((item) => toBytes(type.element, item)),
      );
    case 'map': {
      const entries = types.isMap(value) ? [...value] : Object.entries(recordOf(type, value));
      return packCollection(
        type,
        entries.flatMap(([key, item]) => [toBytes(type.key, key), toBytes(type.value, item)]),
      );
    }
    case 'vector':
      return packVector(
        type,
        itemsOf(type, value, type.dimension).map((item) => toBytes(type.element, item)),
      );
    case 'tuple':
      return packFields(itemsOf(type, value, type.elements.length).map((item, i) => toField(type.elements[i], item)));
    case 'udt': {
      const given = new Map(Object.entries(recordOf(type, value)));
      const unknown = [...given.keys()].find((key) => !type.fields.some(({ name }) => name === key));
      if (unknown !== undefined) throw new InvalidRequestError(`The type ${type.name} has no field ${unknown}`);
      return packFields(type.fields.map((field) => toField(field.type, given.get(field.name))));
    }
  }
}

function toNative(type: NativeType, bytes: Buffer): unknown {
  const { cql } = type;
  if (cql === 'blob') return Buffer.from(bytes);
  if (cql === 'timestamp') return new Date(Number(type.decode(bytes)));
  if (BIG_INTEGERS.has(cql)) return BigInt(type.decode(bytes) as number | bigint);
  return NUMBERS.has(cql) || cql === 'boolean' ? type.decode(bytes) : type.format(bytes);
}

/** Most go through their CQL literal, whose parser checks their range. */
function fromNative(type: NativeType, value: unknown): Buffer {
  const { cql } = type;
  if (cql === 'blob') {
    if (types.isUint8Array(value)) return Buffer.from(value);
  } else if (cql === 'boolean' || STRINGS.has(cql)) {
    if (typeof value === (cql === 'boolean' ? 'boolean' : 'string')) return encodeValue(type, value);
  } else if (types.isDate(value)) {
    if (cql === 'timestamp' && !Number.isNaN(value.getTime())) return encodeValue(type, value.getTime());
    if (cql === 'date' && !Number.isNaN(value.getTime())) return type.parse(value.toISOString().split('T')[0]);
  } else if (typeof value === 'number' || typeof value === 'bigint') {
    if (cql === 'float' || cql === 'double') return encodeValue(type, Number(value));
    const isWhole = NUMBERS.has(cql) || BIG_INTEGERS.has(cql) || cql === 'timestamp' || cql === 'time';
    if (cql === 'decimal' || (isWhole && (typeof value === 'bigint' || Number.isSafeInteger(value)))) {
      return type.parse(String(value));
    }
  } else if (value !== '' && (typeof value === 'string' || hasOwnText(value))) {
    return type.parse(value.toString());
  }
  throw mismatch(type, value);
}

/** As the driver's `Uuid`, `Long`, `BigDecimal` and the like have. */
function hasOwnText(value: unknown): value is { toString(): string } {
  if (typeof value !== 'object' || Symbol.iterator in value! || Object.getPrototypeOf(value) === null) return false;
  return !(value as { toString(): string }).toString().startsWith('[object ');
}

function toField(type: DataType, value: unknown): Buffer | null {
  return value === null || value === undefined ? null : toBytes(type, value);
}

function itemsOf(type: DataType, value: unknown, count?: number): unknown[] {
  const isSequence = Array.isArray(value) || types.isSet(value) || types.isTypedArray(value);
  const items = isSequence ? [...(value as Iterable<unknown>)] : undefined;
  if (items === undefined || items.length !== (count ?? items.length)) throw mismatch(type, value);
  return items;
}

function recordOf(type: DataType, value: unknown): object {
  if (Object.prototype.toString.call(value) !== '[object Object]') throw mismatch(type, value);
  return value as object;
}

function mismatch({ cql }: DataType, value: unknown): InvalidRequestError {
  const shown = inspect(value, { depth: 1, maxArrayLength: 8, maxStringLength: 60, breakLength: Infinity });
  const isRounded = typeof value === 'number' && Number.isInteger(value) && !Number.isSafeInteger(value);
  return new InvalidRequestError(
    `${shown} is not a value of the type ${cql}${isRounded ? ': beyond 2^53, use a bigint' : ''}`,
  );
}
