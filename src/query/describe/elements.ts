/** Finds the keyspaces, types and tables that a `DESCRIBE` asks for, in the order that it shows them. */
import { InvalidRequestError } from '../../base/errors.ts';
import type { DescribeSubject } from '../../cql/ast.ts';
import { compareNames } from '../../schema/names.ts';
import type { Keyspace } from '../../schema/schema.ts';
import type { Table } from '../../schema/table.ts';
import { typesInOrder } from '../../schema/user-types.ts';
import type { UserType } from '../../types/data-type.ts';
import type { PlanContext } from '../context.ts';
import { keyspaceStatement, tableStatement, typeStatement, virtualTableStatement } from './statements.ts';

export interface SchemaElement {
  readonly keyspace: string;
  readonly type: 'keyspace' | 'type' | 'table';
  readonly name: string;
  statement(withInternals: boolean): string;
}

type Named = Extract<DescribeSubject, { name: object }>;

const MISSING = {
  any: (name: string) => `'${name}' not found in keyspace`,
  table: (name: string) => `Table '${name}' not found in keyspace`,
  type: (name: string) => `User defined type '${name}' not found in`,
  index: (name: string) => `Table for existing index '${name}' not found in`,
  view: (name: string) => `Materialized view '${name}' not found in`,
  function: (name: string) => `User defined function '${name}' not found in`,
  aggregate: (name: string) => `User defined aggregate '${name}' not found in`,
};

export function elementsOf(subject: DescribeSubject, context: PlanContext): SchemaElement[] {
  const users = context.coordinator.schema.keyspaces.values();
  const all = () => sorted([...users, ...context.system.keyspaces.values()]);
  const inScope = () => (context.keyspace === undefined ? all() : [keyspaceNamed(undefined, context)]);
  switch (subject.kind) {
    case 'keyspaces':
      return all().map(ofKeyspace);
    case 'tables':
      return inScope().flatMap(tablesOf);
    case 'types':
      return inScope().flatMap((keyspace) => sorted(keyspace.types.values()).map(ofType));
    case 'schema':
      return (subject.full ? all() : sorted(users)).flatMap(wholeKeyspace);
    case 'keyspace': {
      const keyspace = keyspaceNamed(subject.name, context);
      return subject.only ? [ofKeyspace(keyspace)] : wholeKeyspace(keyspace);
    }
    default:
      return 'name' in subject ? named(subject, context) : [];
  }
}

function named({ kind, name: { keyspace: qualifier, name } }: Named, context: PlanContext): SchemaElement[] {
  const mayBeKeyspace = kind === 'any' && qualifier === undefined;
  if (mayBeKeyspace && (context.keyspace === undefined || context.findKeyspace(name))) {
    return wholeKeyspace(keyspaceNamed(name, context));
  }
  const keyspace = keyspaceNamed(qualifier, context);
  const table = (kind === 'table' || kind === 'any') && keyspace.tables.get(name);
  if (table) return [ofTable(table, keyspace)];
  const type = kind === 'type' && keyspace.types.get(name);
  if (type) return [ofType(type)];
  throw new InvalidRequestError(`${MISSING[kind](name)} '${keyspace.name}'`);
}

/** Without a name, the current one. */
export function keyspaceNamed(given: string | undefined, context: PlanContext): Keyspace {
  const name = given ?? context.keyspace;
  if (name === undefined) throw new InvalidRequestError('No keyspace specified and no current keyspace');
  const keyspace = context.findKeyspace(name);
  if (!keyspace) throw new InvalidRequestError(`'${name}' not found in keyspaces`);
  return keyspace;
}

function wholeKeyspace(keyspace: Keyspace): SchemaElement[] {
  return [ofKeyspace(keyspace), ...typesInOrder(keyspace).map(ofType), ...tablesOf(keyspace)];
}

function tablesOf(keyspace: Keyspace): SchemaElement[] {
  return sorted(keyspace.tables.values()).map((table) => ofTable(table, keyspace));
}

function ofKeyspace(keyspace: Keyspace): SchemaElement {
  const { name } = keyspace;
  return { keyspace: name, type: 'keyspace', name, statement: () => keyspaceStatement(keyspace) };
}

function ofType(type: UserType): SchemaElement {
  return { keyspace: type.keyspace, type: 'type', name: type.name, statement: () => typeStatement(type) };
}

function ofTable(table: Table, { virtual }: Keyspace): SchemaElement {
  return {
    keyspace: table.keyspace,
    type: 'table',
    name: table.name,
    statement: (withInternals) => (virtual ? virtualTableStatement(table) : tableStatement(table, withInternals)),
  };
}

/** Without regard to case, as Cassandra lists them. */
function sorted<T extends { readonly name: string }>(items: Iterable<T>): T[] {
  const folded = ({ name }: T) => ({ name: name.toLowerCase() });
  return [...items].sort((a, b) => compareNames(folded(a), folded(b)) || compareNames(a, b));
}
