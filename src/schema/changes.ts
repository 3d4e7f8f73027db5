/** What differs between two schemas, in the terms that clients are told. */
import type { Keyspace, Schema } from './schema.ts';

export interface SchemaChange {
  readonly change: 'CREATED' | 'UPDATED' | 'DROPPED';
  readonly target: 'KEYSPACE' | 'TABLE' | 'TYPE';
  readonly keyspace: string;
  /** Empty for a keyspace. */
  readonly name: string;
}

const NOTHING: ReadonlyMap<string, never> = new Map<string, never>();

/** In an order that a client can follow: a keyspace comes before its types and tables, and goes after them. */
export function schemaChanges(before: Schema, after: Schema): SchemaChange[] {
  return differences(before.keyspaces, after.keyspaces).flatMap(([change, name]) =>
    keyspaceChanges(
      { change, target: 'KEYSPACE', keyspace: name, name: '' },
      before.keyspaces.get(name),
      after.keyspaces.get(name),
    ),
  );
}

function keyspaceChanges(own: SchemaChange, before: Keyspace | undefined, after: Keyspace | undefined): SchemaChange[] {
  const within = (target: SchemaChange['target'], part: 'types' | 'tables'): SchemaChange[] =>
    differences(before?.[part] ?? NOTHING, after?.[part] ?? NOTHING).map(([change, name]) => ({
      change,
      target,
      keyspace: own.keyspace,
      name,
    }));
  const [types, tables] = [within('TYPE', 'types'), within('TABLE', 'tables')];
  if (!after) return [...tables, ...types, own];
  const same = before?.replication === after.replication && before.durableWrites === after.durableWrites;
  return [...(same ? [] : [own]), ...types, ...tables];
}

function differences(
  before: ReadonlyMap<string, object>,
  after: ReadonlyMap<string, object>,
): [SchemaChange['change'], string][] {
  const found: [SchemaChange['change'], string][] = [];
  for (const name of before.keys()) if (!after.has(name)) found.push(['DROPPED', name]);
  for (const [name, item] of after) {
    if (before.get(name) !== item) found.push([before.has(name) ? 'UPDATED' : 'CREATED', name]);
  }
  return found;
}
