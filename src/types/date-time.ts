/** `date`, in days since 1970, and `time`, in nanoseconds since midnight. */
import { InvalidRequestError } from '../base/errors.ts';
import type { Int64 } from '../base/int64.ts';
import { daysInMonth, daysOf, formatDay, padded } from './calendar.ts';
import type { NativeType } from './data-type.ts';
import { decodeInt64, encodeInt64 } from './integers.ts';
import { expectString } from './json.ts';
import { nativeType, quotedForms, sizeCheck } from './native.ts';
import { writeUnsigned } from './order.ts';

const RAW = /^-?\d+$/;
/** How the protocol writes 1970-01-01. */
const EPOCH_DAY = 2 ** 31;
export const NANOS_PER_DAY = 86_400e9;

function parseDays(text: string): number {
  if (RAW.test(text)) {
    const raw = Number(text);
    if (raw >= 0 && raw < 2 ** 32) return raw - EPOCH_DAY;
    throw new InvalidRequestError(`Unable to make unsigned int (for date) from: '${text}'`);
  }
  const [, year, month, day] = (/^(\d{4}|-\d{4,9}|\+\d{5,9})-(\d\d)-(\d\d)$/.exec(text) ?? []).map(Number);
  if (!(month >= 1 && month <= 12 && day >= 1 && day <= daysInMonth(year, month))) {
    throw new InvalidRequestError(`Unable to coerce '${text}' to a formatted date (long)`);
  }
  const days = daysOf(year, month, day);
  if (days === (days | 0)) return days;
  const [side, limit] = days < 0 ? ['less than min', -EPOCH_DAY] : ['greater than max', EPOCH_DAY - 1];
  throw new InvalidRequestError(`Input date ${text} is ${side} supported date ${formatDay(limit)}T00:00Z`);
}

export const DATE: NativeType<number> = nativeType({
  cql: 'date',
  protocolId: 0x11,
  javaClass: 'SimpleDateType',
  validate: sizeCheck(4, false, 'Expected 4 byte long for date'),
  writeOrdered: writeUnsigned,
  encode(days) {
    const value = Buffer.allocUnsafe(4);
    value.writeUInt32BE((days + EPOCH_DAY) >>> 0);
    return value;
  },
  decode: (value) => value.readUInt32BE() - EPOCH_DAY,
  parse: (text) => DATE.encode(parseDays(text)),
  ...quotedForms((value) => formatDay(DATE.decode(value))),
  fromJson: (json) => DATE.parse(expectString('a string representation of a date value', json)),
});

function parseNanos(text: string): number {
  if (RAW.test(text)) {
    if (Number(text) >= 0 && Number(text) < NANOS_PER_DAY) return Number(text);
    throw new InvalidRequestError(`Unable to make long (for time) from: '${text}'`);
  }
  const match = /^(\d+):(\d+):(\d+)(?:\.(\d{1,9}))?$/.exec(text.trim());
  const [, hour, minute, second] = (match ?? []).map(Number);
  if (!match || hour > 23 || minute > 59 || second > 59) {
    throw new InvalidRequestError(`(TimeType) Unable to coerce '${text}' to a formatted time (long)`);
  }
  return ((hour * 60 + minute) * 60 + second) * 1e9 + Number((match[4] ?? '').padEnd(9, '0'));
}

function formatTime(value: Buffer): string {
  const nanos = Number(decodeInt64(value));
  const fields = [nanos / 3600e9, (nanos / 60e9) % 60, (nanos / 1e9) % 60];
  return `${fields.map((field) => padded(Math.trunc(field), 2)).join(':')}.${padded(nanos % 1e9, 9)}`;
}

export const TIME: NativeType<Int64> = nativeType({
  cql: 'time',
  protocolId: 0x12,
  javaClass: 'TimeType',
  validate: sizeCheck(8, false, 'Expected 8 byte long for time'),
  writeOrdered: writeUnsigned,
  encode: encodeInt64,
  decode: decodeInt64,
  parse: (text) => encodeInt64(parseNanos(text)),
  ...quotedForms(formatTime),
  fromJson: (json) => TIME.parse(expectString('a string representation of a time value', json)),
});
