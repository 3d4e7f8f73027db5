/** Floating-point numbers as Java prints them, which is how they appear in JSON, casts and schemas. */

export function formatDouble(value: number): string {
  return formatWhole(value, 53) ?? formatShortest(value);
}

export function formatFloat(value: number): string {
  return formatWhole(value, 24) ?? formatShortest(shortened(value));
}

/** Java rounds off only those digits of a large whole number that lie within its error, which may leave needless ones. */
function formatWhole(value: number, precisionBits: number): string | undefined {
  const size = Math.abs(value);
  if (size < 2 ** precisionBits || !(size < 2 ** 63)) return undefined;
  const exact = BigInt(size);
  const errorBits = Math.max(0, exact.toString(2).length - precisionBits - 2);
  const unit = 10n ** BigInt(Math.floor(errorBits * Math.log10(2)));
  const digits = String(((exact + unit / 2n) / unit) * unit);
  return `${value < 0 ? '-' : ''}${digits[0]}.${digits.slice(1).replace(/0+$/, '') || '0'}E${digits.length - 1}`;
}

function formatShortest(value: number): string {
  if (!Number.isFinite(value)) return String(value);
  if (Object.is(value, -0)) return '-0.0';
  const size = Math.abs(value);
  if (size === 0 || (size >= 1e-3 && size < 1e7)) return withFraction(String(value));
  const [digits, exponent] = value.toExponential().split('e');
  return `${withFraction(digits)}E${Number(exponent)}`;
}

/** The fewest digits that still name the same 32-bit float. */
function shortened(value: number): number {
  for (let digits = 2; digits <= 9 && value !== 0; digits++) {
    const short = Number(value.toPrecision(digits));
    if (Math.fround(short) === value) return short;
  }
  return value;
}

function withFraction(digits: string): string {
  return digits.includes('.') ? digits : `${digits}.0`;
}
