/** Finds the parts of the schema that a `DESCRIBE` asks for, in the order that it shows them. */
import { InvalidRequestError } from '../../base/errors.ts';
import type { DescribeSubject } from '../../cql/ast.ts';
import type { Index } from '../../schema/indexes.ts';
import { compareNames } from '../../schema/names.ts';
import { indexedTable, type Keyspace, viewsOf } from '../../schema/schema.ts';
import type { Table } from '../../schema/table.ts';
import { typesInOrder } from '../../schema/user-types.ts';
import type { UserType } from '../../types/data-type.ts';
import type { PlanContext } from '../context.ts';
import {
  indexStatement,
  keyspaceStatement,
  tableStatement,
  typeStatement,
  viewStatement,
  virtualTableStatement,
} from './statements.ts';

export interface SchemaElement {
  readonly keyspace: string;
  readonly type: 'keyspace' | 'type' | 'table' | 'index' | 'materialized_view';
  readonly name: string;
  /** For a table, an index or a view: the table whose permissions it goes by. */
  readonly table?: string;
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
      return inScope().flatMap((keyspace) => tablesOf(keyspace).map((table) => ofTable(table, keyspace)));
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
  const table = keyspace.tables.get(name);
  if (table && (kind === 'any' || kind === (table.view ? 'view' : 'table')))
    return wholeTable(table, keyspace, viewsOf(keyspace, table));
  const indexed = (kind === 'index' || kind === 'any') && indexedTable(keyspace, name);
  if (indexed) return indexed.indexes.filter((index) => index.name === name).map((index) => ofIndex(index, indexed));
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
  const views = [...keyspace.tables.values()].filter(({ view }) => view);
  const tables = tablesOf(keyspace).flatMap((table) =>
    wholeTable(
      table,
      keyspace,
      views.filter(({ view }) => view?.base === table.name),
    ),
  );
  return [ofKeyspace(keyspace), ...typesInOrder(keyspace).map(ofType), ...tables];
}

function tablesOf(keyspace: Keyspace): Table[] {
  return sorted(keyspace.tables.values()).filter(({ view }) => !view);
}

function wholeTable(table: Table, keyspace: Keyspace, views: readonly Table[]): SchemaElement[] {
  const indexes = sorted(table.indexes).map((index) => ofIndex(index, table));
  return [ofTable(table, keyspace), ...indexes, ...sorted(views).map((view) => ofTable(view, keyspace))];
}

function ofIndex(index: Index, table: Table): SchemaElement {
  return {
    keyspace: table.keyspace,
    type: 'index',
    name: index.name,
    table: table.name,
    statement: () => indexStatement(index, table),
  };
}

function ofKeyspace(keyspace: Keyspace): SchemaElement {
  const { name } = keyspace;
  return { keyspace: name, type: 'keyspace', name, statement: () => keyspaceStatement(keyspace) };
}

function ofType(type: UserType): SchemaElement {
  return { keyspace: type.keyspace, type: 'type', name: type.name, statement: () => typeStatement(type) };
}

function ofTable(table: Table, { virtual }: Keyspace): SchemaElement {
  const { keyspace, name, view } = table;
  if (view) {
    return {
      keyspace,
      type: 'materialized_view',
      name,
      table: view.base,
      statement: (internals) => viewStatement(table, view, internals),
    };
  }
  return {
    keyspace,
    type: 'table',
    name,
    table: name,
    statement: (withInternals) => (virtual ? virtualTableStatement(table) : tableStatement(table, withInternals)),
  };
}

/** Without regard to case, as Cassandra lists them. */
function sorted<T extends { readonly name: string }>(items: Iterable<T>): T[] {
  const folded = Array.from(items, (item) => ({ name: item.name.toLowerCase(), item }));
  return folded.sort((a, b) => compareNames(a, b) || compareNames(a.item, b.item)).map(({ item }) => item);
}
