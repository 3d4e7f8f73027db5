/** Cuts CQL text into tokens, one at a time, so that looking ahead needs no buffer. */
import { CqlSyntaxError } from '../base/errors.ts';
import type { ConstantType } from './ast.ts';

export type TokenType = 'word' | 'quoted' | 'symbol' | 'end' | ConstantType;

export interface Token {
  readonly type: TokenType;
  /** A word in lower case, a string's or quoted name's content, or anything else as written. */
  readonly text: string;
  readonly start: number;
  readonly end: number;
}

const UUID = /[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}/iy;
const HEX = /0x[\da-f]*/iy;
const FLOAT = /-?\d+(?:\.(?!\.(?!\.))\d*)?(?:e[+-]?\d+)?/iy;
const SPECIAL_FLOAT = /-(?:nan|infinity)/iy;
const DURATION = /-?(?:\d+(?:mo|ms|us|\u00b5s|ns|[ywdhms])){1,64}/iy;
const ISO_DURATION =
  /-?P(?:\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d|\d+W|(?=T?\d+[YMDHS])(?:\d+Y)?(?:\d+M)?(?:\d+D)?(?:T(?=\d+[HMS])(?:\d+H)?(?:\d+M)?(?:\d+S)?)?)/y;
const LINE_COMMENT = /[^\n\r]*[\n\r]/y;

const MINUS = 0x2d;
const DOT = 0x2e;
const SLASH = 0x2f;
const UPPER_P = 0x50;
const UNDERSCORE = 0x5f;
const LOWER_CASE_BIT = 0x20;

/** The first token at or after `at`. */
export function lex(source: string, at: number): Token {
  const start = skipBlanks(source, at);
  if (start === source.length) return token('end', '', start, start);
  const code = source.charCodeAt(start);
  if (isLetter(code)) return uuid(source, start) ?? word(source, start);
  if (isDigit(code)) return uuid(source, start) ?? number(source, start);
  const char = source[start];
  switch (char) {
    case ',':
    case '(':
    case ')':
    case '=':
    case '?':
    case '*':
    case ';':
    case ':':
    case '[':
    case ']':
    case '{':
    case '}':
    case '/':
    case '%':
      return token('symbol', char, start, start + 1);
    case "'":
      return quoted('string', source, start);
    case '"':
      return quoted('quoted', source, start);
    case '.':
      return symbol(source, start, '.');
    case '<':
    case '>':
    case '+':
      return symbol(source, start, '=');
    case '-':
      return negative(source, start) ?? symbol(source, start, '=');
  }
  if (source.startsWith('!=', start)) return symbol(source, start, '=');
  if (source.startsWith('$$', start)) {
    const end = closing(source, '$$', start + 2);
    return token('string', source.slice(start + 2, end), start, end + 2);
  }
  const character = String.fromCodePoint(source.codePointAt(start) ?? code);
  throw syntaxError(source, start, `no viable alternative at character '${character}'`);
}

/** Lines count from 1 and columns from 0, as in Cassandra. */
export function syntaxError(source: string, at: number, message: string): CqlSyntaxError {
  let line = 1;
  let lineStart = 0;
  for (let i = source.indexOf('\n'); i >= 0 && i < at; i = source.indexOf('\n', lineStart)) {
    line++;
    lineStart = i + 1;
  }
  return new CqlSyntaxError(`line ${line}:${at - lineStart} ${message}`);
}

function token(type: TokenType, text: string, start: number, end: number): Token {
  return { type, text, start, end };
}

function isLetter(code: number): boolean {
  return (code | LOWER_CASE_BIT) >= 0x61 && (code | LOWER_CASE_BIT) <= 0x7a;
}

function isDigit(code: number): boolean {
  return code >= 0x30 && code <= 0x39;
}

/** 0 past the end: `charCodeAt` gives NaN there, which slows every caller. */
function codeAt(source: string, at: number): number {
  return at < source.length ? source.charCodeAt(at) : 0;
}

