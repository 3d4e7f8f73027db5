/** The receivers of a value's parts, named as bind variables and errors show them. */
import type { CollectionType, DataType, Field, MapType, VectorType } from '../../types/data-type.ts';
import type { ColumnSpec } from '../api.ts';

export function partSpec({ keyspace, table }: ColumnSpec, name: string, type: DataType): ColumnSpec {
  return { keyspace, table, name, type };
}

export function keySpec(whole: ColumnSpec, type: MapType): ColumnSpec {
  return partSpec(whole, `key(${whole.name})`, type.key);
}

export function valueSpec(whole: ColumnSpec, type: CollectionType | VectorType): ColumnSpec {
  return partSpec(whole, `value(${whole.name})`, type.kind === 'map' ? type.value : type.element);
}

export function fieldSpec(whole: ColumnSpec, field: Field): ColumnSpec {
  return partSpec(whole, `${whole.name}.${field.name}`, field.type);
}
