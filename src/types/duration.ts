/** `duration`: months, days and nanoseconds, all of one sign. */
import { InvalidRequestError } from '../base/errors.ts';
import type { NativeType } from './data-type.ts';
import { expectString } from './json.ts';
import { EMPTY_VALUE, nativeType } from './native.ts';
import { writeEscaped } from './order.ts';
import { decodeVint, encodeVint } from './vint.ts';

export interface Duration {
  readonly months: bigint;
  readonly days: bigint;
  readonly nanoseconds: bigint;
}

const PARTS = ['months', 'days', 'nanoseconds'] as const;

const UNITS: readonly { symbol: string; name: string; part: keyof Duration; size: bigint }[] = [
  { symbol: 'y', name: 'years', part: 'months', size: 12n },
  { symbol: 'mo', name: 'months', part: 'months', size: 1n },
  { symbol: 'w', name: 'weeks', part: 'days', size: 7n },
  { symbol: 'd', name: 'days', part: 'days', size: 1n },
  { symbol: 'h', name: 'hours', part: 'nanoseconds', size: 3_600_000_000_000n },
  { symbol: 'm', name: 'minutes', part: 'nanoseconds', size: 60_000_000_000n },
  { symbol: 's', name: 'seconds', part: 'nanoseconds', size: 1_000_000_000n },
  { symbol: 'ms', name: 'milliseconds', part: 'nanoseconds', size: 1_000_000n },
  { symbol: 'us', name: 'microseconds', part: 'nanoseconds', size: 1000n },
  { symbol: 'ns', name: 'nanoseconds', part: 'nanoseconds', size: 1n },
];

const ISO_SYMBOLS = ['y', 'mo', 'd', 'h', 'm', 's', 'w'];
const ISO = /^P(?:(?:(\d+)Y)?(?:(\d+)M)?(?:(\d+)D)?(?:T(?:(\d+)H)?(?:(\d+)M)?(?:(\d+)S)?)?|(\d+)W)$/;
const ISO_ALTERNATIVE = /^P(\d{4})-(\d\d)-(\d\d)T(\d\d):(\d\d):(\d\d)$/;
const AMOUNT = /(\d+)(y|mo|w|d|h|ms|m|s|us|µs|ns)/giy;
const MAX_CHARACTERS = 256;

function amountsOf(text: string): (readonly [symbol: string, digits: string])[] {
  if (text.length <= MAX_CHARACTERS) {
    const iso = ISO.exec(text) ?? ISO_ALTERNATIVE.exec(text);
    if (iso) return ISO_SYMBOLS.map((symbol, i) => [symbol, iso[i + 1]] as const).filter(([, digits]) => digits);
    if (text !== '' && text.replace(AMOUNT, '') === '') {
      return [...text.matchAll(AMOUNT)].map(([, digits, symbol]) => [
        symbol.toLowerCase().replace(/[µμ]/, 'u'),
        digits,
      ]);
    }
  }
  throw new InvalidRequestError(`Unable to convert '${text}' to a duration`);
}

function parseDuration(text: string): Duration {
  const sign = text.startsWith('-') ? -1n : 1n;
  const total = { months: 0n, days: 0n, nanoseconds: 0n };
  const invalid = (why: string) => new InvalidRequestError(`Invalid duration. The ${why}`);
  let previous = -1;
  for (const [symbol, digits] of amountsOf(text.replace(/^-/, ''))) {
    const index = UNITS.findIndex((unit) => unit.symbol === symbol);
    const { name, part, size } = UNITS[index];
    if (index === previous) throw invalid(`${name} are specified multiple times`);
    if (index < previous) throw invalid(`${UNITS[previous].name} should be after ${name}`);
    previous = index;
    total[part] += BigInt(digits) * size;
    const limit = part === 'nanoseconds' ? 2n ** 63n - 1n : 2n ** 31n - 1n;
    if (total[part] > limit) throw invalid(`total number of ${part} must be less or equal to ${limit}`);
  }
  return { months: sign * total.months, days: sign * total.days, nanoseconds: sign * total.nanoseconds };
}

export function isNegative(duration: Duration): boolean {
  return PARTS.some((part) => duration[part] < 0n);
}

function format(value: Buffer): string {
  const rest = { ...decode(value) };
  const sign = isNegative(rest) ? -1n : 1n;
  let text = sign < 0n ? '-' : '';
  for (const { symbol, part, size } of UNITS) {
    if (symbol === 'w' || rest[part] / size === 0n) continue;
    text += `${(sign * rest[part]) / size}${symbol}`;
    rest[part] %= size;
  }
  return text;
}

function decode(value: Buffer): Duration {
  let at = 0;
  const [months, days, nanoseconds] = PARTS.map((part) => {
    const zigzag = decodeVint(value, at);
    if (!zigzag) throw new InvalidRequestError(`Not enough bytes to read the ${part} of a duration`);
    at = zigzag.end;
    return (zigzag.value >> 1n) ^ -(zigzag.value & 1n);
  });
  return { months, days, nanoseconds };
}

function validate(value: Buffer): void {
  if (value.length < 3) throw new InvalidRequestError(`Expected at least 3 bytes for a duration (${value.length})`);
  const duration = decode(value);
  for (const part of ['months', 'days'] as const) {
    if (BigInt.asIntN(32, duration[part]) !== duration[part]) {
      throw new InvalidRequestError(`The duration ${part} must be a 32 bits integer but was: ${duration[part]}`);
    }
  }
  if (isNegative(duration) && PARTS.some((part) => duration[part] > 0n)) {
    const parts = PARTS.map((part) => duration[part]).join(', ');
    throw new InvalidRequestError(`The duration months, days and nanoseconds must be all of the same sign (${parts})`);
  }
}

export const DURATION: NativeType<Duration> = nativeType({
  cql: 'duration',
  protocolId: 0x15,
  javaClass: 'DurationType',
  validate,
  writeOrdered: writeEscaped,
  encode: (duration) =>
    Buffer.concat(PARTS.map((part) => encodeVint((duration[part] << 1n) ^ (duration[part] >> 63n)))),
  decode,
  parse: (text) => (text === '' ? EMPTY_VALUE : DURATION.encode(parseDuration(text))),
  format,
  toJson: (value) => `"${format(value)}"`,
  fromJson: (json) => DURATION.parse(expectString('a string representation of a duration', json)),
});
