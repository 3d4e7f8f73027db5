/** The rules for a column, whether it comes with its table or is added later. */
import { InvalidRequestError } from '../../base/errors.ts';
import type { FieldDefinition } from '../../cql/ast.ts';
import type { Keyspace } from '../../schema/schema.ts';
import { checkTypeSize } from '../../schema/user-types.ts';
import type { DataType } from '../../types/data-type.ts';
import { resolveType } from '../terms/type-name.ts';

/** Names travel with a 16-bit length. */
const MAX_NAME_BYTES = 0xffff;

export function checkNameLength(name: string): void {
  if (Buffer.byteLength(name) > MAX_NAME_BYTES) {
    throw new InvalidRequestError(`The name ${name.slice(0, 40)}... is longer than ${MAX_NAME_BYTES} bytes`);
  }
}

/** The type of a column or of a user type's field. */
export function declaredType({ name, type }: FieldDefinition, keyspace: Keyspace): DataType {
  checkNameLength(name);
  const resolved = resolveType(type, keyspace);
  checkTypeSize(resolved, name);
  return resolved;
}

/** A user type that is not frozen has one cell for each field, which leaves no room for the cells of a collection. */
export function nestsCells(type: DataType): boolean {
  return type.kind === 'udt' && !type.frozen && type.fields.some((field) => field.type.multiCell);
}

export const NESTED_CELLS = 'Non-frozen UDTs with nested non-frozen collections are not supported';

export const STATIC_WITHOUT_CLUSTERING =
  'Static columns are only useful (and thus allowed) if the table has at least one clustering column';
