/** The kinds of value that a setting can have, and how each is read from text. */
import { type Address, isWildcard } from '../env/network.ts';

/** A mistake that whoever starts a node can mend. The message is one line, and says how. */
export class SetupError extends Error {}

export interface Setting<T> {
  readonly description: string;
  /** What the flag's value is called. A switch has none. */
  readonly placeholder?: string;
  /** As a user would write it. Without one, the setting may stay unset. */
  readonly fallback?: string;
  /** What a bare number means in a program, such as `B` or `s`. */
  readonly unit?: string;
  /** Throws a `SetupError` that says what it expected. */
  parse(text: string): T;
}

const MIN_MEMORY_BUDGET_BYTES = 2 ** 20;
const MAX_LOCAL_NODES = 128;

const BYTE_UNITS = {
  B: 1,
  KiB: 2 ** 10,
  MiB: 2 ** 20,
  GiB: 2 ** 30,
  KB: 1e3,
  MB: 1e6,
  GB: 1e9,
  K: 2 ** 10,
  M: 2 ** 20,
  G: 2 ** 30,
};
const MILLI_UNITS = { ms: 1, s: 1000, m: 60_000, h: 3_600_000, d: 86_400_000 };

/** For a message that quotes a value, since a URL may hold a password. */
export function withoutLogin(text: string): string {
  return text.replace(/^.*@/s, '…@');
}

export function toggle(description: string, fallback = false) {
  return { description, fallback: String(fallback), parse: (text: string) => text === 'true' };
}

export function name(description: string, fallback: string) {
  return { description, placeholder: 'NAME', fallback, parse: parseName };
}

export function file(description: string) {
  return { description, placeholder: 'FILE', parse: parseName };
}

export function port(description: string, fallback: string) {
  return { description, placeholder: 'PORT', fallback, parse: parsePort };
}

export function threshold(description: string, fallback: string) {
  const parse = (text: string): number => {
    if (!/^\d{1,10}$/.test(text)) throw new SetupError('Expected a number of tombstones, such as 1000.');
    return Number(text);
  };
  return { description, placeholder: 'TOMBSTONES', fallback, parse };
}

/** In bytes. */
export function size(description: string, fallback: string) {
  const parse = (text: string) => parseQuantity(text, BYTE_UNITS, 'a size such as 50KiB');
  return { description, placeholder: 'SIZE', fallback, unit: 'B', parse };
}

/** In seconds. */
export function time(description: string, fallback: string) {
  return { description, placeholder: 'TIME', fallback, unit: 's', parse: parseSeconds };
}

/** Seconds as a table's option has them, or a time. */
export function parseGrace(text: string): number {
  const seconds = /^\d+$/.test(text) ? Number(text) : parseSeconds(text);
  if (seconds >= 2 ** 31) throw new SetupError(`Expected at most ${2 ** 31 - 1} seconds.`);
  return seconds;
}

function parsePort(text: string): number {
  if (!/^\d+$/.test(text) || Number(text) > 65_535) throw new SetupError('Expected a port from 0 to 65535.');
  return Number(text);
}

export function parseName(text: string): string {
  if (text === '' || text.startsWith('--')) throw new SetupError('Expected a name.');
  return text;
}

export function parseCount(text: string): number {
  if (!/^[1-9]\d*$/.test(text) || Number(text) > MAX_LOCAL_NODES) {
    throw new SetupError(`Expected a number from 1 to ${MAX_LOCAL_NODES}.`);
  }
  return Number(text);
}

export function parseUrls(text: string): readonly string[] {
  return text.split(/, */).map((part) => {
    const url = part.includes('://') ? part : `http://${part}`;
    if (/^https?:\/\/[^/@?#]+\/?$/.test(url) && URL.canParse(url)) return new URL(url).origin;
    throw new SetupError('Expected URLs such as http://10.0.0.1:2379, with no path or password.');
  });
}

export function parseAdvertised(text: string): Pick<Address, 'host'> & Partial<Address> {
  const [, bracketed, plain, digits] = /^(?:\[([\da-f:.]+)\]|(\w[\w.-]*))(?::([1-9]\d*))?$/i.exec(text) ?? [];
  const host: string | undefined = bracketed ?? plain;
  if (host === undefined || isWildcard(host)) {
    throw new SetupError('Expected an address that others can reach, such as 10.0.0.1, db1:9042 or [fd00::1]:9042.');
  }
  return { host, port: digits ? parsePort(digits) : undefined };
}

export function parseBudget(text: string): number {
  const bytes = parseQuantity(text, BYTE_UNITS, 'a size such as 256MiB or 2GiB');
  if (bytes < MIN_MEMORY_BUDGET_BYTES) throw new SetupError('Expected at least 1MiB.');
  return bytes;
}

/** A part of a second counts as a whole one, since 0 often means never. */
export function parseSeconds(text: string): number {
  return Math.ceil(parseQuantity(text, MILLI_UNITS, 'a time such as 30s, 90m, 1h or 10d') / 1000);
}

export function parseMillis(text: string): number {
  return parseQuantity(text, MILLI_UNITS, 'a time such as 500ms or 2s');
}

function parseQuantity(text: string, units: Record<string, number>, expected: string): number {
  if (text === '0') return 0;
  const [, amount, unit] = /^(\d+(?:\.\d+)?) ?([a-z]+)$/.exec(text.toLowerCase()) ?? [];
  const scale = Object.entries(units).find(([name]) => name.toLowerCase() === unit)?.[1];
  const quantity = Math.round(Number(amount) * Number(scale));
  if (!Number.isSafeInteger(quantity)) throw new SetupError(`Expected ${expected}.`);
  return quantity;
}

export function parseLogFormat(text: string): 'text' | 'json' {
  if (text !== 'text' && text !== 'json') throw new SetupError('Expected text or json.');
  return text;
}
