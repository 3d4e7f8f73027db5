/** The schema as plain JSON, for the metadata store. Reading trusts its input: the store answers for damage. */
import { toInt64 } from '../base/int64.ts';
import type { DataType, UserType } from '../types/data-type.ts';
import { listOf, mapOf, NATIVE_TYPES, setOf, subtypesOf, tupleOf, userType, vectorOf } from '../types/types.ts';
import type { Index } from './indexes.ts';
import type { Mask } from './masks.ts';
import { DEFAULT_OPTIONS, TABLE_OPTIONS, type TableOptions } from './options.ts';
import { byName, type Keyspace, type Replication, type Schema } from './schema.ts';
import { type Column, type ColumnKind, type Table, withColumns } from './table.ts';
import { typesInOrder, userTypeIn } from './user-types.ts';
import type { View } from './views.ts';

/** A string is a native type's name. */
type TypeJson =
  | string
  | { kind: 'list' | 'set' | 'map' | 'tuple'; of: TypeJson[]; frozen: boolean }
  | { kind: 'vector'; of: TypeJson; dimension: number }
  | { kind: 'udt'; name: string; frozen: boolean };

interface ColumnJson {
  name: string;
  type: TypeJson;
  kind: ColumnKind;
  id: number;
  descending?: true;
  /** In digits, since it has 64 bits. */
  droppedAt?: string;
  mask?: Mask;
}

interface TableJson {
  id: string;
  name: string;
  columns: ColumnJson[];
  droppedColumns: ColumnJson[];
  /** Those that are not the default. */
  options: Partial<TableOptions>;
  indexes?: readonly Index[];
  view?: View;
}

export type ReplicationJson =
  Exclude<Replication, { factors: unknown }> | { strategy: 'NetworkTopologyStrategy'; factors: [string, number][] };

interface KeyspaceJson {
  name: string;
  replication: ReplicationJson;
  durableWrites: boolean;
  /** Each after those that it uses. */
  types: { name: string; fields: { name: string; type: TypeJson }[] }[];
  tables: TableJson[];
}

interface SchemaJson {
  version: string;
  keyspaces: KeyspaceJson[];
}

export function schemaToJson({ version, keyspaces }: Schema): unknown {
  return { version, keyspaces: [...keyspaces.values()].map(keyspaceToJson) } satisfies SchemaJson;
}

/** Shares with `known` whatever is the same, since plans and events go by identity. */
export function schemaFromJson(json: unknown, known?: Schema): Schema {
  const { version, keyspaces } = json as SchemaJson;
  if (known?.version === version) return known;
  return {
    version,
    keyspaces: byName(keyspaces.map((each) => keyspaceFromJson(each, known?.keyspaces.get(each.name)))),
  };
}

export function replicationToJson(replication: Replication): ReplicationJson {
  return 'factors' in replication ? { ...replication, factors: [...replication.factors] } : replication;
}

export function replicationFromJson(json: ReplicationJson): Replication {
  return 'factors' in json ? { ...json, factors: new Map(json.factors) } : json;
}

function keyspaceToJson(keyspace: Keyspace): KeyspaceJson {
  const { name, replication, durableWrites } = keyspace;
  return {
    name,
    replication: replicationToJson(replication),
    durableWrites,
    types: typesToJson(keyspace),
    tables: [...keyspace.tables.values()].map(tableToJson),
  };
}

function keyspaceFromJson(json: KeyspaceJson, known: Keyspace | undefined): Keyspace {
  const { name, durableWrites } = json;
  const types = known && isSameJson(json.types, typesToJson(known)) ? known.types : typesFromJson(json);
  const tables = json.tables.map((table) => {
    const same = types === known?.types ? known.tables.get(table.name) : undefined;
    return same && isSameJson(table, tableToJson(same)) ? same : tableFromJson(table, name, types);
  });
  const keepsReplication = known && isSameJson(json.replication, replicationToJson(known.replication));
  const replication = keepsReplication ? known.replication : replicationFromJson(json.replication);
  const keepsTables =
    tables.length === known?.tables.size && tables.every((each) => known.tables.get(each.name) === each);
  if (keepsTables && keepsReplication && types === known.types && durableWrites === known.durableWrites) return known;
  return { name, replication, durableWrites, tables: byName(tables), types };
}

