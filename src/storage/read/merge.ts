/**
 * Walks several sources as one, from candidate to candidate. A candidate is merged from all sources, dead entries
 * included, and what the merge shows to be superseded is masked, so that no later scan meets it.
 */
import { compareSlices, type Slice } from '../../base/slice.ts';
import { Writer } from '../../base/writer.ts';
import { type Floor, NO_FLOOR } from '../../rows/cell.ts';
import { EVERYTHING, partitionOf, type Span } from '../../rows/keys.ts';
import type { MergedEntry } from '../../rows/merged-entry.ts';
import { ALL_ENTRIES } from '../run/cursor.ts';
import { Lanes } from './lanes.ts';

export class Merge extends Lanes {
  /** How many versions the last `collect` found. */
  versions = 0;
  private readonly out = new Writer();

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
    const { cover, reversed, nextJoin, out } = this;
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
    if (nextJoin !== undefined) {
      out.slice(partitionOf(entry));
      out.slice(nextJoin);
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
}

function justAfter(key: Slice, out: Writer): Slice {
  out.slice(key);
  out.u8(0);
  return out.cut();
}
