/** `ALTER TABLE`. No change rewrites data: cells are stored by column id, and reads leave out the dropped ones. */
import { isDeepStrictEqual } from 'node:util';
import { ConfigurationError, InvalidRequestError } from '../../base/errors.ts';
import type { Int64 } from '../../base/int64.ts';
import type { AlterTable, TableAlteration } from '../../cql/ast.ts';
import { parseOptions } from '../../schema/options.ts';
import { byName, type Keyspace } from '../../schema/schema.ts';
import type { Settings } from '../../schema/setting.ts';
import { type Column, isCounterTable, isKeyColumn, type Table, withColumns } from '../../schema/table.ts';
import { withoutUserTypes } from '../../schema/user-types.ts';
import { acceptsValuesOf } from '../../types/compatibility.ts';
import type { DataType } from '../../types/data-type.ts';
import { parseInteger } from '../../types/integers.ts';
import { COUNTER, isCollection, subtypesOf } from '../../types/types.ts';
import { declaredMask } from '../access/masks.ts';
import { columnOf, type PlanContext } from '../context.ts';
import type { Apply } from './change.ts';
import { checkNameLength, declaredType, NESTED_CELLS, nestsCells, STATIC_WITHOUT_CLUSTERING } from './columns.ts';
import { checkUnindexed } from './indexes.ts';
import { noSuchTable } from './tables.ts';
import { withAlteredBase } from './views.ts';

type Alteration<Kind> = Extract<TableAlteration, { kind: Kind }>;

export function alterTable({ table: name, ifExists, alteration }: AlterTable, context: PlanContext): Apply {
  return (keyspace) => {
    const table = keyspace?.tables.get(name.name);
    if (!keyspace || !table) {
      if (ifExists) return keyspace;
      throw noSuchTable(context.keyspaceOf(name), name.name);
    }
    if (table.view) {
      throw new InvalidRequestError(
        'Cannot use ALTER TABLE on a materialized view; use ALTER MATERIALIZED VIEW instead',
      );
    }
    const after = altered(table, alteration, keyspace, context);
    return after === table ? keyspace : withAlteredBase(keyspace, table, after);
  };
}

function altered(table: Table, alteration: TableAlteration, keyspace: Keyspace, context: PlanContext): Table {
  switch (alteration.kind) {
    case 'add':
      return addColumns(table, alteration, keyspace, context);
    case 'drop':
      return dropColumns(table, alteration, dropTime(alteration.timestamp, context));
    case 'rename':
      return renameColumns(table, alteration);
    case 'mask':
      return maskColumn(table, alteration, context);
    case 'with':
      return setOptions(table, alteration.properties);
    case 'retype':
      throw new InvalidRequestError('Altering column types is no longer supported');
    case 'drop-compact-storage':
      throw new InvalidRequestError('Cannot DROP COMPACT STORAGE on table without COMPACT STORAGE');
  }
}

function addColumns(
  table: Table,
  { columns: added, ifNotExists }: Alteration<'add'>,
  keyspace: Keyspace,
  context: PlanContext,
): Table {
  const columns = new Map(table.columnsByName);
  const dropped = new Map(byName(table.droppedColumns));
  // No id is ever given up, so the ids in use are exactly those below their count.
  let nextId = table.columns.filter((column) => !isKeyColumn(column)).length + dropped.size;

  for (const definition of added) {
    const { name } = definition;
    const type = declaredType(definition, keyspace);
    if (columns.has(name)) {
      if (ifNotExists) continue;
      throw new InvalidRequestError(`Column with name '${name}' already exists`);
    }
    if (definition.static && table.clustering.length === 0) throw new InvalidRequestError(STATIC_WITHOUT_CLUSTERING);
    if (nestsCells(type)) throw new InvalidRequestError(`${NESTED_CELLS} for column ${name}`);

    const before = dropped.get(name);
    const column: Column = {
      name,
      type,
      kind: definition.static ? 'static' : 'regular',
      id: before?.id ?? nextId++,
      descending: false,
      droppedAt: before?.droppedAt ?? -Infinity,
      mask: declaredMask(definition.mask, { name, type }, table, context),
    };
    if (before) checkReturn(column, before);
    checkCounter(table, column, before !== undefined);
    columns.set(name, column);
    dropped.delete(name);
  }
  return columns.size === table.columns.length
    ? table
    : withColumns(table, [...columns.values()], [...dropped.values()]);
}

function checkCounter(table: Table, { name, type }: Column, wasDropped: boolean): void {
  const counts = isCounterTable(table);
  if (counts && wasDropped) throw new InvalidRequestError(`Cannot re-add previously dropped counter column ${name}`);
  if (counts === (type === COUNTER)) return;
  const [column, holder] = counts ? ['non counter', 'counter'] : ['counter', 'non counter'];
  throw new ConfigurationError(
    `${table.keyspace}.${table.name}: Cannot have a ${column} column ("${name}") in a ${holder} table`,
  );
}

