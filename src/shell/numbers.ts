/** Floating-point numbers as cqlsh prints them. */

/** Digits looked at beyond the last one kept, to tell an exact half from a near one. */
const GUARD_DIGITS = 25;
const EXACT_HALF = new RegExp(`[02468]\\.?50{${GUARD_DIGITS - 1}}e`);

/** About `precision` digits after the point, or that many in all before an exponent. */
export function roundedText(value: number, precision: number): string {
  if (!Number.isFinite(value) || value === 0) return exactText(value);
  const exponent = Math.trunc(Math.log10(Math.abs(value)));
  const digits = Math.max(1, exponent >= -4 && exponent < precision ? precision + exponent + 1 : precision);
  // C rounds a half to the even digit, and JavaScript away from zero.
  const long = value.toExponential(digits - 1 + GUARD_DIGITS);
  const rounded = EXACT_HALF.test(long) ? long.replace(/50+e/, 'e') : value.toExponential(digits - 1);
  const [mantissa, power] = rounded.split('e').map(Number);
  if (power >= -4 && power < digits) return String(Number(rounded));
  return `${mantissa}e${power < 0 ? '-' : '+'}${String(Math.abs(power)).padStart(2, '0')}`;
}

/** The fewest digits that read back as the same double. */
export function exactText(value: number): string {
  return Object.is(value, -0) ? '-0' : String(value);
}
