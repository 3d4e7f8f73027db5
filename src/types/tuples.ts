/** Tuples and user types: a fixed list of fields, of which a value may leave out the last. */
import { InvalidRequestError } from '../base/errors.ts';
import type { Writer } from '../base/writer.ts';
import type { DataType, Element, Field, TupleType, UserType } from './data-type.ts';
import { quoteIdentifier } from './identifier.ts';
import { SMALLINT } from './integers.ts';
import type { Json } from './json-reader.ts';
import { memberHeadOf, writeAscii } from './json-writer.ts';
import { expectArray, expectObject, nameOfJsonKey, showJson } from './json.ts';
import { decodeValue, encodeValue, literalOf, writeJsonArray, writeJsonOf } from './native.ts';
import { writeTag } from './order.ts';
import { packFields, splitFields, writePart } from './packing.ts';

const END = 0;
const NULL_FIELD = 1;
const FIELD = 2;

function mapFields<T>(
  types: readonly DataType[],
  value: Buffer,
  form: (type: DataType, field: Buffer | null) => T,
): T[] {
  const fields = splitFields(value);
  return types.map((type, i) => form(type, fields[i] ?? null));
}

function fieldsFromJson(types: readonly DataType[], items: readonly Json[]): Buffer {
  return packFields(items.map((item, i) => (item === null ? null : types[i].fromJson(item))));
}

function fieldBehaviour(types: readonly DataType[], noun: string) {
  return {
    fixedBytes: undefined,
    validate(value: Buffer) {
      splitFields(value).forEach((field, i) => {
        if (i === types.length) throw new InvalidRequestError(`Invalid remaining data after end of ${noun} value`);
        if (field !== null) types[i].validate(field);
      });
    },
    /** Trailing nulls are left out, so a key keeps its form when its user type gains a field. */
    writeOrdered(value: Buffer, out: Writer) {
      if (!writeTag(value, out)) return;
      const fields = splitFields(value);
      while (fields.at(-1) === null) fields.pop();
      fields.forEach((field, i) => {
        out.u8(field === null ? NULL_FIELD : FIELD);
        if (field !== null) types[i].writeOrdered(field, out);
      });
      out.u8(END);
    },
    encode: (fields: readonly unknown[]) =>
      packFields(fields.map((field, i) => (field === null ? null : encodeValue(types[i], field)))),
    decode: (value: Buffer) => mapFields(types, value, decodeValue),
  };
}

export function tupleType(elements: readonly DataType[]): TupleType {
  return {
    kind: 'tuple',
    cql: `frozen<tuple<${elements.map((element) => element.cql).join(', ')}>>`,
    protocolId: 0x31,
    multiCell: undefined,
    elements,
    ...fieldBehaviour(elements, 'tuple'),
    toLiteral: (value) => `(${mapFields(elements, value, literalOf).join(', ')})`,
    writeJson(bytes, start, end, out) {
      const values = mapFields(elements, bytes.subarray(start, end), (_, field) => field);
      writeJsonArray(values, (i) => elements[i], out);
    },
    fromJson(json) {
      const items = expectArray('a list representation of a tuple', json);
      if (items.length === elements.length) return fieldsFromJson(elements, items);
      const fault = items.length > elements.length ? 'contains extra' : 'is missing';
      throw new InvalidRequestError(`Tuple ${fault} items (expected ${elements.length}): ${showJson(items)}`);
    },
  };
}

/** The literal from before CQL had tuples: fields between colons, with `@` for null and a backslash to escape either. */
export function parseTuple({ elements, cql }: TupleType, text: string): Buffer {
  const fields = text === '' ? [] : text.split(/(?<!\\):/);
  if (fields.length > elements.length) {
    throw new InvalidRequestError(
      `Invalid tuple literal: too many elements. Type ${cql} expects ${elements.length} but got ${fields.length}`,
    );
  }
  return packFields(
    fields.map((field, i) => {
      const type = elements[i];
      if (field === '@') return null;
      if (type.kind === 'native') return type.parse(field.replace(/\\([:@])/g, '$1'));
      throw new InvalidRequestError(`Invalid tuple literal: write a value of type ${cql} in parentheses`);
    }),
  );
}

export function unknownField(field: string, typeName: string): InvalidRequestError {
  return new InvalidRequestError(`Unknown field '${field}' in value of user defined type ${typeName}`);
}

export function userType(keyspace: string, name: string, fields: readonly Field[], frozen = false): UserType {
  const types = fields.map((field) => field.type);
  const heads = fields.map((field) => memberHeadOf(field.name));
  const assemble = (elements: readonly Element[], out: Writer) => {
    for (let position = 0, next = 0; position < fields.length; position++) {
      const present = next < elements.length && SMALLINT.decode(elements[next].path) === position;
      writePart(present ? elements[next++].value : null, out);
    }
  };
  return {
    kind: 'udt',
    cql: frozen ? `frozen<${quoteIdentifier(name)}>` : quoteIdentifier(name),
    protocolId: 0x30,
    multiCell: frozen ? undefined : { pathType: SMALLINT, assemble },
    frozen,
    keyspace,
    name,
    fields,
    ...fieldBehaviour(types, 'UDT'),
    toLiteral(value) {
      const texts = mapFields(types, value, literalOf);
      return `{${fields.map((field, i) => `${quoteIdentifier(field.name)}: ${texts[i]}`).join(', ')}}`;
    },
    writeJson(bytes, start, end, out) {
      const values = splitFields(bytes.subarray(start, end));
      writeAscii('{', out);
      types.forEach((type, i) => {
        if (i > 0) writeAscii(', ', out);
        out.raw(heads[i]);
        writeJsonOf(type, values[i] ?? null, out);
      });
      writeAscii('}', out);
    },
    fromJson(json) {
      const items: Json[] = fields.map(() => null);
      const { keys, values } = expectObject(json);
      keys.map(nameOfJsonKey).forEach((key, i) => {
        const position = fields.findIndex((field) => field.name === key);
        if (position < 0) throw unknownField(key, name);
        items[position] = values[i];
      });
      return fieldsFromJson(types, items);
    },
  };
}
