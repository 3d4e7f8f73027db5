/** JSON as CQL reads it: integers stay exact, and errors describe values in Cassandra's words. */
import { InvalidRequestError, messageOf } from '../base/errors.ts';
import { formatDouble } from './float-text.ts';

/** An integer is a `bigint`; a number with a fraction or an exponent is a `number`. */
export type Json = null | boolean | string | bigint | number | Json[] | Map<string, Json>;

const MAX_DEPTH = 256;
const MAX_NUMBER_CHARACTERS = 100_000;
const SCALARS = /"[^"\\]*(?:\\.[^"\\]*)*"|-?\d[\d.eE+-]*/g;

/** Throws a `SyntaxError` where the text is not JSON. */
export function parseJson(text: string): Json {
  JSON.parse(text);
  // JSON.parse rounds numbers, so each scalar passes through it as a string that starts with its kind.
  const tagged = text.replace(SCALARS, (token) => (token[0] === '"' ? `"s${token.slice(1)}` : `"n${token}"`));
  return untag(JSON.parse(tagged), 0);
}

function untag(value: unknown, depth: number): Json {
  if (depth > MAX_DEPTH) throw new SyntaxError(`it is nested more than ${MAX_DEPTH} deep`);
  if (typeof value === 'string') return value[0] === 's' ? value.slice(1) : parseNumber(value.slice(1));
  if (typeof value !== 'object') return value === true;
  if (value === null) return null;
  if (Array.isArray(value)) return value.map((item) => untag(item, depth + 1));
  return new Map(Object.entries(value).map(([key, item]) => [key.slice(1), untag(item, depth + 1)]));
}

function parseNumber(text: string): bigint | number {
  if (text.length > MAX_NUMBER_CHARACTERS) throw new SyntaxError(`a number has over ${MAX_NUMBER_CHARACTERS} digits`);
  return /[.eE]/.test(text) ? Number(text) : BigInt(text);
}

/** A composite value may come as a string that holds its JSON, as a map's key must. */
function unquoteJson(json: Json): Json {
  if (typeof json !== 'string') return json;
  try {
    return parseJson(json);
  } catch (error) {
    throw new InvalidRequestError(`Error decoding JSON string: ${messageOf(error)}`);
  }
}

/** The column or field that an object's key names: case matters only inside double quotes. */
export function nameOfJsonKey(key: string): string {
  return key.length > 1 && key.startsWith('"') && key.endsWith('"') ? key.slice(1, -1) : key.toLowerCase();
}

export function jsonKeyOfName(name: string): string {
  return quoteJson(name === name.toLowerCase() ? name : `"${name}"`);
}

export function quoteJson(text: string): string {
  const quoted = JSON.stringify(text);
  if (!quoted.includes('\\u')) return quoted;
  return quoted.replace(/\\(?:u(....)|.)/g, (escape, hex?: string) => (hex ? `\\u${hex.toUpperCase()}` : escape));
}

export function showJson(json: Json): string {
  if (Array.isArray(json)) return `[${json.map(showJson).join(', ')}]`;
  if (json instanceof Map) return `{${[...json].map(([key, value]) => `${key}=${showJson(value)}`).join(', ')}}`;
  return typeof json === 'number' ? formatDouble(json) : String(json);
}

export function unexpectedJson(expected: string, json: Json): InvalidRequestError {
  return new InvalidRequestError(`Expected ${expected}, but got a ${kindOf(json)}: ${showJson(json)}`);
}

export function expectString(expected: string, json: Json): string {
  if (typeof json !== 'string') throw unexpectedJson(expected, json);
  return json;
}

export function expectArray(expected: string, json: Json): Json[] {
  const array = unquoteJson(json);
  if (!Array.isArray(array)) throw unexpectedJson(expected, array);
  return array;
}

export function expectObject(json: Json): Map<string, Json> {
  const object = unquoteJson(json);
  if (!(object instanceof Map)) throw unexpectedJson('a map', object);
  return object;
}

function kindOf(json: Json): string {
  if (typeof json === 'bigint') {
    return BigInt.asIntN(32, json) === json ? 'Integer' : BigInt.asIntN(64, json) === json ? 'Long' : 'BigInteger';
  }
  if (typeof json === 'object') return json === null ? 'null' : Array.isArray(json) ? 'ArrayList' : 'LinkedHashMap';
  return typeof json === 'number' ? 'Double' : typeof json === 'string' ? 'String' : 'Boolean';
}
