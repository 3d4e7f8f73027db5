/** The table options. Each is declared once, here: its default, validation and the places that show it follow. */
import { ConfigurationError, InvalidRequestError } from '../base/errors.ts';
import { parseCaching } from './caching.ts';
import { LEVELED, parseCompaction } from './compaction.ts';
import { parseCompression } from './compression.ts';
import {
  checkKnown,
  MAX_INT,
  readBoolean,
  readDouble,
  readInt,
  readMap,
  readText,
  type Setting,
  type Settings,
  type SubOptions,
} from './setting.ts';
import { parseSpeculation } from './speculation.ts';

export type OptionValue = string | number | boolean | SubOptions;
export type OptionForm = 'text' | 'int' | 'double' | 'boolean' | 'map' | 'blob map';

export interface Option<T extends OptionValue = OptionValue> {
  readonly form: OptionForm;
  readonly initial: T;
  /**
   * `sparse`: `system_schema` holds null for the default. `unlisted`: it has no column there, and `DESCRIBE` leaves
   * out the default.
   */
  readonly shown?: 'sparse' | 'unlisted';
  parse(setting: Setting, name: string): T;
}

export const MAX_TTL_SECONDS = 20 * 365 * 24 * 60 * 60;
const LEAST_FP_CHANCE = '6.71E-5';
const LEVELED_FP_CHANCE = 0.1;

function text(initial: string, parse = (value: string, _name: string) => value): Option<string> {
  return { form: 'text', initial, parse: (setting, name) => parse(readText(setting, name), name) };
}

function flag(initial: boolean): Option<boolean> {
  return { form: 'boolean', initial, shown: 'sparse', parse: readBoolean };
}

function map(initial: SubOptions, parse: (given: SubOptions) => SubOptions): Option<SubOptions> {
  return { form: 'map', initial: parse(initial), parse: (setting, name) => parse(readMap(setting, name)) };
}

function int(initial: number, least: number, most = MAX_INT): Option<number> {
  return {
    form: 'int',
    initial,
    parse(setting, name) {
      const value = readInt(setting, name);
      if (value >= least && value <= most) return value;
      const bound = value < least ? `greater than or equal to ${least}` : `less than or equal to ${most}`;
      throw new ConfigurationError(`${name} must be ${bound} (got ${value})`);
    },
  };
}

function chance(initial: number, highEnough: (value: number) => boolean, range: string): Option<number> {
  return {
    form: 'double',
    initial,
    parse(setting, name) {
      const value = readDouble(setting, name);
      if (highEnough(value) && value <= 1) return value;
      throw new ConfigurationError(`${name} must be ${range} (got ${readText(setting, name)})`);
    },
  };
}

function parseCdc(setting: Setting, name: string): boolean {
  if (readBoolean(setting, name)) throw new InvalidRequestError('Change data capture (cdc = true) is not supported');
  return false;
}

function parseMemtable(value: string): string {
  if (['default', 'skiplist', 'trie'].includes(value)) return value;
  throw new ConfigurationError(`Memtable configuration "${value}" not found.`);
}

function parseReadRepair(value: string): string {
  if (/^(blocking|none)$/i.test(value)) return value.toUpperCase();
  throw new ConfigurationError(`Invalid value ${value} for option 'read_repair': must be BLOCKING or NONE`);
}

/** In the order of `DESCRIBE`. */
const DECLARED = {
  additional_write_policy: text('99p', parseSpeculation),
  allow_auto_snapshot: flag(true),
  bloom_filter_fp_chance: chance(
    0.01,
    (value) => value > Number(LEAST_FP_CHANCE),
    `larger than ${LEAST_FP_CHANCE} and less than or equal to 1.0`,
  ),
  caching: map({ keys: 'ALL' }, parseCaching),
  cdc: { ...flag(false), parse: parseCdc },
  comment: text(''),
  compaction: map({ class: 'SizeTieredCompactionStrategy' }, parseCompaction),
  compression: map({ class: 'LZ4Compressor' }, parseCompression),
  memtable: { ...text('default', parseMemtable), shown: 'sparse' },
  crc_check_chance: chance(1, (value) => value >= 0, 'larger than or equal to 0 and smaller than or equal to 1.0'),
  default_time_to_live: int(0, 0, MAX_TTL_SECONDS),
  // Cassandra accepts any extensions and keeps none.
  extensions: { form: 'blob map', initial: {}, parse: (): SubOptions => ({}) },
  gc_grace_seconds: int(864_000, 0),
  incremental_backups: flag(true),
  max_index_interval: int(2048, 1),
  memtable_flush_period_in_ms: int(0, 0),
  min_index_interval: int(128, 1),
  read_repair: text('BLOCKING', parseReadRepair),
  speculative_retry: text('99p', parseSpeculation),
  auto_repair: { ...map({}, (given) => given), shown: 'unlisted' },
} satisfies Record<string, Option>;

export type OptionName = keyof typeof DECLARED;
export type TableOptions = { readonly [Name in OptionName]: ReturnType<(typeof DECLARED)[Name]['parse']> };

export const TABLE_OPTIONS = Object.entries(DECLARED) as readonly (readonly [OptionName, Option])[];

export const DEFAULT_OPTIONS = Object.fromEntries(
  TABLE_OPTIONS.map(([name, option]) => [name, option.initial]),
) as TableOptions;

/** Applies a `WITH` clause to a table's options, or to the defaults for a new table. */
export function parseOptions(settings: Settings, previous?: Partial<TableOptions>): TableOptions {
  checkKnown(settings, Object.keys(DECLARED));
  const given: Partial<TableOptions> = Object.fromEntries(
    TABLE_OPTIONS.flatMap(([name, option]) => {
      const setting = settings.get(name);
      return setting === undefined ? [] : [[name, option.parse(setting, name)]];
    }),
  );
  const leveled = given.compaction?.class === LEVELED && { bloom_filter_fp_chance: LEVELED_FP_CHANCE };
  const options = { ...DEFAULT_OPTIONS, ...leveled, ...previous, ...given };

  const { min_index_interval: min, max_index_interval: max } = options;
  if (max < min) {
    throw new ConfigurationError(
      `max_index_interval must be greater than or equal to min_index_interval (${min}) (got ${max})`,
    );
  }
  return options;
}
