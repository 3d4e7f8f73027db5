/** Every CQL type: the native ones by name, and constructors for the rest. Collections and tuples freeze their parts. */
import { DECIMAL, VARINT } from './big-numbers.ts';
import { listType, mapType, setType } from './collections.ts';
import type { CollectionType, DataType, ListType, MapType, NativeType, SetType, TupleType } from './data-type.ts';
import { DATE, TIME } from './date-time.ts';
import { DURATION } from './duration.ts';
import { DOUBLE, FLOAT } from './floats.ts';
import { INET } from './inet.ts';
import { BIGINT, BOOLEAN, COUNTER, INT, SMALLINT, TINYINT } from './integers.ts';
import { ASCII, BLOB, TEXT } from './strings.ts';
import { TIMESTAMP } from './timestamp.ts';
import { tupleType, userType } from './tuples.ts';
import { TIMEUUID, UUID } from './uuids.ts';
import { vectorOf } from './vector.ts';

export { ASCII, BIGINT, BLOB, BOOLEAN, COUNTER, DATE, DECIMAL, DOUBLE, DURATION, FLOAT, INET, INT, SMALLINT };
export { TEXT, TIME, TIMESTAMP, TIMEUUID, TINYINT, UUID, VARINT, userType, vectorOf };

export const NUMBER_TYPES: readonly NativeType[] = [
  TINYINT,
  SMALLINT,
  INT,
  BIGINT,
  FLOAT,
  DOUBLE,
  VARINT,
  DECIMAL,
  COUNTER,
];
const TEMPORAL_TYPES = [DATE, TIME, TIMESTAMP, DURATION];
const OTHER_TYPES = [ASCII, TEXT, BLOB, BOOLEAN, INET, UUID, TIMEUUID];

/** By CQL name, `varchar` included. */
export const NATIVE_TYPES: ReadonlyMap<string, NativeType> = new Map<string, NativeType>([
  ...[...NUMBER_TYPES, ...TEMPORAL_TYPES, ...OTHER_TYPES].map((type) => [type.cql, type] as const),
  ['varchar', TEXT],
]);

export function listOf(element: DataType, frozen = false): ListType {
  return listType(freeze(element), frozen);
}

export function setOf(element: DataType, frozen = false): SetType {
  return setType(freeze(element), frozen);
}

export function mapOf(key: DataType, value: DataType, frozen = false): MapType {
  return mapType(freeze(key), freeze(value), frozen);
}

export function tupleOf(elements: readonly DataType[]): TupleType {
  return tupleType(elements.map(freeze));
}

export function freeze(type: DataType): DataType {
  if (!type.multiCell) return type;
  if (type.kind === 'udt') return userType(type.keyspace, type.name, type.fields, true);
  if (type.kind === 'map') return mapType(type.key, type.value, true);
  if (type.kind === 'list') return listType(type.element, true);
  return type.kind === 'set' ? setType(type.element, true) : type;
}

export function isCollection(type: DataType): type is CollectionType {
  return type.kind === 'list' || type.kind === 'set' || type.kind === 'map';
}

/** The types directly inside this one, in the order that CQL and the protocol write them. */
export function subtypesOf(type: DataType): readonly DataType[] {
  if (type.kind === 'native') return [];
  if (type.kind === 'map') return [type.key, type.value];
  if (type.kind === 'tuple') return type.elements;
  return type.kind === 'udt' ? type.fields.map((field) => field.type) : [type.element];
}

/** Whether the type or any inside it, at any depth, passes the test. */
export function containsType(type: DataType, test: (type: DataType) => boolean): boolean {
  return test(type) || subtypesOf(type).some((inner) => containsType(inner, test));
}

export const MARSHAL_PACKAGE = 'org.apache.cassandra.db.marshal.';

/** The name under which the protocol sends a type that it has no id for: a vector, or a duration before v5. */
export function javaClassOf(type: DataType, insideFrozen = false): string {
  if (type.kind === 'native') return MARSHAL_PACKAGE + type.javaClass;
  if (type.kind === 'vector')
    return `${MARSHAL_PACKAGE}VectorType(${javaClassOf(type.element, insideFrozen)} , ${type.dimension})`;
  const inner = subtypesOf(type).map((subtype) => javaClassOf(subtype, insideFrozen || !type.multiCell));
  if (type.kind === 'tuple') return `${MARSHAL_PACKAGE}TupleType(${inner.join(',')})`;
  const hex = (name: string) => Buffer.from(name).toString('hex');
  const name =
    type.kind === 'udt'
      ? `UserType(${[type.keyspace, hex(type.name), ...type.fields.map((field, i) => `${hex(field.name)}:${inner[i]}`)].join(',')})`
      : `${{ list: 'List', set: 'Set', map: 'Map' }[type.kind]}Type(${inner.join(',')})`;
  return type.frozen && !insideFrozen
    ? `${MARSHAL_PACKAGE}FrozenType(${MARSHAL_PACKAGE}${name})`
    : MARSHAL_PACKAGE + name;
}
