/** `abs`, `exp`, `log`, `log10` and `round`. Each returns the type it is given. */
import type { Decimal } from '../../types/big-numbers.ts';
import type { NativeType } from '../../types/data-type.ts';
import { DECIMAL, NUMBER_TYPES, VARINT } from '../../types/types.ts';
import { abs, toScale, transcendental } from './decimal-math.ts';
import { type Definitions, type ScalarFunction, strict } from './function.ts';
import { isFloat, readDecimal, readDouble, readInteger, truncate, writeFloat, writeInteger } from './numbers.ts';

function forEachNumber(compute: (type: NativeType, value: Buffer) => Buffer): ScalarFunction[] {
  return NUMBER_TYPES.map((type) => strict([type], type, (value) => compute(type, value)));
}

function writeDecimal(type: NativeType, value: Decimal): Buffer {
  return type === DECIMAL ? DECIMAL.encode(value) : writeInteger(type, toScale(value, 0, 'down').unscaled);
}

function inexact(name: 'exp' | 'log' | 'log10'): ScalarFunction[] {
  return forEachNumber((type, value) => {
    if (type === DECIMAL || type === VARINT) return writeDecimal(type, transcendental(name, readDecimal(type, value)));
    const result = Math[name](readDouble(type, value));
    return isFloat(type) ? writeFloat(type, result) : writeInteger(type, truncate(result, type));
  });
}

export const MATH_FUNCTIONS: Definitions = {
  abs: forEachNumber((type, value) => {
    if (isFloat(type)) return writeFloat(type, Math.abs(readDouble(type, value)));
    if (type !== DECIMAL) return writeInteger(type, abs(readInteger(type, value)));
    const { unscaled, scale } = DECIMAL.decode(value);
    return DECIMAL.encode({ unscaled: abs(unscaled), scale });
  }),
  exp: inexact('exp'),
  log: inexact('log'),
  log10: inexact('log10'),
  round: forEachNumber((type, value) => {
    if (isFloat(type)) return writeFloat(type, Number(truncate(Math.round(readDouble(type, value)), type)));
    return type === DECIMAL ? DECIMAL.encode(toScale(DECIMAL.decode(value), 0, 'half-up')) : value;
  }),
};
