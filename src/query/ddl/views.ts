/** `CREATE`, `ALTER` and `DROP MATERIALIZED VIEW`, and how views follow the changes of their base table. */
import { isDeepStrictEqual } from 'node:util';
import { AlreadyExistsError, InvalidRequestError } from '../../base/errors.ts';
import type { AlterView, CreateView, DropView, QualifiedName } from '../../cql/ast.ts';
import { freshTimeuuid } from '../../schema/ids.ts';
import { parseOptions } from '../../schema/options.ts';
import { type Keyspace, viewsOf, without, withTable } from '../../schema/schema.ts';
import {
  buildTable,
  type Column,
  type ColumnDefinition,
  isCounterTable,
  isKeyColumn,
  type Table,
  withColumns,
} from '../../schema/table.ts';
import { UUID } from '../../types/uuids.ts';
import { columnOf, type PlanContext } from '../context.ts';
import { Selection } from '../select/selection.ts';
import { type Apply, existing, firstRepeat } from './change.ts';
import { keyTypeFault, tableId } from './tables.ts';
import { viewRelations } from './view-where.ts';

const EXPIRY =
  'Data in a materialized view always expire at the same time than the corresponding data in the parent table.';

export function createView(ast: CreateView, context: PlanContext): Apply {
  const { name } = ast.view;
  const keyspaceName = context.keyspaceOf(ast.view);
  if ((ast.table.keyspace ?? keyspaceName) !== keyspaceName) {
    throw new InvalidRequestError('Cannot create a materialized view on a table in a different keyspace');
  }
  return (found) => {
    const keyspace = existing(found, keyspaceName);
    const base = keyspace.tables.get(ast.table.name);
    if (!base || base.view) throw new InvalidRequestError(`Base table '${ast.table.name}' doesn't exist`);
    const namesake = keyspace.tables.get(name);
    if (namesake?.view) {
      if (ast.ifNotExists) return keyspace;
      const message = `Cannot add already existing table "${name}" to keyspace "${keyspaceName}"`;
      throw new AlreadyExistsError(message, keyspaceName, name);
    }
    const refuse = `Cannot create materialized view '${name}'`;
    if (namesake) throw new InvalidRequestError(`${refuse} - a table with the same name already exists`);
    if (isCounterTable(base)) throw new InvalidRequestError('Materialized views are not supported on counter tables');
    if (base.options.gc_grace_seconds === 0) {
      throw new InvalidRequestError(`${refuse} for base table '${base.name}' with gc_grace_seconds of 0`);
    }
    if (ast.compactStorage) throw new InvalidRequestError('COMPACT STORAGE is not supported');
    const columns = columnsOf(ast, base, context);
    const incarnation = UUID.decode(freshTimeuuid(context.env));
    const view = {
      incarnation,
      base: base.name,
      allColumns: ast.items.length === 0,
      where: viewRelations(ast, base, context),
    };
    const options = parseOptions(without(ast.properties, 'id'), {
      gc_grace_seconds: context.limits.defaultGcGraceSeconds,
    });
    if (options.default_time_to_live > 0) {
      throw new InvalidRequestError(`Cannot set default_time_to_live for a materialized view. ${EXPIRY}`);
    }
    const id = tableId(ast.properties, context);
    return withTable(keyspace, buildTable({ id, keyspace: keyspaceName, name, columns, options, view }));
  };
}

export function alterView({ view: name, ifExists, properties }: AlterView, context: PlanContext): Apply {
  return onView(name, ifExists, context, (keyspace, view) => {
    const options = parseOptions(properties, view.options);
    if (options.gc_grace_seconds === 0) {
      throw new InvalidRequestError('Cannot alter gc_grace_seconds of a materialized view to 0');
    }
    if (options.default_time_to_live > 0) {
      throw new InvalidRequestError(`Forbidden default_time_to_live detected for a materialized view. ${EXPIRY}`);
    }
    return isDeepStrictEqual(options, view.options) ? keyspace : withTable(keyspace, { ...view, options });
  });
}

export function dropView({ view, ifExists }: DropView, context: PlanContext): Apply {
  return onView(view, ifExists, context, (keyspace) => ({ ...keyspace, tables: without(keyspace.tables, view.name) }));
}

