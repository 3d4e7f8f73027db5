/**
 * Walks several sources as one, from candidate to candidate. A candidate is merged from all sources, dead entries
 * included, and what the merge shows to be superseded is masked, so that no later scan meets it. Within a partition,
 * an SSTable is not looked at until the walk reaches its range of clusterings.
 */
import { compareBytes, compareSlices, type Slice } from '../../base/slice.ts';
import { Writer } from '../../base/writer.ts';
import { type Floor, NO_FLOOR } from '../../rows/cell.ts';
import type { Entry } from '../../rows/entry.ts';
import { EVERYTHING, isWithinPartition, partitionLength, type Span } from '../../rows/keys.ts';
import type { MergedEntry } from '../../rows/merged-entry.ts';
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

  constructor(
    readonly source: Source,
    cached: boolean,
  ) {
    this.clusterings = source.clusterings;
    this.candidates = new Cursor(source.entries, cached);
    this.probe = new Cursor(source.entries, cached);
    this.fragments = new Cursor(source.fragments, cached);
  }
}

export class Merge {
  readonly cover = new Cover();
  /** How many SSTables have been looked at since `open`. */
  sstables = 0;
  /** How many versions the last `collect` found. */
  versions = 0;
  private readonly all: Lane[];
  /** The lanes that know no range of clusterings, and the others in the order that a walk reaches them. */
  private readonly unbounded: Lane[];
  private readonly forward: Lane[];
  private readonly backward: Lane[];
  /** The first `count` are in the walk. */
  private readonly lanes: Lane[] = [];
  private count = 0;
  /** Those from `reached` on have yet to join. */
  private waiting: readonly Lane[] = NONE;
  private reached = 0;
  private leader: Lane | undefined = undefined;
  private opening = 0;
  private span = EVERYTHING;
  /** The length of the partition that the open span is within, or 0. */
  private partitionBytes = 0;
  private from = EVERYTHING.from;
  private to = EVERYTHING.to;
  private reversed = false;
  private time = ALL_ENTRIES;
  private readonly out = new Writer();

  constructor(sources: readonly Source[], cached = true) {
    this.all = sources.map((source) => new Lane(source, cached));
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
    this.partitionBytes = isWithinPartition(span) ? partitionLength(span.from) : 0;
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
    this.waiting = this.partitionBytes === 0 ? NONE : reversed ? this.backward : this.forward;
    const atOnce = this.partitionBytes === 0 ? this.all : this.unbounded;
    for (const lane of atOnce) this.join(lane);
    this.findLead();
  }

  /**
   * Merges every version of `key`, which lies between the last key collected and the lead, or is the lead. A key
   * `beforeSeek` lies before where the walk began.
   */
  collect(key: Slice, into: MergedEntry, beforeSeek = false): void {
    into.reset();
    this.versions = 0;
    for (let i = 0; i < this.count; i++) {
      const lane = this.lanes[i];
      let cursor = lane.candidates;
      lane.atKey = cursor.valid && (cursor.entry === key || compareSlices(cursor.entry, key) === 0);
      if (!lane.atKey) {
        if ((!cursor.skipped && !beforeSeek) || !this.mayCross(lane, key, key)) continue;
        cursor = lane.probe;
        if (!cursor.seek(key, EVERYTHING.to, false, ALL_ENTRIES) || compareSlices(cursor.entry, key) !== 0) continue;
      }
      cursor.absorbInto(into, i);
      this.versions++;
    }
  }

  /** Lowers each candidate just collected to what is left of it in `merged`. Expiry plays no part in this. */
  mask(merged: MergedEntry): void {
    for (let i = 0; i < this.count; i++) {
      const { atKey, candidates, source } = this.lanes[i];
      if (atKey && candidates.lower(merged.liveUntil(i))) source.noteMasked(candidates.entry, candidates.entry);
    }
  }

  /** Moves past the key last collected. */
  advance(): void {
    for (let i = 0; i < this.count; i++) if (this.lanes[i].atKey) this.lanes[i].candidates.next();
    this.findLead();
  }

