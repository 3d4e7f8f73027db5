/**
 * Builds a mutation: the changes of one statement or batch, which are logged and applied together. It is encoded as it
 * is built, in the form that nodes send and storage keeps.
 */
import { InvalidRequestError } from '../base/errors.ts';
import { type Int64, predecessor } from '../base/int64.ts';
import { appended } from '../base/lists.ts';
import type { Slice } from '../base/slice.ts';
import { Writer } from '../base/writer.ts';
import type { Column, Table } from '../schema/table.ts';
import { Cell, FIRST_COLUMN, FOREVER, NO_TIMESTAMP, ROW_DELETION, ROW_MARKER, sizeBytes, writeSize } from './cell.ts';
import { beginEntry, endEntry, endKey } from './entry.ts';
import { POINT_CHANGE, RANGE_CHANGE } from './changes.ts';
import { writeFragment } from './fragment.ts';
import { checkKeyLength, isEmpty, type Span, STATIC_ROW, writeClustering } from './keys.ts';
import { checkIndexable } from './terms.ts';

export interface Mutation {
  /** The tables that the changes' numbers stand for, until the coordinator gives them the cluster's numbers. */
  readonly tables: readonly Table[];
  readonly changes: Slice;
  readonly stamp: number;
}

/** Is told of each column or element that is deleted. */
export interface Witness {
  noteDeletion(column: Column, how: 'whole' | 'overwrite' | 'element'): void;
}

const NO_VALUE = Buffer.alloc(0);
const NO_NAMES: readonly Buffer[] = [];
const CLOSED = -1;
const MAX_MUTATION_BYTES = 64 * 2 ** 20;

/** Long-lived and reused: everything from `begin` to `finish` happens in one synchronous stretch. */
export class MutationBuilder {
  private readonly out = new Writer();
  /** Those of the row at hand. They follow its entry, so that all its cells share that one. */
  private readonly elements = new Writer();
  private readonly header = new Cell();
  private tables: Table[] = [];
  private nowSeconds = 0;
  private timestamp: Int64 = 0;
  private tableNumber = 0;
  private partition: Slice | undefined;
  private clustering: readonly Buffer[] | 'static' = 'static';
  /** Where the entry that takes the row's cells begins. */
  private open = CLOSED;
  /** Of that entry's last cell. */
  private lastTimestamp: Int64 = NO_TIMESTAMP;
  private witness: Witness | undefined = undefined;

  /** Starts afresh, forgetting a mutation that failed halfway. TTLs count from `nowSeconds`. */
  begin(stamp: number, nowSeconds: number): this {
    this.out.truncate();
    this.elements.truncate();
    this.tables = [];
    this.open = CLOSED;
    this.header.stamp = stamp;
    this.nowSeconds = nowSeconds;
    return this;
  }

  /** Sets the table, timestamp and TTL (0 for none) of the changes that follow. */
  using(table: Table, timestamp: Int64, ttl: number, witness?: Witness): void {
    this.close();
    this.witness = witness;
    if (this.tables.length === 0 || this.tables[this.tableNumber] !== table) {
      if (!this.tables.includes(table)) this.tables = appended(this.tables, table);
      this.tableNumber = this.tables.indexOf(table);
    }
    this.timestamp = timestamp;
    this.header.ttl = ttl;
  }

  /** Chooses the row that the following calls change. */
  row(partition: Slice, clustering: readonly Buffer[] | 'static'): void {
    this.close();
    if (clustering !== 'static') checkKeyLength(clustering.reduce((sum, value) => sum + value.length, 0));
    this.partition = partition;
    this.clustering = clustering;
  }

  /** Keeps the row alive without any cell, as `INSERT` does. */
  marker(): void {
    this.rowCell(ROW_MARKER, NO_VALUE, this.timestamp);
  }

  deleteRow(): void {
    this.rowCell(ROW_DELETION, null, this.timestamp);
  }

  /** Sets a single-cell column. Null deletes a column of any kind. */
  cell(column: Column, value: Buffer | null): void {
    if (value !== null) checkIndexable(this.tables[this.tableNumber], column, value);
    else this.witness?.noteDeletion(column, 'whole');
    this.rowCell(FIRST_COLUMN + column.id, value, this.timestamp);
  }

