/** `varint` and `decimal`. Their size is limited, because converting one to digits cannot be interrupted. */
import { InvalidRequestError } from '../base/errors.ts';
import type { NativeType } from './data-type.ts';
import type { Json } from './json-reader.ts';
import { showJson } from './json.ts';
import { EMPTY_VALUE, nativeType } from './native.ts';
import { writeTag } from './order.ts';

/** `unscaled / 10^scale`. */
export interface Decimal {
  readonly unscaled: bigint;
  readonly scale: number;
}

const MAX_BYTES = 65_535;
const MAX_DIGITS = Math.ceil(MAX_BYTES * Math.log10(256));
const INTEGER = /^[+-]?\d+$/;
const DECIMAL_TEXT = /^([+-]?)(?=\.?\d)(\d*)(?:\.(\d*))?(?:[eE]([+-]?\d+))?$/;

function checkSize(size: number, limit: number): void {
  if (size > limit) throw new InvalidRequestError(`A varint or decimal may have at most ${MAX_BYTES} bytes`);
}

function parseDigits(text: string): bigint {
  checkSize(text.length, MAX_DIGITS);
  return BigInt(text);
}

function encodeVarint(value: bigint): Buffer {
  const magnitude = (value < 0n ? ~value : value).toString(16);
  const size = Math.floor((magnitude.length + (magnitude[0] >= '8' ? 2 : 1)) / 2);
  checkSize(size, MAX_BYTES);
  const hex = BigInt.asUintN(8 * size, value).toString(16);
  return Buffer.from(hex.padStart(2 * size, '0'), 'hex');
}

function decodeVarint(value: Buffer): bigint {
  return BigInt.asIntN(8 * value.length, BigInt(`0x0${value.toString('hex')}`));
}

function jsonText(json: Json, pattern: RegExp, cql: string): string {
  const text = showJson(json);
  if (!pattern.test(text))
    throw new InvalidRequestError(`Value '${text}' is not a valid representation of a ${cql} value`);
  return text;
}

export const VARINT: NativeType<bigint> = nativeType({
  cql: 'varint',
  protocolId: 0x0e,
  javaClass: 'IntegerType',
  validate: (value) => checkSize(value.length, MAX_BYTES),
  writeOrdered(value, out) {
    if (!writeTag(value, out)) return;
    const padding = value[0] & 0x80 ? 0xff : 0;
    let start = 0;
    while (value[start] === padding) start++;
    const size = value.length - start;
    out.i32((padding === 0 ? size : ~size) ^ 0x80000000);
    out.raw(value.subarray(start));
  },
  encode: encodeVarint,
  decode: decodeVarint,
  parse(text) {
    if (text === '') return EMPTY_VALUE;
    if (!INTEGER.test(text)) throw new InvalidRequestError(`unable to make int from '${text}'`);
    return encodeVarint(parseDigits(text));
  },
  format: (value) => String(decodeVarint(value)),
  fromJson: (json) => VARINT.parse(jsonText(json, INTEGER, 'varint')),
});

export function parseDecimal(text: string): Decimal {
  const match = DECIMAL_TEXT.exec(text);
  const [, sign, whole, fraction = '', exponent = '0'] = match ?? [];
  const scale = fraction.length - Number(exponent);
  if (!match || scale !== (scale | 0)) throw new InvalidRequestError(`unable to make BigDecimal from '${text}'`);
  return { unscaled: parseDigits(sign + whole + fraction), scale };
}

export function digitsOf(value: bigint): string {
  return String(value < 0n ? -value : value);
}

/** Never writes out the zeros of a large exponent. */
function formatDecimal({ unscaled, scale }: Decimal): string {
  const sign = unscaled < 0n ? '-' : '';
  const digits = digitsOf(unscaled);
  const exponent = digits.length - 1 - scale;
  if (scale === 0) return sign + digits;
  if (scale > 0 && exponent >= -6) {
    const padded = digits.padStart(scale + 1, '0');
    return `${sign}${padded.slice(0, -scale)}.${padded.slice(-scale)}`;
  }
  return `${sign}${digits[0]}${digits.length > 1 ? '.' : ''}${digits.slice(1)}E${exponent < 0 ? '' : '+'}${exponent}`;
}

export const DECIMAL: NativeType<Decimal> = nativeType({
  cql: 'decimal',
  protocolId: 0x06,
  javaClass: 'DecimalType',
  validate({ length }) {
    if (length > 0 && length < 4) throw new InvalidRequestError(`Expected 0 or at least 4 bytes (${length})`);
    checkSize(length - 4, MAX_BYTES);
  },
  /** The sign, then the exponent and the significant digits, both inverted in a negative number. */
  writeOrdered(value, out) {
    if (!writeTag(value, out)) return;
    const { unscaled, scale } = DECIMAL.decode(value);
    out.u8(unscaled < 0n ? 0 : unscaled === 0n ? 1 : 2);
    if (unscaled === 0n) return;
    const digits = digitsOf(unscaled);
    let count = digits.length;
    while (digits[count - 1] === '0') count--;
    const at = out.reserve(5 + count + 1);
    const { bytes } = out;
    bytes.writeUIntBE(digits.length - scale + 2 ** 39, at, 5);
    bytes.write(digits, at + 5, count, 'latin1');
    bytes[at + 5 + count] = 0;
    if (unscaled < 0n) for (let i = at; i <= at + 5 + count; i++) bytes[i] ^= 0xff;
  },
  encode({ unscaled, scale }) {
    if (scale !== (scale | 0)) throw new InvalidRequestError(`A decimal's scale must fit in 32 bits, but is ${scale}`);
    const bytes = Buffer.concat([Buffer.alloc(4), encodeVarint(unscaled)]);
    bytes.writeInt32BE(scale);
    return bytes;
  },
  decode: (value) => ({ unscaled: decodeVarint(value.subarray(4)), scale: value.readInt32BE() }),
  parse: (text) => (text === '' ? EMPTY_VALUE : DECIMAL.encode(parseDecimal(text))),
  format: (value) => formatDecimal(DECIMAL.decode(value)),
  fromJson: (json) => DECIMAL.parse(jsonText(json, DECIMAL_TEXT, 'decimal')),
});
