/** Floating-point numbers as Java prints them, which is how they appear in JSON, casts and schemas. */

export function formatDouble(value: number): string {
  if (!Number.isFinite(value)) return String(value);
  if (Object.is(value, -0)) return '-0.0';
  const size = Math.abs(value);
  if (size === 0 || (size >= 1e-3 && size < 1e7)) return withFraction(String(value));
  const [digits, exponent] = value.toExponential().split('e');
  return `${withFraction(digits)}E${Number(exponent)}`;
}

/** The fewest digits that still name the same 32-bit float. */
export function formatFloat(value: number): string {
  for (let digits = 2; digits <= 9 && value !== 0; digits++) {
    const short = Number(value.toPrecision(digits));
    if (Math.fround(short) === value) return formatDouble(short);
  }
  return formatDouble(value);
}

function withFraction(digits: string): string {
  return digits.includes('.') ? digits : `${digits}.0`;
}
