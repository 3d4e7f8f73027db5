/** Reads the object of an `INSERT JSON`. */
import { InvalidRequestError, messageOf } from '../../base/errors.ts';
import type { Column, Table } from '../../schema/table.ts';
import { itemsFromJson } from '../../types/collections.ts';
import type { DataType, MapType, SetType } from '../../types/data-type.ts';
import { type Json, JsonObject, parseJson } from '../../types/json-reader.ts';
import { nameOfJsonKey } from '../../types/json.ts';
import { packItems } from '../../types/packing.ts';
import { type BoundValue, UNSET } from '../api.ts';
import type { Execution } from '../context.ts';
import type { Items, PlannedTerm } from '../terms/expression.ts';

/** Its values are those of the table's columns, in their order. */
interface JsonExecution extends Execution {
  /** In place of the values of sets and maps that are not frozen, which would be packed only to be split again. */
  readonly items: readonly Items[];
}

function takesItems(type: DataType): type is SetType | MapType {
  return (type.kind === 'set' || type.kind === 'map') && !type.frozen;
}

/** Gives the column at `position` its value. Unlike a marker's term, it may leave a tuple unset. */
export function jsonTerm({ type }: Column, position: number): PlannedTerm {
  if (!takesItems(type)) return { evaluate: ({ values }) => values[position] };
  return {
    items: ({ items }: JsonExecution) => items[position],
    evaluate({ items }: JsonExecution) {
      const given = items[position];
      return given === null || given === UNSET ? given : packItems(type.kind, given);
    },
  };
}

export function bindJsonRow(
  table: Table,
  text: BoundValue,
  omitted: null | typeof UNSET,
  { options, nowSeconds }: Execution,
): JsonExecution {
  const given = new Map<string, Json>();
  const object = parseObject(text);
  for (let i = 0; i < object.keys.length; i++) given.set(nameOfJsonKey(object.keys[i]), object.values[i]);
  const values: BoundValue[] = [];
  const items: Items[] = [];
  for (const { name, type } of table.columns) {
    const json = given.get(name);
    const absent = json === undefined ? omitted : null;
    const isGiven = json !== undefined && json !== null;
    try {
      values.push(isGiven && !takesItems(type) ? type.fromJson(json) : absent);
      items.push(isGiven && takesItems(type) ? itemsFromJson(type, json) : absent);
    } catch (error) {
      if (!(error instanceof InvalidRequestError)) throw error;
      throw new InvalidRequestError(`Error decoding JSON value for ${name}: ${error.message}`);
    }
  }
  for (const name of given.keys()) {
    if (!table.columnsByName.has(name)) {
      throw new InvalidRequestError(`JSON values map contains unrecognized column: ${name}`);
    }
  }
  return { options, values, nowSeconds, items };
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
