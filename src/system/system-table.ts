/**
 * A table whose rows are computed. They come in groups that share a key prefix, such as the columns of one table, and
 * a read fills in only the groups that it touches. Those are kept until the contents' version changes.
 */
import { andThen, type Eventually } from '../base/eventually.ts';
import type { Slice } from '../base/slice.ts';
import { type Clock, nextTurn } from '../env/clock.ts';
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
  /** The partition key's columns, then the clustering columns. */
  readonly key: ColumnTypes;
  /** One, if left out. */
  readonly partitionColumns?: number;
  readonly columns: ColumnTypes;
  readonly options: Partial<TableOptions>;
  /** Left out for a table that is always empty. */
  readonly contents?: Contents;
}

/** The groups that have been computed under one version. */
interface Filled {
  readonly version: unknown;
  readonly rows: ScratchTable;
  readonly sources: Set<object>;
}

/** Other requests get a turn after this many cells have been computed. */
const SLICE_CELLS = 500;

export class SystemTable {
  readonly table: Table;
  private readonly contents: Contents | undefined;
  private readonly keys: Keys;
  private readonly spans = new WeakMap<object, Span>();
  private filled: Filled | undefined;

  constructor(
    keyspace: string,
    { name, key, partitionColumns = 1, columns, options, contents }: SystemTableSpec,
    private readonly clock: Clock,
  ) {
    this.table = buildTable({
      id: systemTableId(keyspace, name),
      keyspace,
      name,
      columns: Object.entries({ ...key, ...columns }).map(([column, type], position) => ({
        name: column,
        type,
        kind: position < partitionColumns ? 'partition_key' : column in key ? 'clustering' : 'regular',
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
    const { filled } = this;
    const wanted = [...contents.sources()].filter(
      (source) =>
        !filled.sources.has(source) && command.spans.some((span) => overlaps(span, this.spanOf(source, contents))),
    );
    return andThen(this.fill(filled, wanted, contents), () => filled.rows.read(command, sink));
  }

  private fill(filled: Filled, wanted: object[], contents: Contents): Eventually<void> {
    const mutation = new MutationBuilder().begin(0, 0);
    mutation.using(this.table, 0, 0);
    const done: object[] = [];
    for (let cells = 0; cells < SLICE_CELLS && wanted.length > 0;) {
      const source = wanted.pop()!;
      if (filled.sources.has(source)) continue;
      const prefix = this.prefixOf(source, contents);
      const rows = contents.rows(source);
      for (const row of rows) this.writeRow(prefix, row, mutation);
      cells += (rows.length + 1) * this.table.columns.length;
      done.push(source);
    }
    filled.rows.apply(mutation.finish());
    for (const source of done) filled.sources.add(source);
    if (wanted.length > 0) return nextTurn(this.clock).then(() => this.fill(filled, wanted, contents));
  }

  private prefixOf(source: object, contents: Contents): Buffer[] {
    return contents.prefix(source).map((value, i) => encodeValue(this.table.columns[i].type, value));
  }

  private spanOf(source: object, contents: Contents): Span {
    let span = this.spans.get(source);
    if (!span) {
      span = this.keys.rows(...this.split(this.prefixOf(source, contents)));
      this.spans.set(source, span);
    }
    return span;
  }

  private split(values: readonly Buffer[]): [partition: Slice, clustering: Buffer[]] {
    const { length } = this.table.partitionKey;
    return [this.keys.partition(values.slice(0, length)), values.slice(length)];
  }

  private writeRow(prefix: readonly Buffer[], row: Row, mutation: MutationBuilder): void {
    const [partition, leading] = this.split(prefix);
    const rest = this.table.clustering.slice(leading.length).map(({ name, type }) => encodeValue(type, row[name]));
    mutation.row(partition, [...leading, ...rest]);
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
