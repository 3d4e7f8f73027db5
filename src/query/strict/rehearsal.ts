/**
 * Works out the reads that Cassandra's replicas would be sent for one page of a SELECT, and how far each would go.
 * Its thresholds hold for each of them alone: one for each partition named, and for an aggregate one for each page of
 * rows that it folds.
 */
import { compareSlices, type Slice } from '../../base/slice.ts';
import type { Coordinator } from '../../cluster/coordinator.ts';
import type { Filter } from '../../rows/filter.ts';
import { contains, isEmpty, Keys, partitionOf, sharesPartition, type Span } from '../../rows/keys.ts';
import type { LiveRow, ReadCommand, RowSink, Verdict } from '../../rows/read.ts';
import type { Extent } from '../../storage/tombstones/cassandra-tally.ts';
import { Sieve } from '../select/sieve.ts';

export interface PageShape {
  readonly command: ReadCommand;
  readonly scans: boolean;
  readonly filters: readonly Filter[];
  /** How many rows a read may return, and how many from one partition. */
  readonly rows: number;
  readonly rowsPerPartition: number;
  /** How many of those the first partition gave to earlier pages. */
  readonly resumedRows: number;
  /** What follows a read that has returned all its rows: nothing, the next partition, or the next row. */
  readonly thereafter: 'nothing' | 'next-partition' | 'next-row';
  /** The row at which the page ended, where rows alone do not tell. */
  readonly until?: Slice;
}

export interface ReplicaRead {
  readonly extents: readonly Extent[];
  /** The limit that it is sent with. */
  readonly rows: number;
}

export async function* rehearse(coordinator: Coordinator, shape: PageShape): AsyncGenerator<ReplicaRead> {
  const { command, thereafter } = shape;
  let { rows, resumedRows } = shape;
  for (let spans of shape.scans ? [command.spans] : byPartition(command.spans)) {
    while (spans.length > 0) {
      const trail = new Trail(shape, spans, rows, resumedRows);
      const sink = shape.filters.length > 0 ? new Sieve(shape.filters, false, trail) : trail;
      await coordinator.read({ ...command, spans }, 'ONE', sink);
      yield { extents: trail.extents(), rows };
      if (trail.isOver || (trail.rows === rows && thereafter === 'nothing')) return;
      if (thereafter !== 'next-partition') rows = rows - trail.rows || shape.rows;
      resumedRows = trail.rowsInPartition;
      spans = thereafter === 'next-row' && trail.isStopped ? trail.rest : [];
    }
    resumedRows = 0;
  }
}

function byPartition(spans: readonly Span[]): (readonly Span[])[] {
  const groups: Span[][] = [];
  for (const span of spans) {
    const last = groups.at(-1);
    if (last && sharesPartition(last[0].from, span.from)) last.push(span);
    else groups.push([span]);
  }
  return groups;
}

/** Follows a read's rows, and cuts its spans wherever a limit makes it leave them. */
class Trail implements RowSink {
  rows = 0;
  /** By the limit on its rows. */
  isStopped = false;
  /** The whole page is. */
  isOver = false;
  /** The spans that it has not got through. */
  rest: readonly Span[];
  private readonly passed: Extent[] = [];
  private readonly keys: Keys;
  private partition: Slice | undefined;

  constructor(
    private readonly shape: PageShape,
    spans: readonly Span[],
    private readonly mostRows: number,
    public rowsInPartition: number,
  ) {
    this.rest = spans;
    this.keys = new Keys(shape.command.table);
    this.partition = rowsInPartition > 0 ? partitionOf(spans[0].from) : undefined;
  }

  extents(): readonly Extent[] {
    return this.isStopped || this.shape.command.lookup ? this.passed : [...this.passed, ...this.rest];
  }

  accept(row: LiveRow): Verdict {
    const { rowsPerPartition, until, command } = this.shape;
    // A static row alone is known to be so only when all the partition's dead rows have been passed.
    const key = (row.staticOnly ? partitionOf(row.key) : row.key).copy();
    if (!this.partition || !sharesPartition(this.partition, key)) {
      this.partition = partitionOf(key);
      this.rowsInPartition = 0;
    }
    const endsPartition = ++this.rowsInPartition >= rowsPerPartition;
    this.isOver = until !== undefined && compareSlices(row.key, until) === 0;
    this.isStopped = ++this.rows >= this.mostRows || this.isOver;
    if (command.lookup) this.passed.push(this.keys.under(key));
    if (this.isStopped || endsPartition) this.leaveAt(key, row.staticOnly, endsPartition);
    return this.isStopped ? 'stop' : endsPartition ? 'skip-partition' : 'continue';
  }

  private leaveAt(key: Slice, isWhole: boolean, endsPartition: boolean): void {
    const { reversed, lookup } = this.shape.command;
    const index = Math.max(
      0,
      this.rest.findIndex((span) => contains(span, key)),
    );
    const span = this.rest[index];
    const last: Extent = reversed
      ? { from: key, to: span.to, cut: isWhole ? undefined : 'from' }
      : { from: span.from, to: this.keys.after(key), cut: isWhole ? undefined : 'to' };
    if (!lookup) for (const extent of [...this.rest.slice(0, index), last]) this.passed.push(extent);
    const remainder = this.keys.remainder(span, endsPartition ? partitionOf(key) : key, reversed);
    const rest = [remainder, ...this.rest.slice(index + 1)].filter((each) => !isEmpty(each));
    this.rest = endsPartition && !this.shape.scans ? [] : rest;
  }
}
