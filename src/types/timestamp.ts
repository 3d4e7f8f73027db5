/** `timestamp`: milliseconds since 1970. A literal without a zone is in UTC, wherever the node runs. */
import { InvalidRequestError } from '../base/errors.ts';
import type { Int64 } from '../base/int64.ts';
import { daysInMonth, daysOf, formatDay, joinMillis, MS_PER_DAY, splitMillis } from './calendar.ts';
import type { NativeType } from './data-type.ts';
import { decodeInt64, encodeInt64, parseInteger } from './integers.ts';
import { expectString, isInteger } from './json.ts';
import { EMPTY_VALUE, nativeType, sizeCheck } from './native.ts';
import { writeSigned } from './order.ts';

const DATE_TIME =
  /^([+-]?\d{1,9})-(\d\d?)-(\d\d?)[T ](\d\d?):(\d\d?)(?::(\d\d?))?(?:\.(\d{1,9}))?(Z|[+-][\d:]+| .{1,64})?$/;
const DATE_ONLY = /^(\d{4}|[+-]\d{4,9})-(\d\d)-(\d\d)()()()()(Z|[+-][\d:]+| .{1,64})?$/;
const OFFSET = /^(?:(?:GMT|UTC?)?([+-])(\d\d)(?::?([0-5]\d))?|Z|GMT|UTC?)$/;

/** Abbreviations that `Intl` lacks or reads otherwise. Each names a place, whose summer time then applies. */
const ZONE_ALIASES: readonly (readonly [RegExp, string])[] = [
  [/^(P[SD]T|Pacific (Standard|Daylight) Time)$/, 'America/Los_Angeles'],
  [/^(M[SD]T|Mountain (Standard|Daylight) Time)$/, 'America/Denver'],
  [/^(C[SD]T|Central (Standard|Daylight) Time)$/, 'America/Chicago'],
  [/^(E[SD]T|Eastern (Standard|Daylight) Time)$/, 'America/New_York'],
  [/^(CES?T|Central European (Standard|Summer) Time)$/, 'Europe/Paris'],
  [/^(BST|British Summer Time)$/, 'Europe/London'],
];

/** How far the zone's clocks are ahead of UTC when they show `local`; NaN for an unknown zone. */
function offsetMs(zone: string, local: number): number {
  const offset = OFFSET.exec(zone);
  if (offset) {
    const [, sign, hours = 0, minutes = 0] = offset;
    const total = Number(hours) * 60 + Number(minutes);
    return total > 18 * 60 ? NaN : total * (sign === '-' ? -60_000 : 60_000);
  }
  try {
    const timeZone = ZONE_ALIASES.find(([names]) => names.test(zone))?.[1] ?? zone;
    const clock = new Intl.DateTimeFormat('en-US', { timeZone, timeZoneName: 'longOffset' });
    const offsetAt = (instant: number) => {
      const [, sign, hours = 0, minutes = 0, seconds = 0] = /GMT(?:([+-])(\d+):(\d+)(?::(\d+))?)?/.exec(
        clock.format(instant),
      )!;
      return ((Number(hours) * 60 + Number(minutes)) * 60 + Number(seconds)) * (sign === '-' ? -1000 : 1000);
    };
    // Where the clocks skip or repeat an hour, the offset from before the change counts.
    const [before, after] = [offsetAt(local - MS_PER_DAY), offsetAt(local + MS_PER_DAY)];
    return offsetAt(local - before) !== before && offsetAt(local - after) === after ? after : before;
  } catch {
    return NaN;
  }
}

function parseDateTime(text: string): Int64 | undefined {
  const match = DATE_TIME.exec(text) ?? DATE_ONLY.exec(text);
  if (!match) return undefined;
  const field = (i: number) => Number(match[i]) || 0;
  const [year, month, day, hour, minute, second] = [field(1), field(2), field(3), field(4), field(5), field(6)];
  const time = ((hour * 60 + minute) * 60 + second) * 1000 + Number((match[7] ?? '').padEnd(3, '0').slice(0, 3));
  if (month < 1 || month > 12 || day < 1 || day > 31 || minute > 59 || second > 59 || time > MS_PER_DAY)
    return undefined;
  const days = daysOf(year, month, day <= 28 ? day : Math.min(day, daysInMonth(year, month)));
  const offset = offsetMs(match[8]?.startsWith(' ') ? match[8].slice(1) : (match[8] ?? 'Z'), days * MS_PER_DAY + time);
  if (Number.isNaN(offset)) return undefined;
  // Such a sum is exact, and spares a bigint.
  if (Math.abs(year) < 100_000) return days * MS_PER_DAY + time - offset;
  const millis = joinMillis(days, time - offset);
  return BigInt.asIntN(64, millis) === millis ? millis : undefined;
}

function parse(text: string): Buffer {
  if (text === '') return EMPTY_VALUE;
  const raw = /^-?\d+$/.test(text);
  const millis = raw ? parseInteger(text, 64) : parseDateTime(text);
  if (millis !== undefined) return encodeInt64(millis);
  throw new InvalidRequestError(`Unable to ${raw ? 'make long (for date) from:' : 'parse a date/time from'} '${text}'`);
}

function format(value: Buffer): string {
  const [days, rest] = splitMillis(value.readBigInt64BE());
  return formatDay(days) + new Date(rest).toISOString().slice('1970-01-01'.length);
}

export const TIMESTAMP: NativeType<Int64> = nativeType({
  cql: 'timestamp',
  protocolId: 0x0b,
  javaClass: 'TimestampType',
  fixedBytes: 8,
  validate: sizeCheck(8, true, 'Expected 8 or 0 byte long for date'),
  writeOrdered: writeSigned,
  encode: encodeInt64,
  decode: decodeInt64,
  parse,
  format,
  toLiteral: (value) => `'${format(value)}'`,
  toJson: (value) => `"${format(value).replace('T', ' ')}"`,
  fromJson(json) {
    if (isInteger(json)) return parse(String(json));
    return parse(expectString('a long or a datestring representation of a timestamp value', json));
  },
});
