/** A merged row with its collections' live elements, and the view of it that a read is given. */
import type { Int64 } from '../base/int64.ts';
import { Slice } from '../base/slice.ts';
import { Writer } from '../base/writer.ts';
import type { Column, Table } from '../schema/table.ts';
import type { Element } from '../types/data-type.ts';
import { Cell, FIRST_COLUMN, readSized, writeSize } from './cell.ts';
import type { Entry } from './entry.ts';
import { PARTITION_HEADER_BYTES, partitionLength } from './keys.ts';
import { MergedEntry } from './merged-entry.ts';
import type { LiveRow, Written } from './read.ts';

/** The flags before an encoded row. */
export const STARTS_PARTITION = 1;
export const STATIC_ONLY = 2;
export const WITH_STATICS = 4;

export const NULL_LENGTH = -1;
const NO_ELEMENTS: never[] = [];

/** The path is the slice itself. Buffers cost more than all the rest, so they are made only for those who ask. */
class RowElement extends Slice implements Element, Written {
  private readonly valueView: DataView;
  private readonly valueStart: number;
  private readonly valueEnd: number;
  readonly timestamp: Int64;
  readonly expiresAt: number;

  constructor(path: Slice, cell: Cell) {
    super(path.view, path.start, path.end);
    this.valueView = cell.view;
    this.valueStart = cell.start;
    this.valueEnd = cell.end;
    this.timestamp = cell.timestamp;
    this.expiresAt = cell.expiresAt;
  }

  get path(): Buffer {
    return this.toBuffer();
  }

  get value(): Buffer {
    return new Slice(this.valueView, this.valueStart, this.valueEnd).toBuffer();
  }

  writePath(out: Writer): void {
    out.part(this.view, this.start, this.end);
  }

  writeValue(out: Writer): void {
    out.part(this.valueView, this.valueStart, this.valueEnd);
  }
}

export class Row extends MergedEntry {
  /** By slot. Not a `Map`, which keeps all that it ever held alive until the next full garbage collection. */
  elements: (RowElement[] | undefined)[] = NO_ELEMENTS;
  private readonly path = new Slice();
  private readonly element = new Cell();

  override reset(): void {
    super.reset();
    if (this.hasElements) this.elements = NO_ELEMENTS;
  }

  get hasElements(): boolean {
    return this.elements !== NO_ELEMENTS;
  }

  /** Adds a live element, which follows those before it in path order. */
  addElement(element: MergedEntry): void {
    const { names } = element;
    const { path } = this;
    const cell = element.cells[0];
    let pathStart = names.start;
    for (let at = pathStart; at < names.end; at = readSized(names.view, at, path)) pathStart = at;
    this.push(cell, path);
    // A row that only has elements has no entry of its own to take these from.
    this.key.moveTo(element.key.view, element.key.start, element.key.start + element.rowKeyLength);
    this.names.moveTo(names.view, names.start, pathStart);
    this.rowKeyLength = element.rowKeyLength;
  }

  /** The live cells as an entry, then the number of elements (4), then each as a cell and a sized path. */
  encodeLive(out: Writer, nowSeconds: number): void {
    for (let place = this.count - 1; place >= 0; place--) {
      if (this.cells[place].liveUntil <= nowSeconds) this.remove(place);
      else this.cells[place].stamp = 0;
    }
    this.sort();
    this.encode(out);
    out.i32(this.elements.reduce((count, list) => count + (list?.length ?? 0), 0));
    for (const [slot, list = NO_ELEMENTS] of this.elements.entries()) {
      for (const { path, value, timestamp, expiresAt } of list) {
        Object.assign(this.element, { slot, timestamp, expiresAt }).encodeHeader(out, true);
        for (const bytes of [value, path]) {
          writeSize(out, bytes.length);
          out.raw(bytes);
        }
      }
    }
  }

  /** Reads what `encodeLive` wrote, and returns where it ends. */
  decodeLive(view: DataView, start: number, entry: Entry): number {
    const { element, path } = this;
    this.reset();
    this.absorb(entry.load(view, start), 0, false);
    let at = entry.entryEnd + 4;
    for (let count = view.getInt32(at - 4); count > 0; count--) {
      at = readSized(view, element.decode(view, at, element), path);
      this.push(element, path);
    }
    return at;
  }

  private push(cell: Cell, path: Slice): void {
    if (!this.hasElements) this.elements = [];
    (this.elements[cell.slot] ??= []).push(new RowElement(path, cell));
  }
}

export class RowView implements LiveRow {
  staticOnly = false;
  startsPartition = false;
  statics: Row | undefined = undefined;
  nowSeconds = 0;
  private readonly found = new Slice();
  private readonly assembled = new Writer();

  constructor(
    private readonly table: Table,
    private readonly row: Row,
  ) {}

  get key(): Slice {
    return this.row.key;
  }

  write(column: Column, out: Writer): void {
    const value = this.find(column);
    if (value === undefined) out.i32(NULL_LENGTH);
    else out.part(value.view, value.start, value.end);
  }

  value(column: Column): Buffer | null {
    return this.find(column)?.toBuffer() ?? null;
  }

  cell(column: Column): Cell | undefined {
    const cell = this.holderOf(column)?.get(FIRST_COLUMN + column.id);
    return cell !== undefined && cell.liveUntil > this.nowSeconds ? cell : undefined;
  }

  elements(column: Column): readonly RowElement[] {
    return this.holderOf(column)?.elements[FIRST_COLUMN + column.id] ?? NO_ELEMENTS;
  }

  encode(out: Writer): void {
    const statics = this.startsPartition && !this.staticOnly ? this.statics : undefined;
    out.u8(
      (this.startsPartition ? STARTS_PARTITION : 0) |
        (this.staticOnly ? STATIC_ONLY : 0) |
        (statics ? WITH_STATICS : 0),
    );
    statics?.encodeLive(out, this.nowSeconds);
    this.row.encodeLive(out, this.nowSeconds);
  }

  private holderOf(column: Column): Row | undefined {
    return column.kind === 'static' ? this.statics : this.row;
  }

  private find(column: Column): Slice | undefined {
    if (column.kind === 'partition_key') return this.partitionValue(column.id);
    if (column.kind === 'clustering') return this.staticOnly ? undefined : this.clusteringValue(column.id);
    const { multiCell } = column.type;
    if (multiCell === undefined) return this.cell(column);
    const elements = this.elements(column);
    if (elements.length === 0) return undefined;
    multiCell.assemble(elements, this.assembled);
    return this.assembled.cut();
  }

  private partitionValue(position: number): Slice {
    const { key } = this.row;
    let at = key.start + PARTITION_HEADER_BYTES;
    if (this.table.partitionKey.length === 1) return this.found.moveTo(key.view, at, key.start + partitionLength(key));
    for (let i = 0; i < position; i++) at += key.view.getUint16(at) + 3;
    return this.found.moveTo(key.view, at + 2, at + 2 + key.view.getUint16(at));
  }

  private clusteringValue(position: number): Slice {
    const { names } = this.row;
    for (let i = 0, at = names.start; i <= position; i++) at = readSized(names.view, at, this.found);
    return this.found;
  }
}
