/** A value as text, in cqlsh's spelling. It needs no terminal and no connection. */
import { formatDay, MS_PER_DAY, padded } from '../types/calendar.ts';
import type { DataType, NativeName, NativeType } from '../types/data-type.ts';
import { quoteString } from '../types/identifier.ts';
import { isBlank } from '../types/native.ts';
import { splitFields, splitItems } from '../types/packing.ts';
import { DATE, DOUBLE, FLOAT, INET, TIMESTAMP } from '../types/types.ts';
import { splitVector } from '../types/vector.ts';
import { roundedText } from './numbers.ts';

export type Formatter = (value: Buffer) => string;

/** The types that are not written as their own `format` has it. */
export type Style = Partial<Record<NativeName, Formatter>>;

const DISPLAY_PRECISION = 5;
const QUOTED_IN_COLLECTIONS: readonly NativeName[] = ['text', 'ascii', 'timestamp', 'inet'];
const NAMED_ESCAPES: Partial<Record<string, string>> = { '\\': '\\\\', '\n': '\\n', '\r': '\\r', '\t': '\\t' };
const TWO_DIGITS: readonly string[] = Array.from({ length: 60 }, (_, i) => padded(i, 2));
/** The years 1 to 9999, outside which cqlsh shows a bare number. */
const [FIRST_DAY, LAST_DAY] = [-719_162, 2_932_896];

/** No stored text can move the cursor or break a table's line. */
export function escapeText(text: string): string {
  return text.replace(
    /[\p{Cc}\u00a0\\]/gu,
    (char) => NAMED_ESCAPES[char] ?? `\\x${char.charCodeAt(0).toString(16).padStart(2, '0')}`,
  );
}

/** In UTC. `write` takes the milliseconds since 1970 of a moment within the calendar. */
export function timestampFormatter(write: (millis: number) => string): Formatter {
  return (value) => {
    const millis = TIMESTAMP.decode(value);
    return isInCalendar(Math.floor(Number(millis) / MS_PER_DAY)) ? write(Number(millis)) : String(millis);
  };
}

/** `2011-02-03 04:05:06.789` */
export function dateTimeText(millis: number): string {
  const days = Math.floor(millis / MS_PER_DAY);
  const rest = millis - days * MS_PER_DAY;
  const seconds = Math.floor(rest / 1000);
  const time = `${TWO_DIGITS[Math.floor(seconds / 3600)]}:${TWO_DIGITS[Math.floor(seconds / 60) % 60]}:${TWO_DIGITS[seconds % 60]}`;
  return `${formatDay(days)} ${time}.${padded(rest - seconds * 1000, 3)}`;
}

function isInCalendar(days: number): boolean {
  return days >= FIRST_DAY && days <= LAST_DAY;
}

export const DISPLAY_STYLE = {
  ascii: (value) => escapeText(value.toString()),
  text: (value) => escapeText(value.toString()),
  blob: (value) => `0x${value.toString('hex')}`,
  boolean: (value) => (value[0] === 0 ? 'False' : 'True'),
  float: (value) => roundedText(FLOAT.decode(value), DISPLAY_PRECISION),
  double: (value) => roundedText(DOUBLE.decode(value), DISPLAY_PRECISION),
  date: (value) => (isInCalendar(DATE.decode(value)) ? DATE.format(value) : String(DATE.decode(value))),
  timestamp: timestampFormatter((millis) => `${dateTimeText(millis)}000+0000`),
  inet: (value) => {
    const address = INET.format(value);
    return address.includes(':') ? new URL(`http://[${address}]`).hostname.slice(1, -1) : address;
  },
} as const satisfies Style;

/** Made once for a column, and called for each of its values. */
export function formatterFor(type: DataType, style: Style = DISPLAY_STYLE): Formatter {
  const format = type.kind === 'native' ? nativeFormatter(type, style) : compoundFormatter(type, style);
  return (value) => (isBlank(type, value) ? '' : format(value));
}

function nativeFormatter(type: NativeType, style: Style): Formatter {
  return style[type.cql] ?? ((value) => type.format(value));
}

function partFormatter(type: DataType, style: Style): (part: Buffer | null | undefined) => string {
  const format = formatterFor(type, style);
  const quoted = type.kind === 'native' && QUOTED_IN_COLLECTIONS.includes(type.cql);
  return (part) => (!part ? 'null' : quoted ? quoteString(format(part)) : format(part));
}

function compoundFormatter(type: Exclude<DataType, NativeType>, style: Style): Formatter {
  if (type.kind === 'tuple' || type.kind === 'udt') {
    const fields = type.kind === 'udt' ? type.fields : type.elements.map((element) => ({ name: '', type: element }));
    const labels = fields.map(({ name }) => name && `${escapeText(name)}: `);
    const formats = fields.map((field) => partFormatter(field.type, style));
    return (value) => {
      const parts = splitFields(value);
      const text = formats.map((format, i) => labels[i] + format(parts[i])).join(', ');
      return type.kind === 'udt' ? `{${text}}` : `(${text})`;
    };
  }
  if (type.kind === 'map') {
    const [key, item] = [partFormatter(type.key, style), partFormatter(type.value, style)];
    const piece = (part: Buffer, i: number) => (i % 2 === 1 ? `: ${item(part)}` : (i > 0 ? ', ' : '') + key(part));
    return (value) => `{${splitItems('map', value).map(piece).join('')}}`;
  }
  const element = partFormatter(type.element, style);
  return (value) => {
    const text = (type.kind === 'vector' ? splitVector(type, value) : elementsOf(value)).map(element).join(', ');
    return type.kind === 'set' ? `{${text}}` : `[${text}]`;
  };
}

/** A list's or set's elements. Unlike a stored list, the `ttl()` or `writetime()` of a collection may hold nulls. */
export function elementsOf(value: Buffer): (Buffer | null)[] {
  return splitFields(value.subarray(4));
}
