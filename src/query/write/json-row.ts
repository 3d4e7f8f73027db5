/** Reads the object of an `INSERT JSON`. */
import { InvalidRequestError, messageOf } from '../../base/errors.ts';
import type { Column, Table } from '../../schema/table.ts';
import { type Json, JsonObject, parseJson } from '../../types/json-reader.ts';
import { nameOfJsonKey } from '../../types/json.ts';
import { type BoundValue, UNSET } from '../api.ts';

/** A value for each of the table's columns, in their order. */
export function jsonRow(table: Table, text: BoundValue, omitted: null | typeof UNSET): BoundValue[] {
  const given = new Map<string, Json>();
  const object = parseObject(text);
  for (let i = 0; i < object.keys.length; i++) given.set(nameOfJsonKey(object.keys[i]), object.values[i]);
  const values = table.columns.map((column) => {
    const json = given.get(column.name);
    return json === undefined ? omitted : columnValue(column, json);
  });
  for (const name of given.keys()) {
    if (!table.columnsByName.has(name)) {
      throw new InvalidRequestError(`JSON values map contains unrecognized column: ${name}`);
    }
  }
  return values;
}

function parseObject(value: BoundValue): JsonObject {
  if (value === UNSET) throw new InvalidRequestError('Invalid unset value for INSERT JSON values');
  const text = value?.toString() ?? 'null';
  const undecodable = (reason: string): Error =>
    new InvalidRequestError(`Could not decode JSON string as a map: ${reason}. (String was: ${text})`);
  let json: Json;
  try {
    json = parseJson(text);
  } catch (error) {
    throw undecodable(messageOf(error));
  }
  if (json === null) throw new InvalidRequestError('Got null for INSERT JSON values');
  if (!(json instanceof JsonObject)) throw undecodable('it is not an object');
  return json;
}

function columnValue({ name, type }: Column, json: Json): Buffer | null {
  try {
    return json === null ? null : type.fromJson(json);
  } catch (error) {
    if (!(error instanceof InvalidRequestError)) throw error;
    throw new InvalidRequestError(`Error decoding JSON value for ${name}: ${error.message}`);
  }
}
