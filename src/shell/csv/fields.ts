/** Reads a CSV field as a value. It takes the spellings that have one meaning, and names the option for the others. */
import { messageOf } from '../../base/errors.ts';
import type { DataType, NativeType } from '../../types/data-type.ts';
import { BLOB, BOOLEAN, DATE, TIME, TIMESTAMP } from '../../types/types.ts';
import { UsageError } from '../failures.ts';
import { parseCompound } from './compounds.ts';
import type { CopyOptions } from './options.ts';

export type FieldParser = (text: string) => Buffer | null;

type Parser = (text: string) => Buffer;

const BOOLEANS: Readonly<Record<string, boolean>> = {
  true: true,
  false: false,
  yes: true,
  no: false,
  1: true,
  0: false,
};
const ISO_DAY = /^(\d{4})[-/](\d\d?)[-/](\d\d?)/;

export function fieldParser(type: DataType, options: CopyOptions): FieldParser {
  const parse = type.kind === 'native' ? nativeParser(type, options) : compoundParser(type, options);
  if (type.cql === 'text' || type.cql === 'ascii') return (text) => (text === options.null ? null : parse(text));
  return (text) => {
    const trimmed = text.trim();
    return trimmed === '' || trimmed === options.null || /^null$/i.test(trimmed) ? null : parse(trimmed);
  };
}

function compoundParser(type: DataType, options: CopyOptions): Parser {
  // Inside brackets, a comma parts the elements.
  const inner = { ...options, decimalsep: '.', thousandssep: '' };
  const parsers = new Map<NativeType, Parser>();
  const parseNative = (native: NativeType, text: string) => {
    if (!parsers.has(native)) parsers.set(native, nativeParser(native, inner));
    return parsers.get(native)!(text);
  };
  return (text) => parseCompound(type, text, parseNative);
}

function nativeParser(type: NativeType, options: CopyOptions): Parser {
  switch (type.cql) {
    case 'tinyint':
    case 'smallint':
    case 'int':
    case 'bigint':
    case 'counter':
    case 'varint':
      // Three zeros might be thousands.
      return numberParser(type, options, (text) => (text.includes('.') ? text.replace(/\.00?$/, '') : text));
    case 'float':
    case 'double':
      return numberParser(type, options, (text) =>
        /n/i.test(text) ? text.replace(/nan/i, 'NaN').replace(/inf(inity)?/i, 'Infinity') : text,
      );
    case 'decimal':
      return numberParser(type, options, (text) => text);
    case 'boolean':
      return booleanParser(options);
    case 'blob':
      return (text) => BLOB.parse(text.replace(/^0x/i, ''));
    case 'date':
    case 'timestamp':
      return momentParser(type, options);
    case 'time':
      return (text) => TIME.parse(/^\d\d?:\d\d$/.test(text) ? `${text}:00` : text);
    default:
      return (text) => type.parse(text);
  }
}

function numberParser(
  type: NativeType,
  { decimalsep, thousandssep }: CopyOptions,
  respell: (text: string) => string,
): Parser {
  const delocalized = (text: string) => {
    const [whole, ...fraction] = text.split(decimalsep);
    const [head, ...groups] = thousandssep === '' ? [whole] : whole.split(thousandssep);
    if (groups.some((group) => group.length !== 3) || (decimalsep !== '.' && head.includes('.'))) {
      throw new UsageError(`'${text}' does not fit DECIMALSEP and THOUSANDSSEP`);
    }
    return [head + groups.join(''), ...fraction].join('.');
  };
  const isLocal = decimalsep !== '.' || thousandssep !== '';
  return (text) => {
    try {
      return type.parse(respell(isLocal ? delocalized(text) : text));
    } catch (error) {
      if (isLocal || !/\d[,.'\s]\d/.test(text)) throw error;
      throw new UsageError(`${messageOf(error)}. If that is a separator, name it with DECIMALSEP or THOUSANDSSEP`);
    }
  };
}

function booleanParser({ boolstyle: [yes, no] }: CopyOptions): Parser {
  const words = new Map([...Object.entries(BOOLEANS), [yes.toLowerCase(), true], [no.toLowerCase(), false]]);
  return (text) => {
    const value = words.get(text.toLowerCase());
    if (value === undefined) throw new UsageError(`'${text}' is not ${yes} or ${no}. Name other words with BOOLSTYLE`);
    return BOOLEAN.encode(value);
  };
}

function momentParser(type: NativeType, { datetimeformat }: CopyOptions): Parser {
  return (written) => {
    const formatted = datetimeformat?.read(written);
    const text = formatted ?? written;
    const match = ISO_DAY.exec(text);
    // Years beyond four digits, and a timestamp's milliseconds since 1970. A date's bare number could be anything.
    if (!match && (/^[+-]\d{4,}-/.test(text) || (type === TIMESTAMP && /^-?\d+$/.test(text)))) return type.parse(text);
    if (!match) {
      throw new UsageError(
        `'${written}' is not like 2011-02-03. Name its form with DATETIMEFORMAT, such as '%d/%m/%Y'`,
      );
    }
    const day = `${match[1]}-${match[2].padStart(2, '0')}-${match[3].padStart(2, '0')}`;
    const time = text.slice(match[0].length);
    if (type === DATE) return DATE.parse(formatted || /^[T ]0?0:00(:00(\.0+)?)?Z?$/.test(time) ? day : day + time);
    // A CQL timestamp would move the 31st of April to the 30th.
    if (Number(match[3]) > 28) DATE.parse(day);
    return TIMESTAMP.parse(day + time);
  };
}
