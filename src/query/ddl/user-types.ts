/** `CREATE`, `ALTER` and `DROP TYPE`. */
import { InvalidRequestError } from '../../base/errors.ts';
import type { AlterType, CreateType, DropType, FieldDefinition, TypeAlteration } from '../../cql/ast.ts';
import { compareNames } from '../../schema/names.ts';
import { type Keyspace, without } from '../../schema/schema.ts';
import { usesType, withType } from '../../schema/user-types.ts';
import type { Field, UserType } from '../../types/data-type.ts';
import { quoteIdentifier } from '../../types/identifier.ts';
import { userType } from '../../types/types.ts';
import type { PlanContext } from '../context.ts';
import { type Apply, existing, firstRepeat } from './change.ts';
import { checkNameLength, declaredType } from './columns.ts';

type Alteration<Kind> = Extract<TypeAlteration, { kind: Kind }>;

export function createType({ type, ifNotExists, fields }: CreateType, context: PlanContext): Apply {
  const { name } = type;
  return (found) => {
    const keyspace = existing(found, context.keyspaceOf(type));
    if (keyspace.types.has(name)) {
      if (ifNotExists) return keyspace;
      throw new InvalidRequestError(`A user type with name '${name}' already exists`);
    }
    checkNameLength(name);
    const repeat = firstRepeat(fields.map((field) => field.name));
    if (repeat) throw new InvalidRequestError(`Duplicate field name '${repeat}' in type '${name}'`);
    fields.forEach(checkField);
    const declared = fields.map((field) => ({ name: field.name, type: declaredType(field, keyspace) }));
    return withType(keyspace, userType(keyspace.name, name, declared));
  };
}

export function alterType({ type: name, ifExists, alteration }: AlterType, context: PlanContext): Apply {
  return (keyspace) => {
    const type = keyspace?.types.get(name.name);
    if (!keyspace || !type) {
      if (ifExists) return keyspace;
      throw new InvalidRequestError(`Type ${context.keyspaceOf(name)}.${name.name} doesn't exist`);
    }
    if (alteration.kind === 'retype') throw new InvalidRequestError('Altering field types is no longer supported');
    const fields = alteration.kind === 'add' ? addField(type, alteration, keyspace) : renameFields(type, alteration);
    if (fields.every((field, i) => field === type.fields[i])) return keyspace;
    return withType(keyspace, userType(type.keyspace, type.name, fields));
  };
}

export function dropType({ type, ifExists }: DropType, context: PlanContext): Apply {
  const { name } = type;
  const fullName = `${context.keyspaceOf(type)}.${name}`;
  const refuse = (what: string, users: string) => {
    if (users)
      throw new InvalidRequestError(`Cannot drop user type '${fullName}' as it is still used by ${what} ${users}`);
  };
  return (keyspace) => {
    if (!keyspace?.types.has(name)) {
      if (ifExists) return keyspace;
      throw new InvalidRequestError(`Type '${fullName}' doesn't exist`);
    }
    refuse('user types', usersOf(name, keyspace.types, (user) => user.fields).join(', '));
    refuse('tables', usersOf(name, keyspace.tables, (user) => user.columns).join(', '));
    return { ...keyspace, types: without(keyspace.types, name) };
  };
}

/** The names of the candidates that have the type somewhere in their `parts`. */
function usersOf<T extends { readonly name: string }>(
  typeName: string,
  candidates: ReadonlyMap<string, T>,
  parts: (candidate: T) => readonly Field[],
): string[] {
  return [...candidates.values()]
    .filter((candidate) => parts(candidate).some((part) => usesType(part.type, typeName)))
    .sort(compareNames)
    .map((user) => user.name);
}

function checkField({ type }: FieldDefinition): void {
  if (type.kind === 'native' && type.name === 'counter') {
    throw new InvalidRequestError('A user type cannot contain counters');
  }
  if (type.kind === 'user') throw new InvalidRequestError('A user type cannot contain non-frozen UDTs');
}

function addField(owner: UserType, { field, ifNotExists }: Alteration<'add'>, keyspace: Keyspace): readonly Field[] {
  const { name } = field;
  checkField(field);
  if (owner.fields.some((other) => other.name === name)) {
    if (ifNotExists) return owner.fields;
    throw new InvalidRequestError(
      `Cannot add field ${name} to type ${fullNameOf(owner)}: a field with name ${name} already exists`,
    );
  }
  const type = declaredType(field, keyspace);
  const shown = type.kind === 'udt' ? `frozen<${fullNameOf(type)}>` : type.cql;
  const refusal = `Cannot add new field ${name} of type ${shown} to user type ${fullNameOf(owner)} as`;
  if (usesType(type, owner.name)) throw new InvalidRequestError(`${refusal} it would create a circular reference`);
  // A longer value would hash to another token.
  const keyed = usersOf(owner.name, keyspace.tables, (table) => table.partitionKey);
  if (keyed.length > 0) {
    const tables = keyed.map((table) => `${keyspace.name}.${table}`).join(', ');
    throw new InvalidRequestError(
      `${refusal} the type is being used in partition key by the following tables: ${tables}`,
    );
  }
  return [...owner.fields, { name, type }];
}

function renameFields(owner: UserType, { renames, ifExists }: Alteration<'rename'>): readonly Field[] {
  const positions = new Map(owner.fields.map((field, position) => [field.name, position]));
  const fields = [...owner.fields];
  for (const { from, to } of renames) {
    const position = positions.get(from);
    checkNameLength(to);
    if (position !== undefined) fields[position] = { ...fields[position], name: to };
    else if (!ifExists) throw new InvalidRequestError(`Unkown field ${from} in user type ${fullNameOf(owner)}`);
  }
  const repeat = firstRepeat(fields.map((field) => field.name));
  if (repeat) throw new InvalidRequestError(`Duplicate field name ${repeat} in type ${fullNameOf(owner)}`);
  return fields;
}

function fullNameOf({ keyspace, name }: UserType): string {
  return `${quoteIdentifier(keyspace)}.${quoteIdentifier(name)}`;
}
