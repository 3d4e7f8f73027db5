/** Writes JSON as UTF-8, straight from the bytes of values, and spelled as Cassandra spells it. */
import type { Writer } from '../base/writer.ts';

export const QUOTE = 0x22;
const SPACE = 0x20;
const MINUS = 0x2d;
const ZERO = 0x30;
const BACKSLASH = 0x5c;

/** By byte, as it is spelled inside a string. */
const ESCAPES = Array.from({ length: BACKSLASH + 1 }, (_, code) => quoteJson(String.fromCharCode(code)).slice(1, -1));

function quoteJson(text: string): string {
  return JSON.stringify(text).replace(/\\(?:u(....)|.)/g, (escape, hex?: string) =>
    hex ? `\\u${hex.toUpperCase()}` : escape,
  );
}

/** What comes before the value of a column or field. A name with capitals gets quotes of its own. */
export function memberHeadOf(name: string): Buffer {
  return Buffer.from(`${quoteJson(name === name.toLowerCase() ? name : `"${name}"`)}: `);
}

export function writeAscii(text: string, out: Writer): void {
  const at = out.reserve(text.length);
  const { bytes } = out;
  for (let i = 0; i < text.length; i++) bytes[at + i] = text.charCodeAt(i);
}

/** Appends UTF-8 between quotes. */
export function writeJsonString(text: Buffer, start: number, end: number, out: Writer): void {
  let at = out.reserve(end - start + 2);
  let { bytes } = out;
  bytes[at++] = QUOTE;
  for (let i = start; i < end; i++) {
    const byte = text[i];
    if (byte >= SPACE && byte !== QUOTE && byte !== BACKSLASH) {
      bytes[at++] = byte;
    } else {
      out.truncate(at - out.placeOf(0));
      writeAscii(ESCAPES[byte], out);
      at = out.reserve(end - i);
      bytes = out.bytes;
    }
  }
  bytes[at] = QUOTE;
}

/** For a value of at most 32 bits. */
export function writeJsonInteger(value: number, out: Writer): void {
  if (value < 0) out.u8(MINUS);
  let rest = Math.abs(value) >>> 0;
  let digits = 1;
  for (let power = 10; power <= rest; power *= 10) digits++;
  const start = out.reserve(digits);
  const { bytes } = out;
  for (let at = start + digits - 1; at >= start; at--) {
    const tenth = (rest / 10) >>> 0;
    bytes[at] = ZERO + rest - 10 * tenth;
    rest = tenth;
  }
}