  /** Deletes a multi-cell column just before this write, to make room for the elements that overwrite it. */
  clear(column: Column): void {
    this.witness?.noteDeletion(column, 'overwrite');
    this.rowCell(FIRST_COLUMN + column.id, null, predecessor(this.timestamp));
  }

  /** Sets one element of a multi-cell column, or deletes it with null. */
  element(column: Column, path: Buffer, value: Buffer | null): void {
    const out = this.elements;
    if (value !== null) checkIndexable(this.tables[this.tableNumber], column, value, path);
    else this.witness?.noteDeletion(column, 'element');
    const entry = this.beginRowKey(out);
    const rowKeyEnd = out.length;
    out.u16(column.id);
    column.type.multiCell?.pathType.writeOrdered(path, out);
    endKey(out, entry, out.length - rowKeyEnd);
    this.writeNames(out, path);
    this.writeCell(out, FIRST_COLUMN + column.id, value, this.timestamp, true);
    endEntry(out, entry);
    this.checkSize();
  }

  /** Deletes a range of rows, or a whole partition. */
  deleteSpan(span: Span): void {
    if (isEmpty(span)) return;
    this.close();
    this.beginChange(this.out, RANGE_CHANGE);
    writeFragment(this.out, span, { timestamp: this.timestamp, stamp: this.header.stamp });
  }

  finish(): Mutation {
    this.close();
    return { tables: this.tables, changes: this.out.cut(), stamp: this.header.stamp };
  }

  private rowCell(slot: number, value: Buffer | null, timestamp: Int64): void {
    const { out } = this;
    if (this.open === CLOSED) {
      this.open = this.beginRowKey(out);
      this.lastTimestamp = NO_TIMESTAMP;
      endKey(out, this.open);
      this.writeNames(out, undefined);
    }
    this.writeCell(out, slot, value, timestamp, timestamp !== this.lastTimestamp);
    this.lastTimestamp = timestamp;
  }

  private beginChange(out: Writer, kind: number): void {
    out.u8(kind);
    out.i32(this.tableNumber);
  }

  /** Returns where the entry begins. */
  private beginRowKey(out: Writer): number {
    this.beginChange(out, POINT_CHANGE);
    const entry = beginEntry(out);
    out.slice(this.partition!);
    if (this.clustering === 'static') out.u8(STATIC_ROW);
    else writeClustering(this.tables[this.tableNumber], this.clustering, out);
    return entry;
  }

  private writeNames(out: Writer, path: Buffer | undefined): void {
    const names = this.clustering === 'static' ? NO_NAMES : this.clustering;
    let size = path === undefined ? 0 : sizeBytes(path.length) + path.length;
    for (const name of names) size += sizeBytes(name.length) + name.length;
    writeSize(out, size);
    for (const name of names) writeValue(out, name);
    if (path !== undefined) writeValue(out, path);
  }

  private writeCell(out: Writer, slot: number, value: Buffer | null, timestamp: Int64, versioned: boolean): void {
    const { header } = this;
    header.slot = slot;
    header.timestamp = timestamp;
    header.deleted = value === null;
    header.expiresAt = value === null || header.ttl === 0 ? 0 : Math.min(this.nowSeconds + header.ttl, FOREVER - 1);
    header.encodeHeader(out, versioned);
    if (value !== null) writeValue(out, value);
  }

  private close(): void {
    const { out, elements } = this;
    if (this.open !== CLOSED) endEntry(out, this.open);
    this.open = CLOSED;
    this.checkSize();
    if (elements.length === 0) return;
    out.slice(elements.peek());
    elements.truncate();
  }

  private checkSize(): void {
    if (this.out.length + this.elements.length > MAX_MUTATION_BYTES) {
      throw new InvalidRequestError(`A statement or batch may write at most ${MAX_MUTATION_BYTES / 2 ** 20} MiB`);
    }
  }
}

function writeValue(out: Writer, value: Buffer): void {
  writeSize(out, value.length);
  out.raw(value);
}