/** The keyspace with an altered table, and with its views in step. */
export function withAlteredBase(keyspace: Keyspace, before: Table, after: Table): Keyspace {
  const views = viewsOf(keyspace, before);
  if (views.length > 0) checkBase(before, after);
  const renamed = (name: string): string => {
    const column = columnOf(before, name);
    return isKeyColumn(column) ? after.columns[before.columns.indexOf(column)].name : name;
  };
  const added = after.columns.filter(({ name, kind }) => kind === 'regular' && !before.columnsByName.has(name));
  const followers = views.map((table) => {
    const view = table.view!;
    const where = view.where.map((relation) => ({ ...relation, columns: relation.columns.map(renamed) }));
    const columns = table.columns.map((column) => {
      const { name, mask } = columnOf(after, renamed(column.name));
      return { ...column, name, mask };
    });
    const gained = view.allColumns ? added.map((column, i) => ({ ...column, id: columns.length + i })) : [];
    if (gained.length === 0 && isDeepStrictEqual(columns, table.columns)) return table;
    return withColumns({ ...table, view: { ...view, where } }, [...columns, ...gained], []);
  });
  return [after, ...followers].reduce(withTable, keyspace);
}

function checkBase(before: Table, after: Table): void {
  const dropped = before.columns.find((column) => !isKeyColumn(column) && !after.columnsByName.has(column.name));
  if (dropped) {
    throw new InvalidRequestError(
      `Cannot drop column ${dropped.name} on base table ${before.name} with materialized views`,
    );
  }
  if (after.options.gc_grace_seconds === 0) {
    throw new InvalidRequestError('Cannot alter gc_grace_seconds of the base table of a materialized view to 0');
  }
}

function onView(
  name: QualifiedName,
  ifExists: boolean,
  context: PlanContext,
  change: (keyspace: Keyspace, view: Table) => Keyspace,
): Apply {
  return (keyspace) => {
    const table = keyspace?.tables.get(name.name);
    if (keyspace && table?.view) return change(keyspace, table);
    if (ifExists) return keyspace;
    throw new InvalidRequestError(`Materialized view '${context.keyspaceOf(name)}.${name.name}' doesn't exist`);
  };
}

function columnsOf(ast: CreateView, base: Table, context: PlanContext): ColumnDefinition[] {
  const { partitionKey, clustering } = ast.primaryKey;
  const selected = selectedColumns(ast, base, context);
  const names = [...partitionKey, ...clustering];
  const key = names.map((name, position): ColumnDefinition => {
    const column = selected.find((each) => each.name === name);
    const inView = `for materialized view '${ast.view.name}'`;
    if (!column) throw new InvalidRequestError(`Unknown column '${name}' referenced in PRIMARY KEY ${inView}`);
    if (firstRepeat(names.slice(0, position + 1))) {
      throw new InvalidRequestError(`Duplicate column '${name}' in PRIMARY KEY clause ${inView}`);
    }
    const fault = keyTypeFault(column.type);
    if (fault) throw new InvalidRequestError(`${fault} for PRIMARY KEY column '${name}'`);
    if (position < partitionKey.length) return { ...column, kind: 'partition_key', descending: false };
    const { descending } = ast.clusteringOrder.at(position - partitionKey.length) ?? column;
    return { ...column, kind: 'clustering', descending };
  });
  checkKey(ast, base, names);
  const others = selected.filter(({ name }) => !names.includes(name));
  return [...key, ...others];
}

function selectedColumns({ items, view }: CreateView, base: Table, context: PlanContext): Column[] {
  const named = items.map(({ selector, alias }) => {
    if (alias !== undefined) throw new InvalidRequestError('Cannot use aliases when defining a materialized view');
    if (selector.kind === 'column') return columnOf(base, selector.name);
    const { text } = new Selection(base, context).analyze(selector);
    throw new InvalidRequestError(`Can only select columns by name when defining a materialized view (got ${text})`);
  });
  const selected = [...new Set(named.length > 0 ? named : base.columns)];
  const shared = selected.find(({ kind }) => kind === 'static');
  if (!shared) return selected;
  throw new InvalidRequestError(`Cannot include static column '${shared.name}' in materialized view '${view.name}'`);
}

function checkKey({ view, primaryKey, clusteringOrder }: CreateView, base: Table, key: readonly string[]): void {
  const ordered = clusteringOrder.map(({ column }) => column);
  if (ordered.length > 0 && !isDeepStrictEqual(ordered, primaryKey.clustering)) {
    throw new InvalidRequestError('Clustering key columns must exactly match columns in CLUSTERING ORDER BY directive');
  }
  const baseKey = base.columns.filter(isKeyColumn).map(({ name }) => name);
  const missing = baseKey.filter((name) => !key.includes(name));
  if (missing.length > 0) {
    throw new InvalidRequestError(
      `Cannot create materialized view '${view.name}' without primary key columns ${missing.join(', ')} from base table '${base.name}'`,
    );
  }
  const extra = key.filter((name) => !baseKey.includes(name));
  if (extra.length > 1) {
    throw new InvalidRequestError(
      `Cannot include more than one non-primary key column in materialized view primary key (got ${extra.join(', ')})`,
    );
  }
}
