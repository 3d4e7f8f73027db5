/** The tables of `system_schema` and `system_virtual_schema`, from which drivers build their metadata. */
import { toInt64 } from '../base/int64.ts';
import { type Index, targetText } from '../schema/indexes.ts';
import { argumentsOf } from '../schema/masks.ts';
import { type OptionForm, TABLE_OPTIONS, type TableOptions } from '../schema/options.ts';
import { factorsOf, STRATEGY_PACKAGE } from '../schema/replication.ts';
import type { Keyspace } from '../schema/schema.ts';
import { type Column, everDropped, isCounterTable, isKeyColumn, type Table } from '../schema/table.ts';
import { whereText } from '../schema/views.ts';
import type { DataType } from '../types/data-type.ts';
import { BLOB, BOOLEAN, DOUBLE, INT, listOf, mapOf, setOf, TEXT, TIMESTAMP, UUID } from '../types/types.ts';
import type { ColumnTypes, Contents, Row, SystemTableSpec } from './system-table.ts';

/** The keyspaces to describe. */
export interface Catalogue {
  version(): unknown;
  keyspaces(): readonly Keyspace[];
}

const TEXTS = listOf(TEXT, true);
const TEXT_MAP = mapOf(TEXT, TEXT, true);

const KEYSPACE_KEY = { keyspace_name: TEXT };
const TABLE_KEY = { ...KEYSPACE_KEY, table_name: TEXT };
const COLUMN_KEY = { ...TABLE_KEY, column_name: TEXT };

const OPTION_TYPES: Record<OptionForm, DataType> = {
  text: TEXT,
  int: INT,
  double: DOUBLE,
  boolean: BOOLEAN,
  map: TEXT_MAP,
  'blob map': mapOf(TEXT, BLOB, true),
};
const LISTED_OPTIONS = TABLE_OPTIONS.filter(([, option]) => option.shown !== 'unlisted');
const OPTION_COLUMNS: ColumnTypes = {
  ...Object.fromEntries(LISTED_OPTIONS.map(([name, option]) => [name, OPTION_TYPES[option.form]])),
  // No longer options, but older drivers read them.
  dclocal_read_repair_chance: DOUBLE,
  read_repair_chance: DOUBLE,
};

export function schemaTables(catalogue: Catalogue): SystemTableSpec[] {
  const described = (comment: string) => ({
    comment,
    gc_grace_seconds: 604_800,
    memtable_flush_period_in_ms: 3_600_000,
  });
  return [
    {
      name: 'keyspaces',
      key: KEYSPACE_KEY,
      columns: { durable_writes: BOOLEAN, replication: TEXT_MAP },
      options: described('keyspace definitions'),
      contents: perKeyspace(catalogue, (keyspace) => [keyspaceRow(keyspace)]),
    },
    {
      name: 'tables',
      key: TABLE_KEY,
      columns: { ...OPTION_COLUMNS, flags: setOf(TEXT, true), id: UUID },
      options: described('table definitions'),
      contents: perTable(catalogue, (table) => (table.view ? [] : [tableRow(table)])),
    },
    columnsTable(catalogue, described('column definitions')),
    {
      name: 'dropped_columns',
      key: COLUMN_KEY,
      columns: { dropped_time: TIMESTAMP, kind: TEXT, type: TEXT },
      options: described('dropped column registry'),
      contents: perTable(catalogue, (table) => everDropped(table).map(droppedColumnRow)),
    },
    {
      name: 'types',
      key: { ...KEYSPACE_KEY, type_name: TEXT },
      columns: { field_names: TEXTS, field_types: TEXTS },
      options: described('user defined type definitions'),
      contents: perKeyspace(catalogue, typeRows),
    },
    {
      name: 'aggregates',
      key: { ...KEYSPACE_KEY, aggregate_name: TEXT, argument_types: TEXTS },
      columns: { final_func: TEXT, initcond: TEXT, return_type: TEXT, state_func: TEXT, state_type: TEXT },
      options: described('user defined aggregate definitions'),
    },
    {
      name: 'column_masks',
      key: COLUMN_KEY,
      columns: {
        function_argument_nulls: listOf(BOOLEAN, true),
        function_argument_types: TEXTS,
        function_argument_values: TEXTS,
        function_keyspace: TEXT,
        function_name: TEXT,
      },
      options: described('column dynamic data masks'),
      contents: perTable(catalogue, (table) => table.columns.flatMap(maskRows)),
    },
    {
      name: 'functions',
      key: { ...KEYSPACE_KEY, function_name: TEXT, argument_types: TEXTS },
      columns: { argument_names: TEXTS, body: TEXT, called_on_null_input: BOOLEAN, language: TEXT, return_type: TEXT },
      options: described('user defined function definitions'),
    },
    {
      name: 'indexes',
      key: { ...TABLE_KEY, index_name: TEXT },
      columns: { kind: TEXT, options: TEXT_MAP },
      options: described('secondary index definitions'),
      contents: perTable(catalogue, ({ indexes }) => indexes.map(indexRow)),
    },
    {
      name: 'triggers',
      key: { ...TABLE_KEY, trigger_name: TEXT },
      columns: { options: TEXT_MAP },
      options: described('trigger definitions'),
    },
    {
      name: 'views',
      key: { ...KEYSPACE_KEY, view_name: TEXT },
      columns: {
        ...OPTION_COLUMNS,
        base_table_id: UUID,
        base_table_name: TEXT,
        id: UUID,
        include_all_columns: BOOLEAN,
        where_clause: TEXT,
      },
      options: described('view definitions'),
      contents: perKeyspace(catalogue, viewRows),
    },
  ];
}