/** Skips white space and comments. */
function skipBlanks(source: string, at: number): number {
  for (;;) {
    const code = codeAt(source, at);
    if (code === 0x20 || code === 0x0a || code === 0x09 || code === 0x0d) {
      at++;
    } else if ((code === MINUS || code === SLASH) && codeAt(source, at + 1) === code) {
      LINE_COMMENT.lastIndex = at;
      if (!LINE_COMMENT.test(source)) throw unterminated(source, 'a line break after the comment');
      at = LINE_COMMENT.lastIndex;
    } else if (code === SLASH && source[at + 1] === '*') {
      at = closing(source, '*/', at + 2) + 2;
    } else {
      return at;
    }
  }
}

function closing(source: string, delimiter: string, from: number): number {
  const at = source.indexOf(delimiter, from);
  if (at < 0) throw unterminated(source, `'${delimiter}'`);
  return at;
}

function unterminated(source: string, expected: string): CqlSyntaxError {
  return syntaxError(source, source.length, `mismatched character '<EOF>' expecting ${expected}`);
}

function match(type: TokenType, pattern: RegExp, source: string, start: number): Token | undefined {
  pattern.lastIndex = start;
  return pattern.test(source)
    ? token(type, source.slice(start, pattern.lastIndex), start, pattern.lastIndex)
    : undefined;
}

/** One character, or two where the second is `second`. */
function symbol(source: string, start: number, second: string): Token {
  const end = start + (source[start + 1] === second ? 2 : 1);
  return token('symbol', source.slice(start, end), start, end);
}

function quoted(type: TokenType, source: string, start: number): Token {
  const quote = source[start];
  const first = closing(source, quote, start + 1);
  let last = first;
  while (codeAt(source, last + 1) === source.charCodeAt(start)) last = closing(source, quote, last + 2);
  const text = source.slice(start + 1, last);
  return token(type, last === first ? text : text.replaceAll(quote + quote, quote), start, last + 1);
}

function uuid(source: string, start: number): Token | undefined {
  return codeAt(source, start + 8) === MINUS ? match('uuid', UUID, source, start) : undefined;
}

function word(source: string, start: number): Token {
  let end = start;
  let hasUpperCase = false;
  for (let code = codeAt(source, end); ; code = codeAt(source, ++end)) {
    if (isLetter(code)) hasUpperCase ||= (code & LOWER_CASE_BIT) === 0;
    else if (!isDigit(code) && code !== UNDERSCORE) break;
  }
  if (source.charCodeAt(start) === UPPER_P) {
    const duration = match('duration', ISO_DURATION, source, start);
    if (duration && duration.end >= end) return duration;
  }
  const written = source.slice(start, end);
  const text = hasUpperCase ? written.toLowerCase() : written;
  if (text === 'true' || text === 'false') return token('boolean', written, start, end);
  if (text === 'nan' || text === 'infinity') return specialFloat(text, start, end);
  return token('word', text, start, end);
}

function specialFloat(text: string, start: number, end: number): Token {
  return token('float', text.endsWith('nan') ? 'NaN' : text.replace('i', 'I'), start, end);
}

/** A constant that starts with a minus sign. */
function negative(source: string, start: number): Token | undefined {
  if (isDigit(codeAt(source, start + 1))) return number(source, start);
  const special = match('float', SPECIAL_FLOAT, source, start);
  if (special) return specialFloat(special.text.toLowerCase(), start, special.end);
  return match('duration', ISO_DURATION, source, start);
}

function number(source: string, start: number): Token {
  let end = start + 1;
  while (isDigit(codeAt(source, end))) end++;
  const next = codeAt(source, end);
  if (next === DOT || next > 0x7f || isLetter(next)) {
    const longer =
      match('hex', HEX, source, start) ??
      match('duration', DURATION, source, start) ??
      match('float', FLOAT, source, start);
    if (longer && longer.end > end) return longer;
  }
  return token('integer', source.slice(start, end), start, end);
}
