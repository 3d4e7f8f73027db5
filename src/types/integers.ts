/** The integers of fixed size, and booleans. */
import { type Int64, toInt64 } from '../base/int64.ts';
import type { Writer } from '../base/writer.ts';
import type { NativeType } from './data-type.ts';
import { type Json, JsonDouble } from './json-reader.ts';
import { writeJsonInteger } from './json-writer.ts';
import { isInteger, showJson, unexpectedJson } from './json.ts';
import { EMPTY_VALUE, type NativeDefinition, nativeType, sizeCheck, unableToMake } from './native.ts';
import { writeSigned, writeTag } from './order.ts';

const WORD = 2 ** 32;
const ZERO = 0x30;

export function encodeInt64(value: Int64): Buffer {
  const bytes = Buffer.allocUnsafe(8);
  if (typeof value === 'bigint') {
    bytes.writeBigInt64BE(value);
  } else {
    const high = Math.floor(value / WORD);
    bytes.writeInt32BE(high);
    bytes.writeUInt32BE(value - high * WORD, 4);
  }
  return bytes;
}

export function decodeInt64(value: Buffer): Int64 {
  const near = value.readInt32BE(0) * WORD + value.readUInt32BE(4);
  return Number.isSafeInteger(near) ? near : value.readBigInt64BE();
}

/** Every number of a smaller magnitude fits in `bits`, and is exact. */
function halfRange(bits: number): number {
  return bits > 32 ? Number.MAX_SAFE_INTEGER : (1 << (bits - 1)) >>> 0;
}

/** Undefined unless the text is a decimal integer that fits in `bits`. */
export function parseInteger(text: string, bits: number): Int64 | undefined {
  const first = text[0] === '-' || text[0] === '+' ? 1 : 0;
  let size = first < text.length ? 0 : Infinity;
  for (let i = first; i < text.length; i++) {
    const digit = text.charCodeAt(i) - ZERO;
    if (digit < 0 || digit > 9) return undefined;
    size = 10 * size + digit;
  }
  if (size < halfRange(bits)) return text[0] === '-' ? 0 - size : size;
  if (size > WORD * WORD) return undefined;
  const exact = BigInt(text);
  return BigInt.asIntN(bits, exact) === exact ? toInt64(exact) : undefined;
}

/** `noun` and `expected` are what errors call the type, in a literal and in JSON. */
function integerForms(size: number, noun: string, expected: string, encode: (value: Int64) => Buffer) {
  const limit = 2 ** (8 * size - 1);
  const parse = (text: string): Buffer => {
    if (text === '') return EMPTY_VALUE;
    const value = parseInteger(text, 8 * size);
    if (value === undefined) throw unableToMake(noun, text);
    return encode(value);
  };
  const fromJson = (json: Json): Buffer => {
    if (isInteger(json) && json >= -limit && json < limit) return encode(json);
    const isNumber = isInteger(json) || json instanceof JsonDouble;
    if (typeof json === 'string' || (isNumber && size < 4)) return parse(showJson(json));
    throw unexpectedJson(expected, json);
  };
  return { encode, parse, fromJson, writeOrdered: writeSigned };
}

function narrow(size: number, noun: string, expected: string) {
  const decode = (value: Buffer) => value.readIntBE(0, size);
  const encode = (value: Int64) => {
    const bytes = Buffer.allocUnsafe(size);
    if (size === 4) bytes.writeInt32BE(Number(value));
    else bytes.writeIntBE(Number(value), 0, size);
    return bytes;
  };
  return {
    ...integerForms(size, noun, expected, encode),
    decode,
    format: (value: Buffer) => String(decode(value)),
    writeJson: (bytes: Buffer, start: number, end: number, out: Writer) =>
      writeJsonInteger(size === 4 ? bytes.readInt32BE(start) : bytes.readIntBE(start, end - start), out),
  };
}

export const TINYINT = nativeType<number>({
  cql: 'tinyint',
  protocolId: 0x14,
  javaClass: 'ByteType',
  validate: sizeCheck(1, false, 'Expected 1 byte for a tinyint'),
  ...narrow(1, 'byte', 'a byte value'),
});

export const SMALLINT = nativeType<number>({
  cql: 'smallint',
  protocolId: 0x13,
  javaClass: 'ShortType',
  validate: sizeCheck(2, false, 'Expected 2 bytes for a smallint'),
  ...narrow(2, 'short', 'a short value'),
});

export const INT = nativeType<number>({
  cql: 'int',
  protocolId: 0x09,
  javaClass: 'Int32Type',
  fixedBytes: 4,
  validate: sizeCheck(4, true, 'Expected 4 or 0 byte int'),
  ...narrow(4, 'int', 'an int value'),
});

const LONG: Omit<NativeDefinition<Int64>, 'cql' | 'protocolId' | 'javaClass'> = {
  validate: sizeCheck(8, true, 'Expected 8 or 0 byte long'),
  decode: decodeInt64,
  format: (value) => String(decodeInt64(value)),
  ...integerForms(8, 'long', 'a bigint value', encodeInt64),
};

export const BIGINT = nativeType({ cql: 'bigint', protocolId: 0x02, javaClass: 'LongType', fixedBytes: 8, ...LONG });

/** A scalar to statements, but stored as one running total for each node that has led an increment. */
export const COUNTER = nativeType({
  cql: 'counter',
  protocolId: 0x05,
  javaClass: 'CounterColumnType',
  ...LONG,
  multiCell: {
    pathType: BIGINT,
    assemble(totals, out) {
      if (totals.length === 1) out.raw(totals[0].value);
      else
        out.i64(
          BigInt.asIntN(
            64,
            totals.reduce((sum, { value }) => sum + value.readBigInt64BE(), 0n),
          ),
        );
    },
  },
});

export const BOOLEAN: NativeType<boolean> = nativeType({
  cql: 'boolean',
  protocolId: 0x04,
  javaClass: 'BooleanType',
  fixedBytes: 1,
  validate: sizeCheck(1, true, 'Expected 1 or 0 byte value'),
  writeOrdered(value, out) {
    if (writeTag(value, out)) out.u8(value[0] === 0 ? 0 : 1);
  },
  encode: (value) => Buffer.from([value ? 1 : 0]),
  decode: (value) => value[0] !== 0,
  parse(text) {
    if (!/^(true|false|)$/i.test(text)) throw unableToMake('boolean', text);
    return BOOLEAN.encode(text.toLowerCase() === 'true');
  },
  format: (value) => String(value[0] !== 0),
  fromJson(json) {
    if (typeof json !== 'string' && typeof json !== 'boolean') throw unexpectedJson('a boolean value', json);
    return BOOLEAN.parse(String(json));
  },
});
