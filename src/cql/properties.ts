/** Parses what follows WITH in a schema change. */
import { NATIVE_TYPES } from '../types/types.ts';
import type { Properties, TableSettings, Term } from './ast.ts';
import { type Cursor, is } from './cursor.ts';
import { acceptConstant, pair, term } from './expressions.ts';
import { COLUMN_ONLY, UNRESERVED } from './keywords.ts';
import { identifier } from './names.ts';

type ColumnOrder = TableSettings['clusteringOrder'][number];
type PropertyMap = Map<string, string | ReadonlyMap<string, string>>;

export function withProperties(cursor: Cursor): Properties {
  const properties: PropertyMap = new Map();
  cursor.expect('with');
  cursor.list(() => property(cursor, properties), 'and');
  return properties;
}

/** The optional WITH of a new table or view. */
export function tableSettings(cursor: Cursor): TableSettings {
  const properties: PropertyMap = new Map();
  const clusteringOrder: ColumnOrder[] = [];
  let compactStorage = false;
  for (let more = cursor.accept('with'); more; more = cursor.accept('and')) {
    if (is(cursor.after(), '=')) property(cursor, properties);
    else if (cursor.acceptPhrase('compact', 'storage')) compactStorage = true;
    else if (cursor.acceptPhrase('clustering', 'order', 'by')) {
      for (const order of cursor.parenthesized(columnOrder)) clusteringOrder.push(order);
    } else property(cursor, properties);
  }
  return { properties, clusteringOrder, compactStorage };
}

function columnOrder(cursor: Cursor): ColumnOrder {
  const column = identifier(cursor);
  if (!cursor.at('asc') && !cursor.at('desc')) throw cursor.unexpected();
  return { column, descending: cursor.take().text === 'desc' };
}

function property(cursor: Cursor, properties: PropertyMap): void {
  const { token } = cursor;
  const name = identifier(cursor);
  if (!cursor.accept('=')) throw cursor.unexpected();
  const value = cursor.at('{') ? propertyMap(cursor) : (acceptConstant(cursor)?.text ?? keyword(cursor));
  if (properties.has(name)) throw cursor.error(`Multiple definitions for property '${name}'`, token);
  properties.set(name, value);
}

function keyword(cursor: Cursor): string {
  const { type, text } = cursor.token;
  if (type !== 'word' || ![UNRESERVED, NATIVE_TYPES, COLUMN_ONLY].some((words) => words.has(text))) {
    throw cursor.unexpected();
  }
  return cursor.written(cursor.take());
}

function propertyMap(cursor: Cursor): ReadonlyMap<string, string> {
  const map = new Map<string, string>();
  const entry = (): void => {
    const { token } = cursor;
    const [key, value] = pair(cursor, term(cursor), term);
    if (key.kind !== 'constant') throw cursor.error(`Invalid property name${why(key)}`, token);
    if (value.kind !== 'constant')
      throw cursor.error(`Invalid property value for property: ${key.text}${why(value)}`, token);
    if (map.has(key.text)) throw cursor.error(`Multiple definition for property ${key.text}`, token);
    map.set(key.text, value.text);
  };
  cursor.between('{', entry, '}');
  return map;
}

function why(value: Term): string {
  return value.kind === 'marker' ? ' (bind variables are not supported in DDL queries)' : ' (it must be a constant)';
}
