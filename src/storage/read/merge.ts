/**
 * Walks several sources as one, from candidate to candidate. A candidate is merged from all sources, dead entries
 * included, and what the merge shows to be superseded is masked, so that no later scan meets it.
 */
import { compareSlices, type Slice } from '../../base/slice.ts';
import { type Floor, NO_FLOOR } from '../../rows/cell.ts';
import type { Entry } from '../../rows/entry.ts';
import { EVERYTHING, isWithinPartition, type Span } from '../../rows/keys.ts';
import type { MergedEntry } from '../../rows/merged-entry.ts';
import { ALL_ENTRIES, Cursor } from '../run/cursor.ts';
import type { Source } from '../source.ts';
import { Cover } from './cover.ts';

class Lane {
  readonly candidates: Cursor;
  /** Looks up the dead entries that `candidates` skipped. */
  readonly probe: Cursor;
  readonly fragments: Cursor;
  /** Whether `candidates` is at the key last collected. */
  atKey = false;

  constructor(
    readonly source: Source,
    cached: boolean,
  ) {
    this.candidates = new Cursor(source.entries, cached);
    this.probe = new Cursor(source.entries, cached);
    this.fragments = new Cursor(source.fragments, cached);
  }
}

export class Merge {
  readonly cover = new Cover();
  /** How many SSTables the last `open` could not rule out. */
  sstables = 0;
  /** How many versions the last `collect` found. */
  versions = 0;
  private readonly all: Lane[];
  /** The first `count` may hold something of the open span. */
  private readonly lanes: Lane[] = [];
  private count = 0;
  private leader: Lane | undefined = undefined;
  private reversed = false;
  private time = ALL_ENTRIES;

  constructor(sources: readonly Source[], cached = true) {
    this.all = sources.map((source) => new Lane(source, cached));
  }

  /** The next candidate of any source. */
  get lead(): Entry | undefined {
    return this.leader?.candidates.entry;
  }

  /** Chooses the sources for a span. `time` decides what is a candidate. */
  open(span: Span, time: number): void {
    const onePartition = isWithinPartition(span);
    this.count = this.sstables = 0;
    this.time = time;
    this.cover.clear();
    for (const lane of this.all) {
      const { source } = lane;
      if (onePartition && !source.mayHold(span.from)) continue;
      if (source.onDisk) this.sstables++;
      if (source.fragments.root.count > 0) this.cover.add(lane.fragments);
      lane.candidates.reset();
      lane.probe.reset();
      this.lanes[this.count++] = lane;
    }
  }

  seek(from: Slice, to: Slice, reversed: boolean): void {
    this.reversed = reversed;
    for (let i = 0; i < this.count; i++) this.lanes[i].candidates.seek(from, to, reversed, this.time);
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
        if (!cursor.skipped && !beforeSeek) continue;
        cursor = lane.probe;
        if (!cursor.seek(key, EVERYTHING.to, false, ALL_ENTRIES) || compareSlices(cursor.entry, key) !== 0) continue;
      }
      into.absorb(cursor.entry, i, cursor.liveUntil === 0);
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

  private findLead(): void {
    let leader: Lane | undefined;
    for (let i = 0; i < this.count; i++) {
      const lane = this.lanes[i];
      if (!lane.candidates.valid) continue;
      if (leader === undefined || compareSlices(lane.candidates.entry, leader.candidates.entry) < 0 !== this.reversed) {
        leader = lane;
      }
    }
    this.leader = leader;
  }
}
