/**
 * Arithmetic on decimals, with the precision and result scales that Cassandra has. An exponent is never written out
 * beyond a limit, so `1e999999999` costs no more than `1`.
 */
import { createRequire } from 'node:module';
import type * as DecimalJs from 'decimal.js';
import { type Decimal, digitsOf, parseDecimal } from '../../types/big-numbers.ts';

const MAX_PRECISION = 10_000;
const MIN_SCALE = 32;
const MAX_SCALE = 1000;
const MAX_SHIFT_DIGITS = 100_000;
const MAX_TRANSCENDENTAL_DIGITS = 200;

export const ZERO: Decimal = { unscaled: 0n, scale: 0 };

export function whole(unscaled: bigint): Decimal {
  return { unscaled, scale: 0 };
}

function shifted(value: bigint, digits: number): bigint {
  if (value === 0n || digits <= 0) return value;
  if (digits > MAX_SHIFT_DIGITS) throw new RangeError(`The result would need over ${MAX_SHIFT_DIGITS} digits`);
  return value * 10n ** BigInt(digits);
}

/** How many digits stand before the point; negative where zeros follow it. */
function magnitude({ unscaled, scale }: Decimal): number {
  return digitsOf(unscaled).length - scale;
}

export type Rounding = 'down' | 'half-up' | 'half-even';

export function divideToScale(a: Decimal, b: Decimal, scale: number, rounding: Rounding): Decimal {
  if (b.unscaled === 0n) throw new RangeError('BigInteger divide by zero');
  if (magnitude(a) - magnitude(b) + scale < -1) return { unscaled: 0n, scale };
  const shift = scale + b.scale - a.scale;
  const [dividend, divisor] = [shifted(a.unscaled, shift), shifted(b.unscaled, -shift)];
  const quotient = dividend / divisor;
  const excess = 2n * abs(dividend % divisor) - abs(divisor);
  const away =
    rounding !== 'down' && (excess > 0n || (excess === 0n && (rounding === 'half-up' || quotient % 2n !== 0n)));
  return { unscaled: away ? quotient + (dividend < 0n === divisor < 0n ? 1n : -1n) : quotient, scale };
}

export function toScale(value: Decimal, scale: number, rounding: Rounding): Decimal {
  return divideToScale(value, whole(1n), scale, rounding);
}

function toMaxPrecision(value: Decimal): Decimal {
  const excess = digitsOf(value.unscaled).length - MAX_PRECISION;
  return excess > 0 ? toMaxPrecision(toScale(value, value.scale - excess, 'half-up')) : value;
}

function withoutTrailingZeros({ unscaled, scale }: Decimal): Decimal {
  if (unscaled === 0n) return ZERO;
  const digits = String(unscaled);
  let end = digits.length;
  while (digits[end - 1] === '0') end--;
  return { unscaled: BigInt(digits.slice(0, end)), scale: scale - (digits.length - end) };
}

export function abs(value: bigint): bigint {
  return value < 0n ? -value : value;
}

export function negate({ unscaled, scale }: Decimal): Decimal {
  return { unscaled: -unscaled, scale };
}

export function add(a: Decimal, b: Decimal): Decimal {
  if (a.scale > b.scale) return add(b, a);
  if (b.scale - a.scale > MAX_PRECISION && a.unscaled !== 0n) {
    // An operand far below the last digit kept matters only by its sign.
    const scale = Math.max(a.scale, MAX_PRECISION - magnitude(a)) + 3;
    if (magnitude(b) < -scale) b = { unscaled: b.unscaled && b.unscaled / abs(b.unscaled), scale };
  }
  return toMaxPrecision({ unscaled: shifted(a.unscaled, b.scale - a.scale) + b.unscaled, scale: b.scale });
}

export function subtract(a: Decimal, b: Decimal): Decimal {
  return add(a, negate(b));
}

export function multiply(a: Decimal, b: Decimal): Decimal {
  return toMaxPrecision({ unscaled: a.unscaled * b.unscaled, scale: a.scale + b.scale });
}

export function divide(a: Decimal, b: Decimal): Decimal {
  const scale = Math.max(MIN_SCALE - (magnitude(a) - magnitude(b)), a.scale, b.scale, MIN_SCALE);
  return withoutTrailingZeros(divideToScale(a, b, Math.min(scale, MAX_SCALE), 'half-up'));
}

export function remainder(a: Decimal, b: Decimal): Decimal {
  if (b.unscaled === 0n) throw new RangeError(a.unscaled === 0n ? 'Division undefined' : 'Division by zero');
  const quotient = withoutTrailingZeros(divideToScale(a, b, 0, 'down'));
  if (quotient.unscaled === 0n) return a;
  return subtract(a, multiply(toScale(quotient, Math.max(quotient.scale, a.scale - b.scale), 'down'), b));
}

export function transcendental(name: 'exp' | 'log' | 'log10', value: Decimal): Decimal {
  if (name !== 'exp' && value.unscaled <= 0n) {
    throw new RangeError(`${name === 'log' ? 'Natural log' : 'Log10'} of number zero or less`);
  }
  const precision = Math.max(MIN_SCALE, digitsOf(value.unscaled).length);
  if (precision > MAX_TRANSCENDENTAL_DIGITS)
    throw new RangeError(`${name} takes at most ${MAX_TRANSCENDENTAL_DIGITS} digits`);
  if (name === 'exp' && magnitude(value) > 9) throw new RangeError('Overflow');
  // Few nodes ever come here, so start-up does not load the library.
  const library: typeof DecimalJs = createRequire(import.meta.url)('decimal.js');
  const Precise = library.Decimal.clone({ precision, rounding: library.Decimal.ROUND_HALF_EVEN });
  const result = Precise[name === 'log' ? 'ln' : name](`${value.unscaled}e${-value.scale}`);
  return parseDecimal(
    result.isInteger() && name !== 'exp'
      ? result.toString()
      : result.toPrecision(value.unscaled === 0n ? 1 : precision),
  );
}
