/** Folds each group of consecutive rows into one row of the result, holding only the group at hand. */
import { Slice } from '../../base/slice.ts';
import { Writer } from '../../base/writer.ts';
import { partitionLength, partitionOf, writeClustering } from '../../rows/keys.ts';
import type { LiveRow, RowSink, Verdict } from '../../rows/read.ts';
import type { Accumulator } from '../functions/function.ts';
import type { Grouping } from './grouping.ts';
import type { Page } from './page.ts';
import { KeptRow, type Reading } from './reading.ts';
import type { Selection } from './selection.ts';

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

  /** Without a `grouping`, all rows are one group. */
  constructor(
    private readonly selection: Selection,
    private readonly grouping: Grouping | undefined,
    private readonly reading: Reading,
    private readonly page: Page,
  ) {}

  accept(row: LiveRow): Verdict {
    const { grouping, reading, lastKey } = this;
    reading.row = row;
    const bucket = grouping?.bucket && !row.staticOnly ? grouping.bucket(reading) : null;
    if (this.folds && grouping && !(row.key.startsWith(this.prefix) && this.isInBucket(bucket))) {
      const verdict = this.close(this.folds);
      if (verdict === 'stop') return verdict;
      if (verdict === 'skip-partition' && row.key.startsWith(partitionOf(this.prefix))) return verdict;
      reading.row = row;
    }

    const folds = this.folds ?? this.open(row, bucket);
    const { aggregates } = this.selection;
    for (let i = 0; i < folds.length; i++) folds[i].add(aggregates[i].argument(reading));
    if (grouping) {
      lastKey.truncate();
      lastKey.slice(row.key);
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

  private isInBucket(bucket: Buffer | null): boolean {
    return bucket && this.bucket ? bucket.equals(this.bucket) : bucket === this.bucket;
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
    return this.page.add(this.first, this.lastKey.peek());
  }
}