  /** How many of the `most` entries from the lead on, in its leaf and within `span`, no other source has a say in. */
  countLone(most: number, span: Span): number {
    const { cover, reversed, out } = this;
    const { candidates } = this.leader!;
    const { entry } = candidates;
    for (let i = 0; i < this.count && most > 0; i++) {
      const lane = this.lanes[i];
      if (lane === this.leader) continue;
      if (!this.mayCross(lane, reversed ? this.from : entry, reversed ? entry : this.to)) continue;
      const rival = lane.candidates.skipped ? lane.probe : lane.candidates;
      if (rival === lane.probe && !reversed) rival.seek(entry, this.to, false, ALL_ENTRIES);
      if (rival === lane.probe && reversed) rival.seek(this.from, justAfter(entry, out), true, ALL_ENTRIES);
      if (rival.valid) most = candidates.countBefore(rival.entry, most);
    }
    if (most === 0 || cover.floorAt(entry) !== NO_FLOOR) return 0;
    if (!cover.isEmpty) most = candidates.countBefore(reversed ? cover.from : cover.to, most);
    if (this.reached < this.waiting.length) {
      const { from, to } = this.waiting[this.reached].clusterings!;
      out.slice(entry.prefix(this.partitionBytes));
      out.slice(reversed ? to : from);
      most = candidates.countBefore(out.cut(), most);
    }
    return candidates.countBefore(reversed ? span.from : span.to, most);
  }

  /** Moves past entries that `countLone` counted. */
  passLone(count: number): void {
    this.leader!.candidates.next(count);
    this.findLead();
  }

  /** In reverse, moves past a row and its elements. */
  retreatBefore(rowKey: Slice): void {
    for (let i = 0; i < this.count; i++) {
      const { candidates } = this.lanes[i];
      while (candidates.valid && compareSlices(candidates.entry, rowKey) >= 0) candidates.next();
    }
    this.findLead();
  }

  isLeadShadowedBy(floor: Floor): boolean {
    return floor !== NO_FLOOR && this.leader!.candidates.isShadowedBy(floor.timestamp);
  }

  /** Masks the lead, which `floor` shadows, and the entries after it in `span` and its source, as far as it shadows those. */
  maskShadowed(floor: Floor, span: Span): void {
    const { candidates, source } = this.leader!;
    if (this.reversed) source.noteMasked(span.from, candidates.entry);
    else source.noteMasked(candidates.entry, span.to);
    candidates.maskShadowed(floor.timestamp, this.reversed ? span.from : span.to);
    this.findLead();
  }

  private mayHold(source: Source): boolean {
    return this.partitionBytes === 0 || source.mayHold(this.span.from);
  }

  /** False only if the lane has no row from `first` through `last`. */
  private mayCross({ clusterings }: Lane, first: Slice, last: Slice): boolean {
    if (clusterings === undefined || this.partitionBytes === 0) return true;
    return this.compareClustering(last, clusterings.from) >= 0 && this.compareClustering(first, clusterings.to) < 0;
  }

  private compareClustering(key: Slice, clustering: Slice): number {
    return compareBytes(key.view, key.start + this.partitionBytes, key.end, clustering);
  }

  private join(lane: Lane): boolean {
    if (lane.opening !== this.opening) {
      if (!this.mayHold(lane.source)) return false;
      lane.opening = this.opening;
      lane.candidates.reset();
      lane.probe.reset();
      if (lane.source.onDisk) this.sstables++;
    }
    this.lanes[this.count++] = lane;
    lane.atKey = false;
    return lane.candidates.seek(this.from, this.to, this.reversed, this.time);
  }

  private findLead(): void {
    this.leader = undefined;
    for (let i = 0; i < this.count; i++) if (this.lanes[i].candidates.valid) this.contend(this.lanes[i]);
    for (; this.reached < this.waiting.length; this.reached++) {
      const lane = this.waiting[this.reached];
      const { from, to } = lane.clusterings!;
      const edge = this.lead ?? (this.reversed ? this.from : this.to);
      if (this.reversed ? this.compareClustering(edge, to) >= 0 : this.compareClustering(edge, from) < 0) return;
      if (this.mayCross(lane, this.from, this.to) && this.join(lane)) this.contend(lane);
    }
  }

  private contend(lane: Lane): void {
    const { lead } = this;
    if (lead === undefined || compareSlices(lane.candidates.entry, lead) < 0 !== this.reversed) this.leader = lane;
  }
}

function justAfter(key: Slice, out: Writer): Slice {
  out.slice(key);
  out.u8(0);
  return out.cut();
}
