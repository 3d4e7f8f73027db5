/** A node's settings. Each is declared once, here; its flag, its default and its help derive from that. */
import { isLoopback } from '../env/network.ts';

/** A mistake that whoever starts a node can mend. The message is one line, and says how. */
export class SetupError extends Error {}

export interface Setting<T> {
  readonly description: string;
  /** What the flag's value is called. A switch has none. */
  readonly placeholder?: string;
  /** As a user would write it. */
  readonly fallback: string;
  /** Throws a `SetupError` that says what it expected. */
  parse(text: string): T;
}

const MIN_MEMORY_BUDGET_BYTES = 2 ** 20;

const BYTE_UNITS = { B: 1, KiB: 2 ** 10, MiB: 2 ** 20, GiB: 2 ** 30, KB: 1e3, MB: 1e6, GB: 1e9 };
const SHORT_BYTE_UNITS = { K: BYTE_UNITS.KiB, M: BYTE_UNITS.MiB, G: BYTE_UNITS.GiB };
const SECOND_UNITS = { s: 1, m: 60, h: 3600, d: 86_400 };

export const SETTINGS = {
  data: { description: 'the folder that holds the data', placeholder: 'DIR', fallback: './data', parse: parseName },
  memory: toggle('keep the data in memory, and lose it on exit'),
  host: { description: 'the address to listen on', placeholder: 'ADDRESS', fallback: '127.0.0.1', parse: parseName },
  port: port('the port for CQL clients', '9042'),
  adminPort: port('the port for nodetool', '7199'),
  /** In bytes. */
  memoryBudget: {
    description: 'the bound on all memtables and caches together',
    placeholder: 'SIZE',
    fallback: '256MiB',
    parse: parseBudget,
  },
  /** In seconds. */
  minGrace: {
    description: 'the least time that a deletion is kept, whatever gc_grace_seconds says',
    placeholder: 'TIME',
    fallback: '1h',
    parse: (text: string) => parseQuantity(text, SECOND_UNITS, 'a time such as 0s, 90m, 1h or 10d'),
  },
  /** In seconds. */
  repairInterval: {
    description: 'how often a cluster repairs by itself, which lets deletions be purged',
    placeholder: 'TIME',
    fallback: '5m',
    parse: (text: string) => Math.max(parseQuantity(text, SECOND_UNITS, 'a time such as 30s, 5m or 1h'), 1),
  },
  allowAnonymous: toggle('serve other machines, though nobody has to log in'),
} satisfies Record<string, Setting<unknown>>;

export type Settings = { readonly [Name in keyof typeof SETTINGS]: ReturnType<(typeof SETTINGS)[Name]['parse']> };

/** Fills in the defaults, and refuses settings that are unsafe together. */
export function completeSettings(given: Partial<Settings>): Settings {
  const entries = Object.entries(SETTINGS).map(([name, setting]) => [
    name,
    given[name as keyof Settings] ?? setting.parse(setting.fallback),
  ]);
  const settings = Object.fromEntries(entries) as Settings;
  if (!isLoopback(settings.host) && !settings.allowAnonymous) {
    throw new SetupError(
      `Anyone who can reach ${settings.host} could read and change all data, as there is no authentication: add --allow-anonymous to accept that`,
    );
  }
  return settings;
}

function toggle(description: string): Setting<boolean> {
  return { description, fallback: 'false', parse: (text) => text === 'true' };
}

function port(description: string, fallback: string): Setting<number> {
  return { description, placeholder: 'PORT', fallback, parse: parsePort };
}

function parsePort(text: string): number {
  if (!/^\d+$/.test(text) || Number(text) > 65_535) throw new SetupError('Expected a port from 0 to 65535.');
  return Number(text);
}

function parseName(text: string): string {
  if (text === '' || text.startsWith('--')) throw new SetupError('Expected a name.');
  return text;
}

function parseBudget(text: string): number {
  const bytes = parseQuantity(text, { ...BYTE_UNITS, ...SHORT_BYTE_UNITS }, 'a size such as 256MiB or 2GiB');
  if (bytes < MIN_MEMORY_BUDGET_BYTES) throw new SetupError('Expected at least 1MiB.');
  return bytes;
}

function parseQuantity(text: string, units: Record<string, number>, expected: string): number {
  if (text === '0') return 0;
  const [, amount, unit] = /^(\d+(?:\.\d+)?) ?([a-z]+)$/.exec(text.toLowerCase()) ?? [];
  const scale = Object.entries(units).find(([name]) => name.toLowerCase() === unit)?.[1];
  const quantity = Math.round(Number(amount) * Number(scale));
  if (!Number.isSafeInteger(quantity)) throw new SetupError(`Expected ${expected}.`);
  return quantity;
}
