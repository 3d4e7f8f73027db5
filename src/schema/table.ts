/** A table's definition. It is immutable: a schema change makes a new `Table` with the same id. */
import { InvalidRequestError } from '../base/errors.ts';
import type { Int64 } from '../base/int64.ts';
import type { DataType } from '../types/data-type.ts';
import type { Index } from './indexes.ts';
import type { Mask } from './masks.ts';
import { checkTableName, compareNames } from './names.ts';
import { DEFAULT_OPTIONS, type TableOptions } from './options.ts';
import type { View } from './views.ts';

/** Dropped columns count too, since they keep their ids. */
export const MAX_COLUMNS = 32_768;

export type ColumnKind = 'partition_key' | 'clustering' | 'static' | 'regular';

export interface Column {
  readonly name: string;
  readonly type: DataType;
  readonly kind: ColumnKind;
  /**
   * For a key column, its position in the partition or clustering key. For any other, the number under which its
   * cells are stored: counted from 0, never given to another name, and kept when the column is dropped and added again.
   */
  readonly id: number;
  readonly descending: boolean;
  /** Cells written at or before this timestamp went with a `DROP` of the column; `-Infinity` if there was none. */
  readonly droppedAt: Int64;
  readonly mask?: Mask;
}

export interface Table {
  /** A UUID in its usual text form. */
  readonly id: string;
  readonly keyspace: string;
  readonly name: string;
  readonly partitionKey: readonly Column[];
  readonly clustering: readonly Column[];
  /** In the order of `SELECT *`. */
  readonly columns: readonly Column[];
  readonly columnsByName: ReadonlyMap<string, Column>;
  /** Those that were dropped and not added again. */
  readonly droppedColumns: readonly Column[];
  readonly options: TableOptions;
  /** In the order of their creation. */
  readonly indexes: readonly Index[];
  /** Set if it is a materialized view. Each of its columns is then the base table's column of the same name. */
  readonly view: View | undefined;
}

export interface ColumnDefinition extends Pick<Column, 'name' | 'type' | 'kind' | 'mask'> {
  readonly descending?: boolean;
}

export interface TableDefinition extends Pick<Table, 'id' | 'keyspace' | 'name'> {
  /** Key columns in the order of their key. */
  readonly columns: readonly ColumnDefinition[];
  readonly options?: Partial<TableOptions>;
  readonly view?: View;
}

/** A new table. Its columns must have different names, and one at least must be in the partition key. */
export function buildTable({ columns, options, view, ...identity }: TableDefinition): Table {
  checkTableName(identity.keyspace, identity.name);
  const counts = { partition_key: 0, clustering: 0, cells: 0 };
  const numbered = columns.map(({ name, type, kind, descending = false, mask }) => {
    const id = counts[kind === 'static' || kind === 'regular' ? 'cells' : kind]++;
    return { name, type, kind, id, descending, droppedAt: -Infinity, mask };
  });
  return withColumns({ ...identity, options: { ...DEFAULT_OPTIONS, ...options }, indexes: [], view }, numbered, []);
}

const KIND_ORDER = { partition_key: 0, clustering: 1, static: 2, regular: 3 };

/** `table` with other columns, which may come in any order. */
export function withColumns(
  {
    id,
    keyspace,
    name,
    options,
    indexes,
    view,
  }: Pick<Table, 'id' | 'keyspace' | 'name' | 'options' | 'indexes' | 'view'>,
  unordered: readonly Column[],
  droppedColumns: readonly Column[],
): Table {
  if (unordered.length + droppedColumns.length > MAX_COLUMNS) {
    throw new InvalidRequestError(
      `Table ${keyspace}.${name} cannot have more than ${MAX_COLUMNS} columns, dropped ones included`,
    );
  }
  const columns = unordered.toSorted(
    (a, b) => KIND_ORDER[a.kind] - KIND_ORDER[b.kind] || (isKeyColumn(a) ? a.id - b.id : compareNames(a, b)),
  );
  return {
    id,
    keyspace,
    name,
    partitionKey: columns.filter((column) => column.kind === 'partition_key'),
    clustering: columns.filter((column) => column.kind === 'clustering'),
    columns,
    columnsByName: new Map(columns.map((column) => [column.name, column])),
    droppedColumns,
    options,
    indexes,
    view,
  };
}

export function isKeyColumn(column: Pick<Column, 'kind'>): boolean {
  return column.kind === 'partition_key' || column.kind === 'clustering';
}

/** Every column that was ever dropped, whether or not it was added again. */
export function everDropped(table: Table): Column[] {
  return [...table.droppedColumns, ...table.columns.filter((column) => column.droppedAt > -Infinity)];
}

export function isCounterTable({ columns, droppedColumns }: Table): boolean {
  return [...columns, ...droppedColumns].some(({ type }) => type.cql === 'counter');
}
