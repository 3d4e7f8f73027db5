/** Turns a type as a statement writes it into the type itself, under Cassandra's rules on nesting. */
import { ConfigurationError, InvalidRequestError } from '../../base/errors.ts';
import type { TypeName } from '../../cql/ast.ts';
import type { Keyspace } from '../../schema/schema.ts';
import type { DataType } from '../../types/data-type.ts';
import {
  COUNTER,
  DURATION,
  freeze,
  listOf,
  mapOf,
  MARSHAL_PACKAGE,
  NATIVE_TYPES,
  setOf,
  subtypesOf,
  tupleOf,
  vectorOf,
} from '../../types/types.ts';

type UserTypes = Pick<Keyspace, 'name' | 'types'>;

export function resolveType(name: TypeName, keyspace: UserTypes, insideFrozen = false): DataType {
  switch (name.kind) {
    case 'native':
      return NATIVE_TYPES.get(name.name)!;
    case 'custom':
      return nativeOfClass(name.className);
    case 'user':
      return userTypeIn(keyspace, name.keyspace ?? keyspace.name, name.name);
    case 'frozen': {
      const inner = resolveType(name.inner, keyspace, true);
      if (inner.kind !== 'native') return freeze(inner);
      throw new InvalidRequestError(
        `frozen<> is only allowed on collections, tuples, and user-defined types (got ${inner.cql})`,
      );
    }
    case 'tuple': {
      const elements = name.elements.map((element) => resolveType(element, keyspace, true));
      if (elements.includes(COUNTER)) throw new InvalidRequestError('Counters are not allowed inside tuples');
      return tupleOf(elements);
    }
    case 'vector':
      if (name.dimension <= 0)
        throw new InvalidRequestError(`vectors may only have positive dimensions; given ${name.dimension}`);
      return vectorOf(resolveType(name.element, keyspace), name.dimension);
    default: {
      const names = name.kind === 'map' ? [name.key, name.value] : [name.element];
      return collection(
        name.kind,
        names.map((part) => resolveType(part, keyspace, insideFrozen)),
        insideFrozen,
      );
    }
  }
}

/** As errors and result columns echo a type: user types with their keyspace, and tuples without `frozen`. */
export function writtenName(type: DataType): string {
  if (type.kind === 'native' || type.kind === 'vector') return type.cql;
  const name =
    type.kind === 'udt'
      ? `${type.keyspace}.${type.name}`
      : `${type.kind}<${subtypesOf(type).map(writtenName).join(', ')}>`;
  return type.kind !== 'tuple' && type.frozen ? `frozen<${name}>` : name;
}

function collection(kind: 'list' | 'set' | 'map', parts: readonly DataType[], frozen: boolean): DataType {
  const refuse = (what: string, where: string) => {
    const cql = `${kind}<${parts.map(writtenName).join(', ')}>`;
    return new InvalidRequestError(`${what} are not allowed ${where}: ${frozen ? `frozen<${cql}>` : cql}`);
  };
  const loose = frozen ? undefined : parts.findLast((part) => part.multiCell && part !== COUNTER);
  if (loose) throw refuse(`Non-frozen ${loose.kind === 'udt' ? 'UDTs' : 'collections'}`, 'inside collections');
  if (parts.includes(COUNTER)) throw refuse('Counters', 'inside collections');
  if (kind !== 'list' && parts[0] === DURATION)
    throw refuse('Durations', kind === 'set' ? 'inside sets' : 'as map keys');
  return kind === 'map' ? mapOf(parts[0], parts[1], frozen) : (kind === 'set' ? setOf : listOf)(parts[0], frozen);
}

function userTypeIn(keyspace: UserTypes, owner: string, name: string): DataType {
  if (owner !== keyspace.name) {
    throw new InvalidRequestError(
      `Statement on keyspace ${keyspace.name} cannot refer to a user type in keyspace ${owner}; user types can only be used in the keyspace they are defined in`,
    );
  }
  const type = keyspace.types.get(name);
  if (!type) throw new InvalidRequestError(`Unknown type ${owner}.${name}`);
  return type;
}

function nativeOfClass(className: string): DataType {
  const type = [...NATIVE_TYPES.values()].find(({ javaClass }) =>
    [javaClass, MARSHAL_PACKAGE + javaClass].includes(className),
  );
  if (!type) throw new ConfigurationError(`Custom types are not supported: use a CQL type in place of '${className}'`);
  return type;
}