/** Cells with a timestamp beyond the drop's come back with their column, so it must be able to read them. */
function checkReturn({ name, type, kind }: Column, before: Column): void {
  if (!readsCellsOf(type, before.type)) {
    throw new InvalidRequestError(
      `Cannot add a column '${name}' of type ${type.cql}, incompatible with previously dropped column '${name}' of type ${before.type.cql}`,
    );
  }
  if (kind !== before.kind) {
    throw new InvalidRequestError(
      `Cannot re-add previously dropped column '${name}' of kind ${kind.toUpperCase()}, incompatible with previous kind ${before.kind.toUpperCase()}`,
    );
  }
}

function readsCellsOf(type: DataType, before: DataType): boolean {
  if (!type.multiCell !== !before.multiCell || type.fixedBytes !== before.fixedBytes) return false;
  if (!acceptsValuesOf(withoutUserTypes(type), before)) return false;
  if (!isCollection(before)) return true;
  if (type.kind !== before.kind) return false;
  return type.kind === 'set' || readsCellsOf(subtypesOf(type).at(-1)!, subtypesOf(before).at(-1)!);
}

function dropTime(digits: string | undefined, { coordinator }: PlanContext): Int64 {
  const timestamp = digits === undefined ? coordinator.nextTimestamp() : parseInteger(digits, 64);
  if (timestamp === undefined) throw new InvalidRequestError(`Invalid timestamp value: ${digits}`);
  return timestamp;
}

function dropColumns(table: Table, { columns: names, ifExists }: Alteration<'drop'>, timestamp: Int64): Table {
  const columns = new Map(table.columnsByName);
  const dropped = [...table.droppedColumns];
  for (const name of new Set(names)) {
    const column = columns.get(name);
    if (!column) {
      if (ifExists) continue;
      throw new InvalidRequestError(`Column ${name} was not found in table '${table.keyspace}.${table.name}'`);
    }
    const { type } = column;
    if (isKeyColumn(column)) throw new InvalidRequestError(`Cannot drop PRIMARY KEY column ${name}`);
    if (type.kind === 'udt' && !type.frozen) {
      throw new InvalidRequestError(`Cannot drop non-frozen column ${name} of user type ${type.cql}`);
    }
    checkUnindexed(table, name, `Cannot drop column ${name}`);
    columns.delete(name);
    // A backdated drop must not bring back what an earlier one took.
    const droppedAt = timestamp > column.droppedAt ? timestamp : column.droppedAt;
    dropped.push({ ...column, type: withoutUserTypes(type), droppedAt, mask: undefined });
  }
  return columns.size === table.columns.length ? table : withColumns(table, [...columns.values()], dropped);
}

/** Cassandra refuses a missing column even under `IF EXISTS`. */
function renameColumns(table: Table, { renames }: Alteration<'rename'>): Table {
  const columns = new Map(table.columnsByName);
  for (const [from, to] of new Map(renames.map((rename) => [rename.from, rename.to]))) {
    const column = columnOf(table, from);
    if (!isKeyColumn(column)) throw new InvalidRequestError(`Cannot rename non PRIMARY KEY column ${from}`);
    if (table.columnsByName.has(to) || columns.has(to)) {
      throw new InvalidRequestError(
        `Cannot rename column ${from} to ${to} in table '${table.keyspace}.${table.name}'; another column with that name already exists`,
      );
    }
    checkUnindexed(table, from, `Can't rename column ${from}`);
    checkNameLength(to);
    columns.delete(from);
    columns.set(to, { ...column, name: to });
  }
  return withColumns(table, [...columns.values()], table.droppedColumns);
}

function maskColumn(
  table: Table,
  { column: name, ifExists, mask: call }: Alteration<'mask'>,
  context: PlanContext,
): Table {
  const column = table.columnsByName.get(name);
  if (!column) {
    if (ifExists) return table;
    throw new InvalidRequestError(`Column with name '${name}' doesn't exist on table '${table.name}'`);
  }
  const mask = declaredMask(call, column, table, context);
  if (isDeepStrictEqual(mask, column.mask)) return table;
  const columns = table.columns.map((each) => (each === column ? { ...column, mask } : each));
  return withColumns(table, columns, table.droppedColumns);
}

function setOptions(table: Table, settings: Settings): Table {
  if (settings.has('id')) throw new ConfigurationError('Cannot alter table id.');
  const options = parseOptions(settings, table.options);
  if (isCounterTable(table) && options.default_time_to_live > 0) {
    throw new InvalidRequestError('Cannot set default_time_to_live on a table with counters');
  }
  return isDeepStrictEqual(options, table.options) ? table : { ...table, options };
}
