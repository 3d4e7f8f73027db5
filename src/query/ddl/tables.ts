/** `CREATE TABLE` and `DROP TABLE`. */
import { AlreadyExistsError, ConfigurationError, InvalidRequestError } from '../../base/errors.ts';
import type { CreateTable, DropTable, PrimaryKey, Properties } from '../../cql/ast.ts';
import { freshTimeuuid } from '../../schema/ids.ts';
import { parseOptions } from '../../schema/options.ts';
import { type Keyspace, viewsOf, without, withTable } from '../../schema/schema.ts';
import { readText } from '../../schema/setting.ts';
import { buildTable, type ColumnDefinition, isKeyColumn } from '../../schema/table.ts';
import type { DataType } from '../../types/data-type.ts';
import { containsType, COUNTER, DURATION, UUID } from '../../types/types.ts';
import { declaredMask } from '../access/masks.ts';
import type { PlanContext } from '../context.ts';
import { type Apply, existing, firstRepeat } from './change.ts';
import { declaredType, NESTED_CELLS, nestsCells, STATIC_WITHOUT_CLUSTERING } from './columns.ts';

export function createTable(ast: CreateTable, context: PlanContext): Apply {
  const { name } = ast.table;
  const key = primaryKeyOf(ast);
  return (found) => {
    const keyspace = existing(found, context.keyspaceOf(ast.table));
    if (keyspace.tables.has(name)) {
      if (ast.ifNotExists) return keyspace;
      const message = `Cannot add already existing table "${name}" to keyspace "${keyspace.name}"`;
      throw new AlreadyExistsError(message, keyspace.name, name);
    }
    const options = parseOptions(without(ast.properties, 'id'), {
      gc_grace_seconds: context.limits.defaultGcGraceSeconds,
    });
    const columns = columnsOf(ast, key, keyspace, context);
    if (ast.compactStorage) throw new InvalidRequestError('COMPACT STORAGE is not supported');
    checkCounters(columns, options.default_time_to_live);
    const id = tableId(ast.properties, context);
    return withTable(keyspace, buildTable({ id, keyspace: keyspace.name, name, columns, options }));
  };
}

export function dropTable({ table, ifExists }: DropTable, context: PlanContext): Apply {
  return (keyspace) => {
    const dropped = keyspace?.tables.get(table.name);
    if (!keyspace || !dropped) {
      if (ifExists) return keyspace;
      throw noSuchTable(context.keyspaceOf(table), table.name);
    }
    if (dropped.view) {
      throw new InvalidRequestError(
        'Cannot use DROP TABLE on a materialized view. Please use DROP MATERIALIZED VIEW instead.',
      );
    }
    const views = viewsOf(keyspace, dropped).map(({ name }) => name);
    if (views.length > 0) {
      throw new InvalidRequestError(
        `Cannot drop a table when materialized views still depend on it (${views.join(', ')})`,
      );
    }
    return { ...keyspace, tables: without(keyspace.tables, table.name) };
  };
}

export function noSuchTable(keyspace: string, name: string): InvalidRequestError {
  return new InvalidRequestError(`Table '${keyspace}.${name}' doesn't exist`);
}

/** Makes the checks that need no schema. */
function primaryKeyOf({ table, columns, primaryKeys, clusteringOrder }: CreateTable): PrimaryKey {
  const forTable = `for table '${table.keyspace === undefined ? '' : `${table.keyspace}.`}${table.name}'`;
  const declared = firstRepeat(columns.map((column) => column.name));
  if (declared) throw new InvalidRequestError(`Duplicate column '${declared}' declaration ${forTable}`);
  const ordered = firstRepeat(clusteringOrder.map(({ column }) => column));
  if (ordered) throw new InvalidRequestError(`Duplicate column '${ordered}' in CLUSTERING ORDER BY clause ${forTable}`);
  if (primaryKeys.length === 1) return primaryKeys[0];
  const fault = primaryKeys.length === 0 ? 'No PRIMARY KEY specifed' : 'Multiple PRIMARY KEY specified';
  throw new InvalidRequestError(`${fault} ${forTable} (exactly one required)`);
}

