/** Shows rows that need no merging straight from a block's columns. What it is not asked for is never decoded. */
import { countWhile } from '../../base/gallop.ts';
import { type Slice, viewOf } from '../../base/slice.ts';
import type { Writer } from '../../base/writer.ts';
import { FIRST_COLUMN } from '../../rows/cell.ts';
import { Entry } from '../../rows/entry.ts';
import type { LiveRow, RowRun, Written } from '../../rows/read.ts';
import { NULL_LENGTH, type Row, type RowView } from '../../rows/row.ts';
import type { Column } from '../../schema/table.ts';
import type { Block } from '../block/block.ts';
import { type Column as BlockColumn, ONE } from '../block/values.ts';

/** Values up to this long are lent in a buffer that is kept. */
const MAX_LENT_BYTES = 16;
/** Fewer rows, or wider ones, are as quickly written one by one. */
const MIN_ALIKE = 8;
const MAX_ALIKE_ROW_BYTES = 1024;

/** It is its own current row. */
export class BlockRun implements RowRun, LiveRow {
  count = 0;
  readonly staticOnly = false;
  private block!: Block;
  private first = 0;
  private step = 1;
  private slot = 0;
  /** The slot whose cells `row` holds, if any. */
  private mergedSlot = -1;
  /** Whether the first row is in another partition than the row before it. */
  private opensPartition = false;
  private readonly entry = new Entry();
  private readonly lent: { readonly bytes: Buffer; readonly view: DataView }[] = [];

  /** `view` shows `row`, and is used for whatever the columns do not give. */
  constructor(
    private readonly view: RowView,
    private readonly row: Row,
  ) {}

  /** `previous` is the partition of the read's last row, or empty. */
  follow(previous: Slice): void {
    this.opensPartition = !previous.startsWith(this.block.partitionOf(this.first, this.entry));
  }

  cover(block: Block, first: number, step: number, count: number): void {
    this.block = block;
    this.slot = this.first = first;
    this.step = step;
    this.count = count;
    this.mergedSlot = -1;
  }

  /** Leaves in `row.key` the partition of the last row that was taken, and returns how many were. */
  end(tookAll: boolean): number {
    if (tookAll) this.at(this.count - 1);
    this.inPartition();
    return (this.slot - this.first) * this.step + 1;
  }

  at(index: number): this {
    this.slot = this.first + index * this.step;
    return this;
  }

  get key(): Slice {
    return this.block.loadEntry(this.slot, this.entry);
  }

  get startsPartition(): boolean {
    const { slot, block } = this;
    if (slot === this.first) return this.opensPartition;
    return block.partitionNumber(slot) !== block.partitionNumber(slot - this.step);
  }

  write(column: Column, out: Writer): void {
    if (!belongsToRow(column)) return this.inPartition().write(column, out);
    const source = this.liveColumn(column);
    if (source === undefined) return out.i32(NULL_LENGTH);
    const index = source.indexOf(this.slot);
    const size = source.values.sizeOf(index);
    const at = out.reserve(4 + size);
    out.view.setInt32(at, size);
    source.values.copy(index, out.view, at + 4, ONE);
  }

  /** Writes the first row, repeats it, and then fills in each column that varies. */
  writeAlike(most: number, columns: readonly Column[], out: Writer): number {
    const { block, step } = this;
    const { slot } = this.at(0);
    const partition = block.partitionNumber(slot);
    if (most < MIN_ALIKE || block.partitionNumber(slot + step * (MIN_ALIKE - 1)) !== partition) return 0;
    if (block.mayHaveExpired(this.view.nowSeconds) || !columns.every((column) => this.isEven(column))) return 0;
    const offset = out.length;
    for (const column of columns) this.write(column, out);
    const stride = out.length - offset;
    if (stride > MAX_ALIKE_ROW_BYTES) return 1;
    const count = countWhile(most, (ahead) => block.partitionNumber(slot + step * ahead) === partition);
    out.reserve((count - 1) * stride);
    const { bytes, view } = out;
    const start = out.placeOf(offset);
    for (let done = 1; done < count; done *= 2) {
      bytes.copyWithin(start + done * stride, start, start + Math.min(done, count - done) * stride);
    }
    const spread = { count, step, stride };
    let at = start;
    for (const column of columns) {
      if (belongsToRow(column)) this.columnOf(column)?.values.copy(slot, view, at + 4, spread);
      at += 4 + Math.max(view.getInt32(at), 0);
    }
    return count;
  }

  value(column: Column): Buffer | null {
    if (!belongsToRow(column)) return this.inPartition().value(column);
    const source = this.liveColumn(column);
    return source === undefined ? null : this.block.valueIn(source, this.slot).toBuffer();
  }

  lend(index: number, column: Column): Buffer | null {
    this.at(index);
    const source = belongsToRow(column) ? this.liveColumn(column) : undefined;
    const size = source?.values.sizeOf(source.indexOf(this.slot)) ?? Infinity;
    if (size > MAX_LENT_BYTES) return this.value(column);
    const { bytes, view } = (this.lent[size] ??= bufferOf(size));
    source!.values.copy(source!.indexOf(this.slot), view, 0, ONE);
    return bytes;
  }

  cell(column: Column): Written | undefined {
    return (this.mergedSlot === this.slot ? this.view : this.merged()).cell(column);
  }

  elements(): readonly never[] {
    return [];
  }

  encode(out: Writer): void {
    this.view.startsPartition = this.startsPartition;
    this.merged().encode(out);
  }

  private columnOf({ kind, id }: Column): BlockColumn | undefined {
    return kind === 'clustering' ? this.block.names[id] : this.block.cells[FIRST_COLUMN + id];
  }

  /** Whether the column takes the same room in every row of a partition. */
  private isEven(column: Column): boolean {
    const source = belongsToRow(column) ? this.columnOf(column) : undefined;
    return source === undefined || (source.isFull && source.values.width !== undefined);
  }

  private liveColumn(column: Column): BlockColumn | undefined {
    const source = this.columnOf(column);
    if (source === undefined || column.kind === 'clustering') return source;
    return this.block.hasLive(source, this.slot, this.view.nowSeconds) ? source : undefined;
  }

  private inPartition(): RowView {
    this.block.partitionOf(this.slot, this.row.key);
    return this.view;
  }

  private merged(): RowView {
    const { block, slot, row } = this;
    this.mergedSlot = slot;
    row.reset();
    block.absorb(slot, block.loadEntry(slot, this.entry), row, 0, false);
    return this.view;
  }
}

function belongsToRow({ kind }: Column): boolean {
  return kind === 'regular' || kind === 'clustering';
}

function bufferOf(size: number): { bytes: Buffer; view: DataView } {
  const bytes = Buffer.alloc(size);
  return { bytes, view: viewOf(bytes) };
}
