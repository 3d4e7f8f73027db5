/** `float` and `double`, ordered as Java does: -0.0 before 0.0, and every NaN equal and last. */
import type { NativeType } from './data-type.ts';
import { formatDouble, formatFloat } from './float-text.ts';
import { JsonDouble } from './json-reader.ts';
import { isInteger, unexpectedJson } from './json.ts';
import { EMPTY_VALUE, type NativeDefinition, nativeType, sizeCheck, unableToMake } from './native.ts';
import { writeTag } from './order.ts';

const NUMBER = /^\s*([+-]?(?:NaN|Infinity|(?:\d+(?:\.\d*)?|\.\d+)(?:[eE][+-]?\d+)?))[fFdD]?\s*$/;

function floatForms(
  cql: 'float' | 'double',
  size: number,
  format: (value: number) => string,
): Omit<NativeDefinition<number>, 'protocolId' | 'javaClass'> {
  const decode = (value: Buffer) => (size === 4 ? value.readFloatBE() : value.readDoubleBE());
  const encode = (value: number) => {
    const bytes = Buffer.allocUnsafe(size);
    // Hardware sets the sign of some NaNs, and Java writes them all alike.
    if (Number.isNaN(value)) bytes.fill(0).writeUInt16BE(size === 4 ? 0x7fc0 : 0x7ff8);
    else if (size === 4) bytes.writeFloatBE(value);
    else bytes.writeDoubleBE(value);
    return bytes;
  };
  const parse = (text: string) => {
    if (text === '') return EMPTY_VALUE;
    const match = NUMBER.exec(text);
    if (!match) throw unableToMake(cql, text);
    return encode(Number(match[1]));
  };
  return {
    cql,
    fixedBytes: size,
    validate: sizeCheck(size, true, `Expected ${size} or 0 byte value for a ${cql}`),
    writeOrdered(value, out) {
      if (!writeTag(value, out)) return;
      const at = out.reserve(size);
      const { bytes } = out;
      const flip = value[0] & 0x80 ? 0xff : 0;
      for (let i = 0; i < size; i++) bytes[at + i] = value[i] ^ flip;
      if (flip === 0) bytes[at] |= 0x80;
      if (Number.isNaN(decode(value))) bytes.fill(0xff, at, at + size);
    },
    encode,
    decode,
    parse,
    format: (value) => format(decode(value)),
    toJson: (value) => (Number.isFinite(decode(value)) ? format(decode(value)) : 'null'),
    fromJson(json) {
      if (json instanceof JsonDouble) return encode(json.value);
      if (isInteger(json)) return encode(Number(json));
      if (typeof json === 'string') return parse(json);
      throw unexpectedJson(`a ${cql} value`, json);
    },
  };
}

export const FLOAT: NativeType<number> = nativeType({
  protocolId: 0x08,
  javaClass: 'FloatType',
  ...floatForms('float', 4, formatFloat),
});

export const DOUBLE: NativeType<number> = nativeType({
  protocolId: 0x07,
  javaClass: 'DoubleType',
  ...floatForms('double', 8, formatDouble),
});
