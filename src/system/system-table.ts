/**
 * A table whose rows are computed. They come in groups that share a key prefix, such as the columns of one table, and
 * a read fills in only the groups that it touches. Those are kept until the contents' version changes.
 */
import type { Eventually } from '../base/eventually.ts';
import type { Clock } from '../env/clock.ts';
import { Keys, overlaps, type Span } from '../rows/keys.ts';
import { MutationBuilder } from '../rows/mutation.ts';
import type { ReadCommand, ReadStats, RowSink } from '../rows/read.ts';
import { systemTableId } from '../schema/ids.ts';
import type { TableOptions } from '../schema/options.ts';
import { buildTable, type Column, isKeyColumn, type Table } from '../schema/table.ts';
import { ScratchTable } from '../storage/scratch-table.ts';
import type { DataType } from '../types/data-type.ts';
import { EMPTY_VALUE, encodeValue } from '../types/native.ts';
import { entriesOf, splitItems } from '../types/packing.ts';

/** By column name, each value as its type's `encode` takes it. A column that is left out is null. */
export type Row = Readonly<Record<string, unknown>>;

/** Each source is an immutable object that yields one group of rows. */
export interface Contents<Source extends object = object> {
  /** Whatever changes, by `===`, when the rows do. */
  version(): unknown;
  sources(): Iterable<Source>;
  /** The partition key and leading clustering values that the group's rows share. */
  prefix(source: Source): readonly unknown[];
  /** The remaining columns of each row. */
  rows(source: Source): readonly Row[];
}

export type ColumnTypes = Readonly<Record<string, DataType>>;

export interface SystemTableSpec {
  readonly name: string;
  /** The partition key's one column, then the clustering columns. */
  readonly key: ColumnTypes;
  readonly columns: ColumnTypes;
  readonly options: Partial<TableOptions>;
  /** Left out for a table that is always empty. */
  readonly contents?: Contents;
}

export class SystemTable {
  readonly table: Table;
  private readonly contents: Contents | undefined;
  private readonly keys: Keys;
  private readonly spans = new WeakMap<object, Span>();
  private filled: { readonly version: unknown; readonly rows: ScratchTable; readonly sources: Set<object> } | undefined;

  constructor(
    keyspace: string,
    { name, key, columns, options, contents }: SystemTableSpec,
    private readonly clock: Clock,
  ) {
    this.table = buildTable({
      id: systemTableId(keyspace, name),
      keyspace,
      name,
      columns: Object.entries({ ...key, ...columns }).map(([column, type], position) => ({
        name: column,
        type,
        kind: position === 0 ? 'partition_key' : column in key ? 'clustering' : 'regular',
      })),
      options,
    });
    this.contents = contents;
    this.keys = new Keys(this.table);
  }

  read(command: ReadCommand, sink: RowSink): Eventually<ReadStats> {
    const { contents } = this;
    if (!contents) return { liveRows: 0, deadEntries: 0, sstables: 0 };
    const version = contents.version();
    if (!this.filled || this.filled.version !== version) {
      this.filled = { version, rows: new ScratchTable(this.table, this.clock), sources: new Set() };
    }
    const { rows, sources } = this.filled;
    const mutation = new MutationBuilder().begin(0, command.nowSeconds);
    mutation.using(this.table, 0, 0);
    const wanted = [...contents.sources()].filter(
      (source) => !sources.has(source) && command.spans.some((span) => overlaps(span, this.spanOf(source, contents))),
    );
    for (const source of wanted) {
      const prefix = this.prefixOf(source, contents);
      for (const row of contents.rows(source)) this.writeRow(prefix, row, mutation);
    }
    rows.apply(mutation.finish());
    for (const source of wanted) sources.add(source);
    return rows.read(command, sink);
  }

  private prefixOf(source: object, contents: Contents): Buffer[] {
    return contents.prefix(source).map((value, i) => encodeValue(this.table.columns[i].type, value));
  }

  private spanOf(source: object, contents: Contents): Span {
    let span = this.spans.get(source);
    if (!span) {
      const [partition, ...clustering] = this.prefixOf(source, contents);
      span = this.keys.rows(this.keys.partition([partition]), clustering);
      this.spans.set(source, span);
    }
    return span;
  }

  private writeRow([partition, ...leading]: readonly Buffer[], row: Row, mutation: MutationBuilder): void {
    const rest = this.table.clustering.slice(leading.length).map(({ name, type }) => encodeValue(type, row[name]));
    mutation.row(this.keys.partition([partition]), [...leading, ...rest]);
    mutation.marker();
    for (const column of this.table.columns) {
      const value = row[column.name];
      if (value !== undefined && !isKeyColumn(column)) writeCells(column, encodeValue(column.type, value), mutation);
    }
  }
}

function writeCells(column: Column, value: Buffer, mutation: MutationBuilder): void {
  const { type } = column;
  if (type.kind === 'set' && !type.frozen) {
    for (const member of splitItems('set', value)) mutation.element(column, member, EMPTY_VALUE);
  } else if (type.kind === 'map' && !type.frozen) {
    for (const entry of entriesOf(splitItems('map', value))) mutation.element(column, entry.path, entry.value);
  } else {
    mutation.cell(column, value);
  }
}
