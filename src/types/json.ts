/** JSON as CQL reads it: integers stay exact, and errors describe values in Cassandra's words. */
import { InvalidRequestError, messageOf } from '../base/errors.ts';
import { formatDouble } from './float-text.ts';
import { parseJson } from './json-reader.ts';

/** An integer is a `bigint`; a number with a fraction or an exponent is a `number`. */
export type Json = null | boolean | string | bigint | number | Json[] | Map<string, Json>;

/** What JSON escapes, and surrogates, which it escapes unless they are paired. */
const UNPLAIN = /[^ !#-[\]-\ud7ff]/;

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
  if (!UNPLAIN.test(text)) return `"${text}"`;
  return JSON.stringify(text).replace(/\\(?:u(....)|.)/g, (escape, hex?: string) =>
    hex ? `\\u${hex.toUpperCase()}` : escape,
  );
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
