/** Reads any number as an integer, a double or a decimal, and writes it as any other, as Java's conversions do. */
import { type Decimal, parseDecimal } from '../../types/big-numbers.ts';
import type { DataType, NativeType } from '../../types/data-type.ts';
import { formatDouble } from '../../types/float-text.ts';
import { BIGINT, COUNTER, DECIMAL, DOUBLE, FLOAT, INT, SMALLINT, TINYINT, VARINT } from '../../types/types.ts';
import { toScale, whole } from './decimal-math.ts';

const SIZES = new Map<DataType, number>([
  [TINYINT, 1],
  [SMALLINT, 2],
  [INT, 4],
  [FLOAT, 4],
  [BIGINT, 8],
  [COUNTER, 8],
  [DOUBLE, 8],
]);

/** In bytes; infinite for `varint` and `decimal`. */
export function sizeOf(type: DataType): number {
  return SIZES.get(type) ?? Infinity;
}

export function isFloat(type: DataType): boolean {
  return type === FLOAT || type === DOUBLE;
}

export function readDouble(type: NativeType, value: Buffer): number {
  return Number(type === DECIMAL ? DECIMAL.format(value) : type.decode(value));
}

export function writeFloat(type: DataType, value: number): Buffer {
  return (type === FLOAT ? FLOAT : DOUBLE).encode(value);
}

/** For the integer types only. */
export function readInteger(type: DataType, value: Buffer): bigint {
  if (type === VARINT) return VARINT.decode(value);
  return value.length === 8 ? value.readBigInt64BE() : BigInt(value.readIntBE(0, value.length));
}

/** What does not fit wraps around. */
export function writeInteger(type: DataType, value: bigint): Buffer {
  if (type === VARINT) return VARINT.encode(value);
  return BIGINT.encode(BigInt.asIntN(64, value)).subarray(8 - sizeOf(type));
}

/** Drops the fraction, and stops at the ends of `int` or, for wider types, of `bigint`. */
export function truncate(value: number, type: DataType): bigint {
  const limit = 2n ** (sizeOf(type) <= 4 ? 31n : 63n);
  if (Number.isNaN(value)) return 0n;
  return value >= limit ? limit - 1n : value <= -limit ? -limit : BigInt(Math.trunc(value));
}

export function readDecimal(type: NativeType, value: Buffer): Decimal {
  if (type === DECIMAL) return DECIMAL.decode(value);
  return isFloat(type) ? decimalOf(readDouble(type, value), type.format(value)) : whole(readInteger(type, value));
}

export function decimalOf(value: number, text = formatDouble(value)): Decimal {
  if (Number.isFinite(value)) return parseDecimal(text);
  throw new RangeError(`${Number.isNaN(value) ? 'A NaN' : 'An infinite number'} cannot be converted into a decimal`);
}

export function convert(from: NativeType, to: NativeType, value: Buffer): Buffer {
  if (isFloat(to)) return writeFloat(to, readDouble(from, value));
  if (to === DECIMAL) return DECIMAL.encode(readDecimal(from, value));
  if (isFloat(from)) return writeInteger(to, truncate(readDouble(from, value), to));
  const decimal = readDecimal(from, value);
  // Cassandra goes through 64 bits even to `varint`, and 10^64 has none of them set.
  return writeInteger(to, decimal.scale <= -64 ? 0n : BigInt.asIntN(64, toScale(decimal, 0, 'down').unscaled));
}
