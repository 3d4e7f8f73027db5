/**
 * Which sources a walk looks at, and which of them leads. Within a partition, an SSTable joins only when the walk reaches
 * its range of clusterings, and not at all if a newer source has the whole of the one row that is asked for.
 */
import { compareSlices, type Slice } from '../../base/slice.ts';
import { NO_TIMESTAMP, ROW_DELETION } from '../../rows/cell.ts';
import type { Entry } from '../../rows/entry.ts';
import { compareClustering, EVERYTHING, isStaticRow, isWithinPartition, type Span } from '../../rows/keys.ts';
import { MergedEntry } from '../../rows/merged-entry.ts';
import { ALL_ENTRIES, Cursor } from '../run/cursor.ts';
import type { Source } from '../source.ts';
import { Cover } from './cover.ts';

const NONE: readonly Lane[] = [];

class Lane {
  readonly candidates: Cursor;
  /** Looks up the dead entries that `candidates` skipped. */
  readonly probe: Cursor;
  readonly fragments: Cursor;
  /** Whether `candidates` is at the key last collected. */
  atKey = false;
  /** Which `open` the cursors were last used in. */
  opening = 0;
  readonly clusterings: Span | undefined;
  /** No entry has a later timestamp. */
  readonly newest: number;

  constructor(
    readonly source: Source,
    cached: boolean,
  ) {
    this.clusterings = source.clusterings;
    this.newest = source.onDisk ? source.entries.root.maxNewest() : Number.MAX_VALUE;
    this.candidates = new Cursor(source.entries, cached);
    this.probe = new Cursor(source.entries, cached);
    this.fragments = new Cursor(source.fragments, cached);
  }
}

export class Lanes {
  readonly cover = new Cover();
  /** How many SSTables have been looked at since `open`. */
  sstables = 0;
  /** The first `count` are in the walk. */
  protected readonly lanes: Lane[] = [];
  protected count = 0;
  protected leader: Lane | undefined = undefined;
  protected from = EVERYTHING.from;
  protected to = EVERYTHING.to;
  protected reversed = false;
  /** The newest first. */
  private readonly all: Lane[];
  /** The lanes that know no range of clusterings, and the others in the order that a walk reaches them. */
  private readonly unbounded: Lane[];
  private readonly forward: Lane[];
  private readonly backward: Lane[];
  /** Those from `reached` on have yet to join. */
  private waiting: readonly Lane[] = NONE;
  private reached = 0;
  private opening = 0;
  private span = EVERYTHING;
  private isInPartition = false;
  private time = ALL_ENTRIES;
  /** What is older than this is overwritten throughout the walk. */
  private overwrittenAt = NO_TIMESTAMP;
  private readonly row = new MergedEntry();

  /** Given how many `cellsInRow` a whole row has, the walk may leave out what such a row overwrites. */
  constructor(
    sources: readonly Source[],
    cached = true,
    private readonly cellsInRow = 0,
  ) {
    this.all = sources.map((source) => new Lane(source, cached)).toSorted((a, b) => b.newest - a.newest);
    this.unbounded = this.all.filter(({ clusterings }) => !clusterings);
    const bounded = this.all.filter(({ clusterings }) => clusterings);
    this.forward = bounded.toSorted((a, b) => compareSlices(a.clusterings!.from, b.clusterings!.from));
    this.backward = bounded.toSorted((a, b) => compareSlices(b.clusterings!.to, a.clusterings!.to));
  }

  /** At the next candidate of any source. */
  get leading(): Cursor | undefined {
    return this.leader?.candidates;
  }

  get lead(): Entry | undefined {
    return this.leader?.candidates.entry;
  }

  /** `time` decides what is a candidate. */
  open(span: Span, time: number): void {
    this.span = span;
    this.isInPartition = isWithinPartition(span);
    this.time = time;
    this.sstables = 0;
    this.opening++;
    this.cover.clear();
    for (const { source, fragments } of this.all) {
      if (source.fragments.root.count > 0 && this.mayHold(source)) this.cover.add(fragments);
    }
  }

  /** Starts a walk within the open span. */
  seek(from: Slice, to: Slice, reversed: boolean): void {
    this.from = from;
    this.to = to;
    this.reversed = reversed;
    this.count = this.reached = 0;
    this.overwrittenAt = NO_TIMESTAMP;
    this.waiting = !this.isInPartition ? NONE : reversed ? this.backward : this.forward;
    const atOnce = this.isInPartition ? this.unbounded : this.all;
    for (const lane of atOnce) this.join(lane);
    this.findLead();
  }

  /** The clustering at which the next lane joins, if one is waiting. */
  protected get nextJoin(): Slice | undefined {
    if (this.reached === this.waiting.length) return undefined;
    const { from, to } = this.waiting[this.reached].clusterings!;
    return this.reversed ? to : from;
  }

  /** False only if the lane has no row from `first` through `last`. */
  protected mayCross({ source }: Lane, first: Slice, last: Slice): boolean {
    return !this.isInPartition || source.mayCross(first, last);
  }

  protected findLead(): void {
    this.leader = undefined;
    for (let i = 0; i < this.count; i++) if (this.lanes[i].candidates.valid) this.contend(this.lanes[i]);
    for (; this.reached < this.waiting.length; this.reached++) {
      const edge = this.lead ?? (this.reversed ? this.from : this.to);
      if (compareClustering(edge, this.nextJoin!) < 0 !== this.reversed) return;
      const lane = this.waiting[this.reached];
      if (this.mayCross(lane, this.from, this.to) && this.join(lane)) this.contend(lane);
    }
  }

  private mayHold(source: Source): boolean {
    return !this.isInPartition || source.mayHold(this.span.from);
  }

  private join(lane: Lane): boolean {
    if (lane.newest < this.overwrittenAt) return false;
    if (lane.opening !== this.opening) {
      if (!this.mayHold(lane.source)) return false;
      lane.opening = this.opening;
      lane.candidates.reset();
      lane.probe.reset();
      if (lane.source.onDisk) this.sstables++;
    }
    this.lanes[this.count++] = lane;
    lane.atKey = false;
    if (!lane.candidates.seek(this.from, this.to, this.reversed, this.time)) return false;
    if (this.cellsInRow > 0 && this.count < this.all.length) this.noteWholeRow(lane.candidates);
    return true;
  }

  private noteWholeRow(cursor: Cursor): void {
    const { from, to, row } = this;
    const isOnlyRow = cursor.entry.length === from.length && to.length === from.length + 1 && to.startsWith(from);
    if (!isOnlyRow || isStaticRow(from)) return;
    row.reset();
    cursor.absorbInto(row, 0);
    if (row.count - Number(row.get(ROW_DELETION) !== undefined) !== this.cellsInRow) return;
    let oldest = Infinity;
    for (let place = 0; place < row.count; place++) oldest = Math.min(oldest, Number(row.cells[place].timestamp));
    this.overwrittenAt = Math.max(this.overwrittenAt, oldest);
  }

  private contend(lane: Lane): void {
    const { lead } = this;
    if (lead === undefined || compareSlices(lane.candidates.entry, lead) < 0 !== this.reversed) this.leader = lane;
  }
}
