/** All user keyspaces at one moment. Immutable: a change shares whatever it leaves alone. */
import type { Table } from './table.ts';

export type Replication =
  | { readonly strategy: 'SimpleStrategy'; readonly factor: number }
  | { readonly strategy: 'NetworkTopologyStrategy'; readonly factors: ReadonlyMap<string, number> }
  | { readonly strategy: 'LocalStrategy' };

export interface Keyspace {
  readonly name: string;
  readonly replication: Replication;
  readonly durableWrites: boolean;
  readonly tables: ReadonlyMap<string, Table>;
}

export interface Schema {
  /** A UUID that changes with every change. */
  readonly version: string;
  readonly keyspaces: ReadonlyMap<string, Keyspace>;
}

export const EMPTY_SCHEMA: Schema = { version: '00000000-0000-3000-8000-000000000000', keyspaces: new Map() };
