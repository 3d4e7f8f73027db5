/** The options of COPY, under cqlsh's names. One that does not apply is refused. */
import { DEFAULT_ATTEMPTS } from '../../client/bulk.ts';
import { parseInteger } from '../../types/integers.ts';
import { UsageError } from '../failures.ts';
import { TimeFormat } from './time-format.ts';

export type Direction = 'TO' | 'FROM';

interface Option<T> {
  readonly fallback: T;
  readonly expected: string;
  /** Undefined if the text is not what is expected. */
  readonly parse: (text: string) => T | undefined;
  readonly only?: Direction;
}

type Parser<T> = Pick<Option<T>, 'expected' | 'parse'>;

const TEXT: Parser<string> = { expected: 'text', parse: (text) => text };
const CHARACTER: Parser<string> = {
  expected: 'one character',
  parse: (text) => (text === '\\t' ? '\t' : text === '\\\\' ? '\\' : text.length === 1 ? text : undefined),
};
const FLAG: Parser<boolean> = {
  expected: 'true or false',
  parse: (text) => (/^(true|false)$/i.test(text) ? text.toLowerCase() === 'true' : undefined),
};
const LIST: Parser<readonly string[]> = { expected: 'a list', parse: (text) => text.split(',').map((s) => s.trim()) };
const PAIR: Parser<readonly string[]> = {
  expected: 'two words with a comma between them',
  parse: (text) => (/^[^,]+,[^,]+$/.test(text) ? LIST.parse(text) : undefined),
};
const TOKEN: Parser<string> = {
  expected: 'a 64-bit integer',
  parse: (text) => parseInteger(text, 64)?.toString(),
};
const FORMAT: Parser<TimeFormat> = { expected: 'a format', parse: (text) => new TimeFormat(text) };

function integer(min: number, max = 2 ** 31 - 1): Parser<number> {
  return {
    expected: `a whole number from ${min} to ${max}`,
    parse: (text) => (/^\d+$/.test(text) && Number(text) >= min && Number(text) <= max ? Number(text) : undefined),
  };
}

const LIMIT: Parser<number> = {
  expected: 'a count, or -1 for no limit',
  parse: (text) => (text === '-1' ? Infinity : /^\d+$/.test(text) ? Number(text) : undefined),
};

const option = <T>(parser: Parser<T>, fallback: T, only?: Direction): Option<T> => ({ ...parser, fallback, only });
const optional = <T>(parser: Parser<T>, only?: Direction) => option<T | undefined>(parser, undefined, only);

const OPTIONS = {
  delimiter: option(CHARACTER, ','),
  quote: option(CHARACTER, '"'),
  escape: optional(CHARACTER),
  header: option(FLAG, false),
  null: option(TEXT, ''),
  datetimeformat: optional(FORMAT),
  decimalsep: option(CHARACTER, '.'),
  thousandssep: option(TEXT, ''),
  boolstyle: option(PAIR, ['True', 'False']),
  encoding: option(TEXT, 'utf-8'),
  maxattempts: option(integer(1), DEFAULT_ATTEMPTS),
  pagesize: optional(integer(1), 'TO'),
  begintoken: optional(TOKEN, 'TO'),
  endtoken: optional(TOKEN, 'TO'),
  floatprecision: optional(integer(0, 30), 'TO'),
  doubleprecision: optional(integer(0, 30), 'TO'),
  escapeformulas: option(FLAG, false, 'TO'),
  maxrows: option(LIMIT, Infinity, 'FROM'),
  skiprows: option(integer(0, Number.MAX_SAFE_INTEGER), 0, 'FROM'),
  skipcols: option(LIST, [], 'FROM'),
  trim: optional(FLAG, 'FROM'),
  skipnulls: option(FLAG, false, 'FROM'),
  maxparseerrors: option(LIMIT, Infinity, 'FROM'),
  maxinserterrors: option(LIMIT, 1000, 'FROM'),
  errfile: optional(TEXT, 'FROM'),
  ttl: optional(integer(0), 'FROM'),
  maxbatchsize: optional(integer(1, 0xffff), 'FROM'),
  ingestrate: optional(integer(1), 'FROM'),
} as const;

/** These tune cqlsh's worker processes. They change no data, so a script that has them still runs, with a warning. */
const WORKER_OPTIONS = ['numprocesses', 'chunksize', 'minbatchsize', 'maxrequests', 'preparedstatements'];

export type CopyOptions = { readonly [Name in keyof typeof OPTIONS]: (typeof OPTIONS)[Name]['fallback'] };

export function parseOptions(
  direction: Direction,
  given: ReadonlyMap<string, string>,
  warn: (line: string) => void,
): CopyOptions {
  const all: [string, Option<unknown>][] = Object.entries(OPTIONS);
  const known = all.filter(([, { only = direction }]) => only === direction).map(([name]) => name);
  for (const name of given.keys()) {
    if (WORKER_OPTIONS.includes(name)) {
      warn(`Warning: ${name.toUpperCase()} has no effect, since this shell has no worker processes to tune.`);
    } else if (!known.includes(name)) {
      throw new UsageError(`Unrecognized COPY ${direction} options: ${name}. It takes ${known.join(', ')}`);
    }
  }
  const values = all.map(([name, { fallback, parse, expected }]) => {
    const text = given.get(name);
    if (text === undefined) return [name, fallback];
    const value = parse(text);
    if (value === undefined) throw new UsageError(`${name.toUpperCase()} must be ${expected}, not '${text}'`);
    return [name, value];
  });
  const options = Object.fromEntries(values) as CopyOptions;
  if (options.decimalsep === options.thousandssep) throw new UsageError('DECIMALSEP and THOUSANDSSEP must differ');
  if (options.delimiter === options.quote) throw new UsageError('DELIMITER and QUOTE must differ');
  return options;
}
