/** Folds each group of consecutive rows into one row of the result, holding only the group at hand. */
import { InvalidRequestError } from '../../base/errors.ts';
import { countWhileNear } from '../../base/gallop.ts';
import { Slice } from '../../base/slice.ts';
import { Writer } from '../../base/writer.ts';
import { partitionLength, partitionOf, writeClustering } from '../../rows/keys.ts';
import type { LiveRow, RowRun, RowSink, Verdict } from '../../rows/read.ts';
import type { Accumulator } from '../functions/function.ts';
import type { Grouping } from './grouping.ts';
import type { Page } from './page.ts';
import { KeptRow, type Reading } from './reading.ts';
import type { Aggregate, Selection } from './selection.ts';

export class Groups implements RowSink {
  /** What is selected outside an aggregate comes from a group's first row. */
  private readonly first = new KeptRow();
  /** Set while a group is open. */
  private folds: Accumulator[] | undefined = undefined;
  /** What the keys of the group's rows start with. */
  private readonly prefix = new Slice();
  private readonly prefixBytes = new Writer();
  private bucket: Buffer | null = null;
  private readonly lastKey = new Writer();
  /** How many rows of a run the last group had after its first, which the next probably has too. */
  private lastLength = 0;

  /** Without a `grouping`, all rows are one group. */
  constructor(
    private readonly selection: Selection,
    private readonly grouping: Grouping | undefined,
    private readonly reading: Reading,
    private readonly page: Page,
  ) {}

  accept(row: LiveRow): Verdict {
    const { reading } = this;
    const bucket = this.bucketOf(row);
    if (this.folds && !this.isInGroup(row, bucket)) {
      const verdict = this.close(this.folds);
      if (verdict === 'stop') return verdict;
      if (verdict === 'skip-partition' && row.key.startsWith(partitionOf(this.prefix))) return verdict;
      reading.row = row;
    }

    const folds = this.folds ?? this.open(row, bucket);
    const { aggregates } = this.selection;
    for (let i = 0; i < folds.length; i++) folds[i].add(aggregates[i].argument(reading));
    this.reach(row);
    return 'continue';
  }

  /** Finds where each group ends by search, and folds the rows before that a column at a time. */
  acceptRun(run: RowRun): Verdict {
    for (let next = 0; next < run.count;) {
      const verdict = this.accept(run.at(next++));
      if (verdict !== 'continue') return verdict;
      const start = next;
      this.lastLength = countWhileNear(run.count - start, this.lastLength, (ahead) =>
        this.joins(run.at(start + ahead)),
      );
      next += this.lastLength;
      for (const [i, aggregate] of this.selection.aggregates.entries()) {
        this.fold(this.folds![i], aggregate, run, start, next);
      }
      this.reach(run.at(next - 1));
    }
    return 'continue';
  }

  /** Ends the last group, once the read is over. */
  finish(): void {
    const folds = this.folds ?? (this.grouping ? undefined : this.startFolds());
    if (!folds) return;
    this.close(folds);
    this.page.pagingState = undefined;
  }

  private fold(fold: Accumulator, { column, argument }: Aggregate, run: RowRun, start: number, end: number): void {
    const { reading } = this;
    for (let index = start; index < end; index++) {
      if (column === undefined) reading.row = run.at(index);
      fold.add(column === undefined ? argument(reading) : run.lend(index, column));
    }
  }

  /** A search looks at rows that the read may never reach, so one that has no bucket fails only once it is accepted. */
  private joins(row: LiveRow): boolean {
    try {
      return this.isInGroup(row, this.bucketOf(row));
    } catch (error) {
      if (error instanceof InvalidRequestError) return false;
      throw error;
    }
  }

  private bucketOf(row: LiveRow): Buffer | null {
    this.reading.row = row;
    return this.grouping?.bucket && !row.staticOnly ? this.grouping.bucket(this.reading) : null;
  }

  private isInGroup(row: LiveRow, bucket: Buffer | null): boolean {
    if (!this.grouping) return true;
    const inBucket = bucket && this.bucket ? bucket.equals(this.bucket) : bucket === this.bucket;
    return inBucket && row.key.startsWith(this.prefix);
  }

  private reach(row: LiveRow): void {
    if (!this.grouping) return;
    this.lastKey.truncate();
    this.lastKey.slice(row.key);
  }

  private open(row: LiveRow, bucket: Buffer | null): Accumulator[] {
    const { prefixBytes, selection } = this;
    const columns = row.staticOnly ? [] : (this.grouping?.clustering ?? []);
    prefixBytes.truncate();
    prefixBytes.slice(row.key.prefix(partitionLength(row.key)));
    writeClustering(
      selection.table,
      columns.map((column) => row.value(column)!),
      prefixBytes,
    );
    prefixBytes.peek(this.prefix);
    this.bucket = bucket;
    this.first.keep(row, selection.columns, selection.timedColumns);
    return (this.folds = this.startFolds());
  }

  private startFolds(): Accumulator[] {
    return this.selection.aggregates.map((aggregate) => aggregate.function.start());
  }

  private close(folds: readonly Accumulator[]): Verdict {
    this.folds = undefined;
    this.reading.aggregates = folds.map((fold) => fold.result());
    return this.page.add(this.first, { key: this.lastKey.peek() });
  }
}
