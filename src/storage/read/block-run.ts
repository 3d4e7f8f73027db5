/** Shows rows that need no merging straight from a block's columns. What it is not asked for is never decoded. */
import { type Slice, viewOf } from '../../base/slice.ts';
import type { Writer } from '../../base/writer.ts';
import { FIRST_COLUMN } from '../../rows/cell.ts';
import { Entry } from '../../rows/entry.ts';
import type { LiveRow, RowRun, Written } from '../../rows/read.ts';
import { NULL_LENGTH, type Row, type RowView } from '../../rows/row.ts';
import type { Column } from '../../schema/table.ts';
import type { Block } from '../block/block.ts';
import type { Column as BlockColumn } from '../block/values.ts';

/** Values up to this long are lent in a buffer that is kept. */
const MAX_LENT_BYTES = 16;

/** It is its own current row. */
export class BlockRun implements RowRun, LiveRow {
  count = 0;
  readonly staticOnly = false;
  private block!: Block;
  private first = 0;
  private step = 1;
  private slot = 0;
  /** Whether the first row is in another partition than the row before it. */
  private opensPartition = false;
  private readonly entry = new Entry();
  private readonly lent: { readonly bytes: Buffer; readonly view: DataView }[] = [];

  /** `view` shows `row`, which holds the row before the run, and is then used for whatever the columns do not give. */
  constructor(
    private readonly view: RowView,
    private readonly row: Row,
  ) {}

  cover(block: Block, first: number, step: number, count: number): void {
    this.block = block;
    this.slot = this.first = first;
    this.step = step;
    this.count = count;
    this.opensPartition = !this.row.key.startsWith(block.partitionOf(first, this.entry));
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
    return block.partitionNumbers.at(slot) !== block.partitionNumbers.at(slot - this.step);
  }

  write(column: Column, out: Writer): void {
    if (!belongsToRow(column)) return this.inPartition().write(column, out);
    const source = this.liveColumn(column);
    if (source === undefined) return out.i32(NULL_LENGTH);
    const index = source.indexOf(this.slot);
    const size = source.values.sizeOf(index);
    const at = out.reserve(4 + size);
    out.view.setInt32(at, size);
    source.values.copy(index, out.view, at + 4);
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
    source!.values.copy(source!.indexOf(this.slot), view, 0);
    return bytes;
  }

  cell(column: Column): Written | undefined {
    return this.merged().cell(column);
  }

  elements(): readonly never[] {
    return [];
  }

  encode(out: Writer): void {
    this.view.startsPartition = this.startsPartition;
    this.merged().encode(out);
  }

  private liveColumn({ kind, id }: Column): BlockColumn | undefined {
    const { block } = this;
    if (kind === 'clustering') return block.names[id];
    const cells = block.cells[FIRST_COLUMN + id];
    return cells !== undefined && block.hasLive(cells, this.slot, this.view.nowSeconds) ? cells : undefined;
  }

  private inPartition(): RowView {
    this.block.partitionOf(this.slot, this.row.key);
    return this.view;
  }

  private merged(): RowView {
    const { block, slot, row } = this;
    row.reset();
    block.absorb(slot, block.loadEntry(slot, this.entry), row, 0);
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
