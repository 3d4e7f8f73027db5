/** What types expect of the JSON that they are given. Errors describe it in Cassandra's words. */
import { InvalidRequestError, messageOf } from '../base/errors.ts';
import type { Int64 } from '../base/int64.ts';
import { formatDouble } from './float-text.ts';
import { type Json, JsonDouble, JsonObject, parseJson } from './json-reader.ts';

export function isInteger(json: Json): json is Int64 {
  return typeof json === 'number' || typeof json === 'bigint';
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

export function showJson(json: Json): string {
  if (Array.isArray(json)) return `[${json.map(showJson).join(', ')}]`;
  if (json instanceof JsonObject) {
    return `{${json.keys.map((key, i) => `${key}=${showJson(json.values[i])}`).join(', ')}}`;
  }
  return json instanceof JsonDouble ? formatDouble(json.value) : String(json);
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

export function expectObject(json: Json): JsonObject {
  const object = unquoteJson(json);
  if (!(object instanceof JsonObject)) throw unexpectedJson('a map', object);
  return object;
}

/** The Java class that Cassandra would read it as. */
function kindOf(json: Json): string {
  if (isInteger(json)) {
    const exact = BigInt(json);
    return BigInt.asIntN(32, exact) === exact ? 'Integer' : BigInt.asIntN(64, exact) === exact ? 'Long' : 'BigInteger';
  }
  if (json instanceof JsonDouble) return 'Double';
  if (typeof json === 'object') return json === null ? 'null' : Array.isArray(json) ? 'ArrayList' : 'LinkedHashMap';
  return typeof json === 'string' ? 'String' : 'Boolean';
}
