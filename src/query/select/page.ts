/** Writes the rows of one page of a result, and decides where the page, a partition or the whole result ends. */
import type { Slice } from '../../base/slice.ts';
import { partitionOf } from '../../rows/keys.ts';
import { giveEach, type LiveRow, type RowRun, type RowSink, type Verdict } from '../../rows/read.ts';
import type { Column } from '../../schema/table.ts';
import { writePart } from '../../types/packing.ts';
import { encodePagingState, type PagingState } from './paging-state.ts';
import type { Reading, Row } from './reading.ts';
import { PAGE_BYTES } from './result-size.ts';
import type { Output } from './selection.ts';
import type { ResultWriter } from './writer-pool.ts';

/** In rows. `Infinity` is no limit. */
export interface Limits {
  readonly result: number;
  readonly partition: number;
  readonly page: number;
}

export class Page implements RowSink {
  rowCount = 0;
  /** Set when the page has filled up, so only ever after a row. */
  pagingState: Buffer | undefined = undefined;
  private readonly earlierRows: number;
  private readonly fullBytes: number;
  /** Followed only under a limit per partition. */
  private partition: Slice | undefined;
  private rowsInPartition: number;

  constructor(
    private readonly outputs: readonly Output[],
    /** Set where each output is a table's column as it is. */
    private readonly columns: readonly Column[] | undefined,
    private readonly reading: Reading,
    private readonly limits: Limits,
    resumed: PagingState | undefined,
    private readonly out: ResultWriter,
  ) {
    this.earlierRows = resumed ? resumed.rows : 0;
    this.fullBytes = limits.page === Infinity ? Infinity : PAGE_BYTES;
    this.partition = resumed && partitionOf(resumed.key);
    this.rowsInPartition = resumed ? resumed.rowsInPartition : 0;
  }

  accept(row: LiveRow): Verdict {
    return this.add(row, row);
  }

  acceptRun(run: RowRun): Verdict {
    const { columns, limits } = this;
    if (columns === undefined || limits.partition !== Infinity) return giveEach(run, 0, this);
    // The last row that fits is left to `accept`, which ends the page.
    const room = Math.min(limits.result - this.earlierRows, limits.page) - this.rowCount;
    const written = run.writeAlike(Math.min(run.count, room) - 1, columns, this.out);
    this.rowCount += written;
    return giveEach(run, written, this);
  }

  /** Adds a row of the result, for which the table has been read up to a key. A key costs something to get. */
  add(row: Row, read: { readonly key: Slice }): Verdict {
    const { outputs, reading, limits, out } = this;
    reading.row = row;
    for (let i = 0; i < outputs.length; i++) {
      const output = outputs[i];
      if (output.column) row.write(output.column, out);
      else if ('write' in output) output.write(reading, out);
      else writePart(output.evaluate(reading), out);
      out.checkSize();
    }

    const rows = this.earlierRows + ++this.rowCount;
    const endsPartition = limits.partition !== Infinity && this.countInPartition(read.key) >= limits.partition;
    if (rows >= limits.result) return 'stop';
    if (this.rowCount < limits.page && out.length <= this.fullBytes)
      return endsPartition ? 'skip-partition' : 'continue';
    const { rowsInPartition } = this;
    const { key } = read;
    this.pagingState = encodePagingState({ rows, rowsInPartition, key: endsPartition ? partitionOf(key) : key });
    return 'stop';
  }

  private countInPartition(key: Slice): number {
    if (!this.partition || !key.startsWith(this.partition)) {
      this.partition = partitionOf(key).copy();
      this.rowsInPartition = 0;
    }
    return ++this.rowsInPartition;
  }
}
