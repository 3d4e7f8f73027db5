/**
 * Answers a read: joins each live row to its partition's static row and hands it to the sink. A read holds no place in
 * any source between two slices of work, only keys, so flushes and compactions never wait for it.
 */
import type { Eventually } from '../../base/eventually.ts';
import { Slice } from '../../base/slice.ts';
import { type Clock, nextTurn } from '../../env/clock.ts';
import {
  isStaticRow,
  isWithinPartition,
  lesser,
  partitionLength,
  partitionOf,
  sharesPartition,
  type Span,
} from '../../rows/keys.ts';
import type { Layout } from '../../rows/layout.ts';
import { giveRun, type ReadCommand, type ReadStats, type RowSink, type Verdict } from '../../rows/read.ts';
import { RowView } from '../../rows/row.ts';
import type { Source } from '../source.ts';
import { BlockRun } from './block-run.ts';
import { Scanner } from './scanner.ts';

/** Finding a span in every source costs about as much as merging this many entries. */
export const SEEK_WORK = 8;

/** A read in progress. */
export class Read implements ReadStats {
  liveRows = 0;
  deadEntries = 0;
  sstables = 0;
  spanIndex = 0;
  /** What is left of the span at `spanIndex`, if it was begun. */
  rest: Span | undefined = undefined;
  /** Of the last row given to the sink. */
  readonly partition = new Slice();

  constructor(
    readonly command: ReadCommand,
    readonly sink: RowSink,
  ) {}

  /** Runs to the end, asking for the table's current reader after each pause. */
  run(table: { readonly reader: Reader }, clock: Clock): Eventually<ReadStats> {
    return table.reader.resume(this) ? this : this.runInSlices(table, clock);
  }

  private async runInSlices(table: { readonly reader: Reader }, clock: Clock): Promise<ReadStats> {
    do await nextTurn(clock);
    while (!table.reader.resume(this));
    return this;
  }
}

/** Serves every read of one list of sources, one slice at a time. A sink must not start a read of the same table. */
export class Reader {
  private readonly rows: Scanner;
  private readonly statics: Scanner | undefined;
  private readonly view: RowView;
  private readonly run: BlockRun;
  private staticsAreCurrent = false;

  constructor(
    sources: readonly Source[],
    layout: Layout,
    private readonly sliceWork: number,
  ) {
    this.rows = new Scanner(sources, layout, true);
    this.statics = layout.hasStatics ? new Scanner(sources, layout) : undefined;
    this.view = new RowView(layout.table, this.rows.row);
    this.run = new BlockRun(this.view, this.rows.row);
  }

  /** Does one slice of a read, and says whether it is over. */
  resume(read: Read): boolean {
    const { rows } = this;
    const { spans, reversed, nowSeconds } = read.command;
    this.view.nowSeconds = nowSeconds;
    this.staticsAreCurrent = false;
    rows.work = this.sliceWork;
    while (read.spanIndex < spans.length) {
      if (rows.work <= 0) return false;
      const span = read.rest ?? spans[read.spanIndex];
      rows.open(span, reversed, nowSeconds);
      rows.deadEntries = 0;
      const more = this.scan(read, span);
      rows.work -= SEEK_WORK;
      read.deadEntries += rows.deadEntries;
      read.sstables = Math.max(read.sstables, rows.sstables);
      if (!more) break;
      if (read.rest === undefined) read.spanIndex++;
    }
    return true;
  }

  /** Leaves in `read.rest` where to go on, and says whether the sink wants more. */
  private scan(read: Read, span: Span): boolean {
    const { rows } = this;
    const onePartition = isWithinPartition(span);
    for (let first = true; ;) {
      let verdict: Verdict | undefined;
      // A run shows the static cells that the row before it had.
      const mayRun = this.statics === undefined || (!first && this.staticsAreCurrent);
      if (mayRun && rows.nextRun(this.run)) verdict = this.giveRun(read);
      else if (rows.next()) verdict = this.giveRow(read, first || !onePartition);
      else break;
      if (verdict === undefined) continue;
      first = false;
      if (verdict === 'continue') continue;
      if (verdict === 'stop') return false;
      if (verdict === 'skip-partition') this.skipPartition(read, span);
      else read.rest = { from: lesser(verdict, span.to), to: span.to };
      return true;
    }
    read.rest = rows.rest();
    return true;
  }

  /** Undefined if there was nothing to give. */
  private giveRow(read: Read, mayStartPartition: boolean): Verdict | undefined {
    const { view } = this;
    const { key } = this.rows.row;
    view.startsPartition = mayStartPartition && (read.liveRows === 0 || !sharesPartition(key, read.partition));
    if (this.statics !== undefined && !this.joinStatics(this.statics)) return undefined;
    if (view.startsPartition) read.partition.moveTo(key.view, key.start, key.start + partitionLength(key));
    read.liveRows++;
    return read.sink.accept(view);
  }

  private giveRun(read: Read): Verdict {
    const { run } = this;
    run.follow(read.partition);
    const verdict = giveRun(run, read.sink);
    read.liveRows += run.end(verdict === 'continue');
    const { key } = this.rows.row;
    read.partition.moveTo(key.view, key.start, key.start + partitionLength(key));
    return verdict;
  }

  /** False for a static row whose cells other rows will show. */
  private joinStatics(statics: Scanner): boolean {
    const { view } = this;
    const { row } = this.rows;
    view.staticOnly = isStaticRow(row.key);
    if (view.staticOnly) {
      view.statics = row;
      this.staticsAreCurrent = false;
      statics.open(statics.keys.slice(partitionOf(row.key), undefined, undefined), false, view.nowSeconds);
      return !statics.next();
    }
    if (view.startsPartition || !this.staticsAreCurrent) {
      statics.open(statics.keys.staticRow(partitionOf(row.key)), false, view.nowSeconds);
      view.statics = statics.next() ? statics.row : undefined;
      this.staticsAreCurrent = true;
    }
    return true;
  }

  private skipPartition(read: Read, span: Span): void {
    const { spans } = read.command;
    const inPartition = (other: Span): boolean =>
      isWithinPartition(other) && sharesPartition(read.partition, other.from);
    read.rest = inPartition(span) ? undefined : { from: this.rows.keys.after(read.partition), to: span.to };
    while (read.spanIndex + 1 < spans.length && inPartition(spans[read.spanIndex + 1])) read.spanIndex++;
  }
}