function columnsOf(ast: CreateTable, key: PrimaryKey, keyspace: Keyspace, context: PlanContext): ColumnDefinition[] {
  const others = new Map<string, ColumnDefinition>();
  for (const column of ast.columns) {
    const type = declaredType(column, keyspace);
    if (nestsCells(type)) throw new InvalidRequestError(NESTED_CELLS);
    const { name } = column;
    const mask = declaredMask(column.mask, { name, type }, { keyspace: keyspace.name, name: ast.table.name }, context);
    others.set(name, { name, type, kind: column.static ? 'static' : 'regular', mask });
  }

  const keyColumns = [...key.partitionKey, ...key.clustering].map((name, position): ColumnDefinition => {
    const column = others.get(name);
    if (!column) {
      const fault = ast.columns.some((declared) => declared.name === name)
        ? `Duplicate column '${name}' in PRIMARY KEY clause`
        : `Unknown column '${name}' referenced in PRIMARY KEY`;
      throw new InvalidRequestError(`${fault} for table '${ast.table.name}'`);
    }
    others.delete(name);
    checkKeyColumn(column);
    const place = position - key.partitionKey.length;
    if (place < 0) return { ...column, kind: 'partition_key' };
    return { ...column, kind: 'clustering', descending: ast.clusteringOrder.at(place)?.descending };
  });

  checkClusteringOrder(
    ast.clusteringOrder.map(({ column }) => column),
    key.clustering,
  );
  if (key.clustering.length === 0 && ast.columns.some((column) => column.static)) {
    throw new InvalidRequestError(STATIC_WITHOUT_CLUSTERING);
  }
  return [...keyColumns, ...others.values()];
}

function checkKeyColumn({ name, type, kind }: ColumnDefinition): void {
  const fault = keyTypeFault(type);
  if (fault) throw new InvalidRequestError(`${fault} for PRIMARY KEY column '${name}'`);
  if (kind === 'static') throw new InvalidRequestError(`Static column '${name}' cannot be part of the PRIMARY KEY`);
}

export function keyTypeFault(type: DataType): string | undefined {
  if (type.kind === 'udt' && !type.frozen)
    return `Invalid non-frozen user-defined type "${type.keyspace}.${type.name}"`;
  if (type === COUNTER) return 'counter type is not supported';
  if (type.multiCell) return `Invalid non-frozen collection type ${type.cql}`;
  return containsType(type, (part) => part === DURATION) ? 'duration type is not supported' : undefined;
}

function checkClusteringOrder(ordered: readonly string[], clustering: readonly string[]): void {
  const known = new Set(clustering);
  const strays = ordered.filter((name) => !known.has(name));
  if (strays.length > 0) {
    throw new InvalidRequestError(
      `Only clustering key columns can be defined in CLUSTERING ORDER directive: [${strays.join(', ')}] are not clustering columns`,
    );
  }
  const at = ordered.findIndex((name, position) => name !== clustering[position]);
  if (at < 0) return;
  throw new InvalidRequestError(
    ordered.includes(clustering[at])
      ? `The order of columns in the CLUSTERING ORDER directive must match that of the clustering columns (${clustering[at]} must appear before ${ordered[at]})`
      : `Missing CLUSTERING ORDER for column ${clustering[at]}`,
  );
}

function checkCounters(columns: readonly ColumnDefinition[], defaultTtl: number): void {
  const values = columns.filter((column) => !isKeyColumn(column));
  if (!values.some((column) => column.type === COUNTER)) return;
  if (values.some((column) => column.type !== COUNTER)) {
    throw new InvalidRequestError('Cannot mix counter and non counter columns in the same table');
  }
  if (defaultTtl > 0) throw new InvalidRequestError('Cannot set default_time_to_live on a table with counters');
}

/** Files and log records know a table by its id alone, so no two tables may share one. */
export function tableId(properties: Properties, { coordinator, system, env }: PlanContext): string {
  const setting = properties.get('id');
  if (setting === undefined) return UUID.decode(freshTimeuuid(env));
  const id = readText(setting, 'id').toLowerCase();
  if (!/^[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}$/.test(id)) throw new ConfigurationError('Invalid table id');
  for (const keyspace of [...coordinator.schema.keyspaces.values(), ...system.keyspaces.values()]) {
    for (const { id: taken, name } of keyspace.tables.values()) {
      if (taken !== id) continue;
      throw new AlreadyExistsError(
        `The id ${id} already belongs to table ${keyspace.name}.${name}`,
        keyspace.name,
        name,
      );
    }
  }
  return id;
}
