/** `uuid` and `timeuuid`. Both order version 1 by time; they differ in how the last eight bytes break a tie. */
import { InvalidRequestError } from '../base/errors.ts';
import type { Writer } from '../base/writer.ts';
import type { NativeType } from './data-type.ts';
import { expectString } from './json.ts';
import { EMPTY_VALUE, nativeType, sizeCheck, unableToMake } from './native.ts';
import { writeTag } from './order.ts';

const UUID_TEXT = /^[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}$/i;
/** From 1582-10-15, where a timeuuid's time starts, to 1970. */
const EPOCH_TICKS = 122_192_928_000_000_000n;
export const TICKS_PER_MS = 10_000n;

const checkSize = sizeCheck(16, true, 'UUID should be 16 or 0 bytes');

function writeOrdered(value: Buffer, out: Writer, tailFlip: number): void {
  if (!writeTag(value, out)) return;
  const at = out.reserve(17);
  const { bytes } = out;
  const version = value[6] >> 4;
  bytes[at] = version;
  if (version === 1) {
    bytes[at + 1] = value[6];
    bytes[at + 2] = value[7];
    bytes[at + 3] = value[4];
    bytes[at + 4] = value[5];
    for (let i = 0; i < 4; i++) bytes[at + 5 + i] = value[i];
  } else {
    for (let i = 0; i < 8; i++) bytes[at + 1 + i] = value[i];
  }
  for (let i = 8; i < 16; i++) bytes[at + 1 + i] = value[i] ^ tailFlip;
}

function parse(text: string): Buffer {
  if (text === '') return EMPTY_VALUE;
  if (!UUID_TEXT.test(text)) throw unableToMake('UUID', text);
  return Buffer.from(text.replaceAll('-', ''), 'hex');
}

function format(value: Buffer): string {
  return value.toString('hex').replace(/(.{8})(.{4})(.{4})(.{4})/, '$1-$2-$3-$4-');
}

const FORMS = {
  fixedBytes: 16,
  encode: parse,
  decode: format,
  format,
  toJson: (value: Buffer) => `"${format(value)}"`,
};

export const UUID: NativeType<string> = nativeType({
  cql: 'uuid',
  protocolId: 0x0c,
  javaClass: 'UUIDType',
  ...FORMS,
  validate: checkSize,
  writeOrdered: (value, out) => writeOrdered(value, out, 0),
  parse,
  fromJson: (json) => parse(expectString('a string representation of a uuid', json)),
});

export const TIMEUUID: NativeType<string> = nativeType({
  cql: 'timeuuid',
  protocolId: 0x0f,
  javaClass: 'TimeUUIDType',
  ...FORMS,
  validate(value) {
    checkSize(value);
    if (value.length > 0 && value[6] >> 4 !== 1) throw new InvalidRequestError('Invalid version for TimeUUID type.');
  },
  writeOrdered: (value, out) => writeOrdered(value, out, 0x80),
  parse(text) {
    if (text !== '' && !UUID_TEXT.test(text)) throw new InvalidRequestError(`Unknown timeuuid representation: ${text}`);
    if (text !== '' && text[14] !== '1') throw new InvalidRequestError('TimeUUID supports only version 1 UUIDs');
    return parse(text);
  },
  fromJson: (json) => TIMEUUID.parse(expectString('a string representation of a timeuuid', json)),
});

/** `ticks` are tenths of a microsecond since 1970; `tail` is the eight bytes of clock sequence and node. */
export function timeuuidAt(ticks: bigint, tail: Uint8Array): Buffer {
  const time = BigInt.asUintN(60, ticks + EPOCH_TICKS);
  const high = Number(time >> 32n);
  const value = Buffer.allocUnsafe(16);
  value.writeUInt32BE(Number(BigInt.asUintN(32, time)));
  value.writeUInt16BE(high & 0xffff, 4);
  value.writeUInt16BE((high >>> 16) | 0x1000, 6);
  value.set(tail, 8);
  return value;
}

/** A timeuuid's time, in milliseconds since 1970. */
export function millisOfTimeuuid(value: Buffer): number {
  const high = ((value.readUInt16BE(6) & 0x0fff) << 16) | value.readUInt16BE(4);
  const ticks = (BigInt(high) << 32n) | BigInt(value.readUInt32BE());
  // In two steps, as in Cassandra: down to a microsecond, and then towards 1970.
  return Number((ticks / 10n - EPOCH_TICKS / 10n) / 1000n);
}
