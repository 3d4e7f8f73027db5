/** All user keyspaces at one moment. Immutable: a change shares whatever it leaves alone. */
import type { UserType } from '../types/data-type.ts';
import { type Table, withColumns } from './table.ts';
import { WITNESSES } from './views.ts';

export type Replication =
  | { readonly strategy: 'SimpleStrategy'; readonly factor: number }
  | { readonly strategy: 'NetworkTopologyStrategy'; readonly factors: ReadonlyMap<string, number> }
  | { readonly strategy: 'LocalStrategy' };

export interface Keyspace {
  readonly name: string;
  readonly replication: Replication;
  readonly durableWrites: boolean;
  readonly tables: ReadonlyMap<string, Table>;
  /** Its user types, not frozen. */
  readonly types: ReadonlyMap<string, UserType>;
  /** Set for a system keyspace that `system_virtual_schema` lists, in place of `system_schema`. */
  readonly virtual?: boolean;
}

export interface Schema {
  /** A UUID that changes with every change. */
  readonly version: string;
  readonly keyspaces: ReadonlyMap<string, Keyspace>;
}

export const EMPTY_SCHEMA: Schema = { version: '00000000-0000-3000-8000-000000000000', keyspaces: new Map() };

export function withKeyspace(schema: Schema, keyspace: Keyspace): Schema {
  return { ...schema, keyspaces: new Map(schema.keyspaces).set(keyspace.name, keyspace) };
}

export function withTable(keyspace: Keyspace, table: Table): Keyspace {
  return { ...keyspace, tables: new Map(keyspace.tables).set(table.name, table) };
}

export function without<T>(named: ReadonlyMap<string, T>, name: string): ReadonlyMap<string, T> {
  const rest = new Map(named);
  rest.delete(name);
  return rest;
}

export function byName<T extends { readonly name: string }>(items: readonly T[]): ReadonlyMap<string, T> {
  return new Map(items.map((item) => [item.name, item]));
}

/** Every table and view, as it is stored. */
export function tablesOf(schema: Schema): Table[] {
  return [...schema.keyspaces.values()].flatMap(({ tables }) => [...tables.values()].map(storedForm));
}

/** A view keeps no values: they are read from its base table. */
export function storedForm(table: Table): Table {
  return table.view ? withColumns(table, [...table.partitionKey, ...table.clustering, WITNESSES], []) : table;
}

export function viewsOf({ tables }: Keyspace, base: Table): Table[] {
  return [...tables.values()].filter(({ view }) => view?.base === base.name);
}

/** The table that has the index. Index names are unique within a keyspace. */
export function indexedTable({ tables }: Keyspace, index: string): Table | undefined {
  return [...tables.values()].find(({ indexes }) => indexes.some(({ name }) => name === index));
}