/** Several times as quick as `isDeepStrictEqual`, which counts where every change compares every table. */
function isSameJson(a: unknown, b: unknown): boolean {
  if (typeof a !== 'object' || typeof b !== 'object' || a === null || b === null) return a === b;
  if (Array.isArray(a))
    return Array.isArray(b) && a.length === b.length && a.every((item, i) => isSameJson(item, b[i]));
  const [left, right] = [a, b] as Record<string, unknown>[];
  for (const key in left) if (!isSameJson(left[key], right[key])) return false;
  for (const key in right) if (right[key] !== undefined && !Object.hasOwn(left, key)) return false;
  return true;
}

function typesToJson(keyspace: Keyspace): KeyspaceJson['types'] {
  return typesInOrder(keyspace).map((type) => ({
    name: type.name,
    fields: type.fields.map((field) => ({ name: field.name, type: typeToJson(field.type) })),
  }));
}

function typesFromJson(json: KeyspaceJson): Keyspace['types'] {
  const types = new Map<string, UserType>();
  for (const type of json.types) {
    const fields = type.fields.map((field) => ({ name: field.name, type: typeFromJson(field.type, types) }));
    types.set(type.name, userType(json.name, type.name, fields));
  }
  return types;
}

function tableToJson({ id, name, columns, droppedColumns, options, indexes, view }: Table): TableJson {
  const changed: Record<string, unknown> = {};
  for (const [option, { initial }] of TABLE_OPTIONS) if (options[option] !== initial) changed[option] = options[option];
  return {
    id,
    name,
    columns: columns.map(columnToJson),
    droppedColumns: droppedColumns.map(columnToJson),
    options: changed,
    ...(indexes.length > 0 && { indexes }),
    ...(view && { view }),
  };
}

function tableFromJson(json: TableJson, keyspace: string, types: Keyspace['types']): Table {
  const columnFromJson = ({ name, type, kind, id, descending, droppedAt, mask }: ColumnJson): Column => ({
    name,
    type: typeFromJson(type, types),
    kind,
    id,
    descending: descending ?? false,
    droppedAt: droppedAt === undefined ? -Infinity : toInt64(BigInt(droppedAt)),
    mask,
  });
  const { id, name, options, indexes = [], view } = json;
  return withColumns(
    { id, keyspace, name, options: { ...DEFAULT_OPTIONS, ...options }, indexes, view },
    json.columns.map(columnFromJson),
    json.droppedColumns.map(columnFromJson),
  );
}

function columnToJson({ name, type, kind, id, descending, droppedAt, mask }: Column): ColumnJson {
  const json: ColumnJson = { name, type: typeToJson(type), kind, id };
  if (descending) json.descending = true;
  if (droppedAt > -Infinity) json.droppedAt = String(droppedAt);
  if (mask) json.mask = mask;
  return json;
}

function typeToJson(type: DataType): TypeJson {
  if (type.kind === 'native') return type.cql;
  if (type.kind === 'udt') return { kind: 'udt', name: type.name, frozen: type.frozen };
  if (type.kind === 'vector') return { kind: 'vector', of: typeToJson(type.element), dimension: type.dimension };
  return { kind: type.kind, of: subtypesOf(type).map(typeToJson), frozen: !type.multiCell };
}

function typeFromJson(json: TypeJson, types: Keyspace['types']): DataType {
  if (typeof json === 'string') return NATIVE_TYPES.get(json)!;
  if (json.kind === 'udt') return userTypeIn(types, json.name, json.frozen);
  if (json.kind === 'vector') return vectorOf(typeFromJson(json.of, types), json.dimension);
  const parts = json.of.map((part) => typeFromJson(part, types));
  if (json.kind === 'tuple') return tupleOf(parts);
  if (json.kind === 'map') return mapOf(parts[0], parts[1], json.frozen);
  return (json.kind === 'list' ? listOf : setOf)(parts[0], json.frozen);
}
