/** `text`, `ascii` and `blob`, all ordered by their bytes. */
import { isUtf8 } from 'node:buffer';
import { decodeUtf8, encodeUtf8 } from '../base/buffers.ts';
import { InvalidRequestError } from '../base/errors.ts';
import type { NativeType } from './data-type.ts';
import { quoteString } from './identifier.ts';
import { expectString, showJson } from './json.ts';
import { writeJsonString } from './json-writer.ts';
import { nativeType } from './native.ts';
import { writeEscaped } from './order.ts';

/** Up to this size, a loop costs less than the call into native code. */
const SHORT_BYTES = 48;

/** The place of the first byte beyond ASCII, or -1. */
function firstWideByte(value: Buffer): number {
  for (let i = 0; i < value.length; i++) if (value[i] > 0x7f) return i;
  return -1;
}

const STRING = {
  writeOrdered: writeEscaped,
  encode: encodeUtf8,
  decode: decodeUtf8,
  format: decodeUtf8,
  toLiteral: (value: Buffer) => quoteString(decodeUtf8(value)),
  writeJson: writeJsonString,
};

export const TEXT: NativeType<string> = nativeType({
  cql: 'text',
  protocolId: 0x0d,
  javaClass: 'UTF8Type',
  ...STRING,
  validate(value) {
    if (value.length <= SHORT_BYTES && firstWideByte(value) < 0) return;
    if (!isUtf8(value)) throw new InvalidRequestError("String didn't validate.");
  },
  parse: encodeUtf8,
  fromJson: (json) => encodeUtf8(expectString('a UTF-8 string', json)),
});

export const ASCII: NativeType<string> = nativeType({
  cql: 'ascii',
  protocolId: 0x01,
  javaClass: 'AsciiType',
  ...STRING,
  validate(value) {
    const at = firstWideByte(value);
    if (at >= 0) throw new InvalidRequestError(`Invalid byte for ascii: ${value.readInt8(at)}`);
  },
  parse(text) {
    const value = encodeUtf8(text);
    if (value.length !== text.length)
      throw new InvalidRequestError(`Invalid ASCII character in string literal: '${text}'`);
    return value;
  },
  fromJson: (json) => ASCII.parse(expectString('an ascii string', json)),
});

export const BLOB: NativeType<Buffer> = nativeType({
  cql: 'blob',
  protocolId: 0x03,
  javaClass: 'BytesType',
  validate() {},
  writeOrdered: writeEscaped,
  encode: (value) => value,
  decode: (value) => value,
  parse(text) {
    const value = Buffer.from(text, 'hex');
    if (2 * value.length !== text.length) throw new InvalidRequestError(`cannot parse '${text}' as hex bytes`);
    return value;
  },
  format: (value) => value.toString('hex'),
  toLiteral: (value) => `0x${value.toString('hex')}`,
  toJson: (value) => `"0x${value.toString('hex')}"`,
  fromJson(json) {
    const text = showJson(json);
    const invalid = (why: string) =>
      new InvalidRequestError(`Value '${text}' is not a valid blob representation: ${why}`);
    if (!text.startsWith('0x')) throw invalid(`String representation of blob is missing 0x prefix: ${text}`);
    if (text.length % 2 !== 0 || /[^\da-f]/i.test(text.slice(2)))
      throw invalid(`cannot parse '${text.slice(2)}' as hex bytes`);
    return BLOB.parse(text.slice(2));
  },
});
