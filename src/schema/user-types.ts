/** How user types hang together: each holds the definitions of those it uses, so a change must reach every user. */
import { InvalidRequestError } from '../base/errors.ts';
import type { DataType, UserType } from '../types/data-type.ts';
import { containsType, freeze, listOf, mapOf, setOf, subtypesOf, tupleOf, userType, vectorOf } from '../types/types.ts';
import { compareNames } from './names.ts';
import type { Keyspace } from './schema.ts';
import { withColumns } from './table.ts';

/** Result metadata spells out every user type, so types built on types could otherwise double in size at each step. */
export const MAX_TYPE_PARTS = 10_000;
export const MAX_TYPE_DEPTH = 128;

export function checkTypeSize(type: DataType, owner: string): void {
  let parts = 0;
  const fits = (part: DataType, depth: number): boolean =>
    ++parts <= MAX_TYPE_PARTS && depth <= MAX_TYPE_DEPTH && subtypesOf(part).every((inner) => fits(inner, depth + 1));
  if (fits(type, 1)) return;
  throw new InvalidRequestError(
    `The type of ${owner} is too large: with its user types spelled out, it may have ${MAX_TYPE_PARTS} parts, nested ${MAX_TYPE_DEPTH} deep`,
  );
}

export function usesType(type: DataType, name: string): boolean {
  return containsType(type, (part) => part.kind === 'udt' && part.name === name);
}

/** By name, except that each comes after those that it uses. */
export function typesInOrder(keyspace: Keyspace): UserType[] {
  const ordered = new Map<string, UserType>();
  const visit = (type: DataType): void => {
    if (type.kind === 'udt' && ordered.has(type.name)) return;
    subtypesOf(type).forEach(visit);
    if (type.kind === 'udt') ordered.set(type.name, keyspace.types.get(type.name)!);
  };
  [...keyspace.types.values()].sort(compareNames).forEach(visit);
  return [...ordered.values()];
}

/** Adds or replaces a type, also inside the types and tables that use it. */
export function withType(keyspace: Keyspace, changed: UserType): Keyspace {
  checkTypeSize(changed, changed.name);
  const types = new Map(keyspace.types).set(changed.name, changed);
  if (!keyspace.types.has(changed.name)) return { ...keyspace, types };

  const affected = ({ type }: { readonly type: DataType }) => usesType(type, changed.name);
  const updated = <T extends { readonly name: string; readonly type: DataType }>(owner: T): T => {
    if (!affected(owner)) return owner;
    const type = replaceUserTypes(owner.type, ({ name, frozen }) => userTypeIn(types, name, frozen));
    checkTypeSize(type, owner.name);
    return { ...owner, type };
  };

  for (const { name, fields } of typesInOrder(keyspace)) {
    if (!fields.some(affected)) continue;
    const type = userType(keyspace.name, name, fields.map(updated));
    checkTypeSize(type, name);
    types.set(name, type);
  }
  const tables = new Map(keyspace.tables);
  for (const [name, table] of keyspace.tables) {
    if (!table.columns.some(affected)) continue;
    tables.set(name, withColumns(table, table.columns.map(updated), table.droppedColumns));
  }
  return { ...keyspace, types, tables };
}

export function userTypeIn(types: Keyspace['types'], name: string, frozen: boolean): DataType {
  const type = types.get(name);
  if (!type) throw new Error(`The schema uses the type ${name}, which it does not define`);
  return frozen ? freeze(type) : type;
}

/** The same layout with tuples for user types, which lets a dropped column outlive them. */
export function withoutUserTypes(type: DataType): DataType {
  return replaceUserTypes(type, (used) => tupleOf(subtypesOf(used).map(withoutUserTypes)));
}

function replaceUserTypes(type: DataType, replace: (type: UserType) => DataType): DataType {
  const inside = (inner: DataType) => replaceUserTypes(inner, replace);
  switch (type.kind) {
    case 'native':
      return type;
    case 'list':
      return listOf(inside(type.element), type.frozen);
    case 'set':
      return setOf(inside(type.element), type.frozen);
    case 'map':
      return mapOf(inside(type.key), inside(type.value), type.frozen);
    case 'tuple':
      return tupleOf(type.elements.map(inside));
    case 'vector':
      return vectorOf(inside(type.element), type.dimension);
    case 'udt':
      return replace(type);
  }
}