export function virtualSchemaTables(catalogue: Catalogue): SystemTableSpec[] {
  return [
    {
      name: 'keyspaces',
      key: KEYSPACE_KEY,
      columns: {},
      options: { comment: 'virtual keyspace definitions' },
      contents: perKeyspace(catalogue, () => [{}]),
    },
    {
      name: 'tables',
      key: TABLE_KEY,
      columns: { comment: TEXT },
      options: { comment: 'virtual table definitions' },
      contents: perTable(catalogue, ({ options }) => [{ comment: options.comment }]),
    },
    columnsTable(catalogue, { comment: 'virtual column definitions' }),
  ];
}

function columnsTable(catalogue: Catalogue, options: SystemTableSpec['options']): SystemTableSpec {
  return {
    name: 'columns',
    key: COLUMN_KEY,
    columns: { clustering_order: TEXT, column_name_bytes: BLOB, kind: TEXT, position: INT, type: TEXT },
    options,
    contents: perTable(catalogue, (table) => table.columns.map(columnRow)),
  };
}

function perKeyspace(catalogue: Catalogue, rows: (keyspace: Keyspace) => Row[]): Contents<Keyspace> {
  return {
    version: () => catalogue.version(),
    sources: () => catalogue.keyspaces(),
    prefix: (keyspace) => [keyspace.name],
    rows,
  };
}

function perTable(catalogue: Catalogue, rows: (table: Table) => Row[]): Contents<Table> {
  return {
    version: () => catalogue.version(),
    sources: () => catalogue.keyspaces().flatMap((keyspace) => [...keyspace.tables.values()]),
    prefix: (table) => [table.keyspace, table.name],
    rows,
  };
}

function keyspaceRow({ durableWrites, replication }: Keyspace): Row {
  const factors = [...factorsOf(replication)].map(([name, factor]) => [name, String(factor)]);
  return {
    durable_writes: durableWrites,
    replication: [['class', `${STRATEGY_PACKAGE}.${replication.strategy}`], ...factors],
  };
}

function tableRow(table: Table): Row {
  const flags = isCounterTable(table) ? ['compound', 'counter'] : ['compound'];
  return { ...optionCells(table.options), flags, id: table.id };
}

function indexRow(index: Index): Row {
  const options = Object.entries({ ...index.options, target: targetText(index) });
  return { index_name: index.name, kind: index.kind === 'sai' ? 'CUSTOM' : 'COMPOSITES', options };
}

function viewRows({ tables }: Keyspace): Row[] {
  return [...tables.values()].flatMap(({ id, name, options, view }) => {
    if (!view) return [];
    const base = { base_table_id: tables.get(view.base)!.id, base_table_name: view.base };
    const query = { include_all_columns: view.allColumns, where_clause: whereText(view) };
    return { ...optionCells(options), ...base, ...query, id, view_name: name };
  });
}

function optionCells(options: TableOptions): Row {
  const cells: Record<string, unknown> = { dclocal_read_repair_chance: 0, read_repair_chance: 0 };
  for (const [name, { shown, initial }] of LISTED_OPTIONS) {
    const value = options[name];
    if (shown === 'sparse' && value === initial) continue;
    cells[name] = typeof value === 'object' ? Object.entries(value) : value;
  }
  return cells;
}

function columnRow(column: Column): Row {
  const { name, kind } = column;
  const order = column.descending ? 'desc' : 'asc';
  return {
    column_name: name,
    clustering_order: kind === 'clustering' ? order : 'none',
    column_name_bytes: Buffer.from(name),
    kind,
    position: isKeyColumn(column) ? column.id : -1,
    type: column.type.cql,
  };
}

function maskRows({ name, type, mask }: Column): Row[] {
  if (!mask) return [];
  const args = argumentsOf(mask, type);
  const textOf = (arg: DataType, value: Buffer) => (arg.kind === 'native' ? arg.format(value) : value.toString('hex'));
  return [
    {
      column_name: name,
      function_keyspace: 'system',
      function_name: mask.function,
      function_argument_types: args.map((arg) => arg.type.cql),
      function_argument_values: args.map((arg) => (arg.value ? textOf(arg.type, arg.value) : '')),
      function_argument_nulls: args.map((arg) => arg.value === null),
    },
  ];
}

function droppedColumnRow({ name, droppedAt, kind, type }: Column): Row {
  return { column_name: name, dropped_time: toInt64(BigInt(droppedAt) / 1000n), kind, type: type.cql };
}

function typeRows(keyspace: Keyspace): Row[] {
  return [...keyspace.types.values()].map(({ name, fields }) => ({
    type_name: name,
    field_names: fields.map((field) => field.name),
    field_types: fields.map((field) => field.type.cql),
  }));
}
