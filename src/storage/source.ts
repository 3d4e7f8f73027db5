/** A memtable or an SSTable: a run of entries, a run of range deletions, and what is known about both. */
import type { Slice } from '../base/slice.ts';
import { type Floor, NO_TIMESTAMP } from '../rows/cell.ts';
import type { Entry } from '../rows/entry.ts';
import { compareClustering, greater, lesser, overlaps, type Span } from '../rows/keys.ts';
import type { MergedEntry } from '../rows/merged-entry.ts';
import type { Run } from './run/node.ts';

/** Totals over all that a source was given. Timestamps are rounded beyond 2^53, which keeps their order. */
export class SourceStats {
  entries = 0;
  /** Entries that are not elements. */
  rows = 0;
  /** Entries that had no value when they were stored. */
  deadEntries = 0;
  /** Entries with a deletion among their cells, and fragments. */
  deletions = 0;
  oldestTimestamp = Number.MAX_VALUE;
  oldestStamp = Number.MAX_VALUE;
  newestStamp = 0;
  /** Of deletions and cells with a TTL: no later write can arrive dead. */
  newestMortal = -Number.MAX_VALUE;
  newestFragment = -Number.MAX_VALUE;
  /** When the last deletion's grace begins. */
  lastDeathStamp = 0;
  /** The first second in which every entry is dead, whatever masks say. */
  liveUntil = 0;

  /** Counts an entry and returns its newest timestamp. */
  addEntry(entry: MergedEntry, liveUntil: number): number {
    let newest = NO_TIMESTAMP;
    let oldest = this.oldestTimestamp;
    let { oldestStamp, newestStamp } = this;
    let deletes = false;
    for (let place = 0; place < entry.count; place++) {
      const cell = entry.cells[place];
      const { stamp } = cell;
      const timestamp = Number(cell.timestamp);
      if (timestamp > newest) newest = timestamp;
      if (timestamp < oldest) oldest = timestamp;
      if (stamp > newestStamp) newestStamp = stamp;
      if (stamp < oldestStamp) oldestStamp = stamp;
      if (!cell.mortal) continue;
      this.newestMortal = Math.max(this.newestMortal, timestamp);
      if (cell.deleted) this.lastDeathStamp = Math.max(this.lastDeathStamp, cell.deathStamp);
      deletes ||= cell.deleted;
    }
    this.oldestTimestamp = oldest;
    this.oldestStamp = oldestStamp;
    this.newestStamp = newestStamp;
    this.entries++;
    if (entry.rowKeyLength === entry.key.length) this.rows++;
    if (liveUntil > this.liveUntil) this.liveUntil = liveUntil;
    if (liveUntil === 0) this.deadEntries++;
    if (deletes) this.deletions++;
    return newest;
  }

  addFragment(floor: Floor): void {
    const timestamp = Number(floor.timestamp);
    this.oldestTimestamp = Math.min(this.oldestTimestamp, timestamp);
    this.oldestStamp = Math.min(this.oldestStamp, floor.stamp);
    this.newestStamp = Math.max(this.newestStamp, floor.stamp);
    this.newestMortal = Math.max(this.newestMortal, timestamp);
    this.newestFragment = Math.max(this.newestFragment, timestamp);
    this.lastDeathStamp = Math.max(this.lastDeathStamp, floor.stamp);
    this.deletions++;
  }
}

export abstract class Source {
  abstract readonly entries: Run;
  /** Fragments, which never overlap. */
  abstract readonly fragments: Run;
  abstract readonly stats: SourceStats;
  abstract readonly onDisk: boolean;
  /** About how many partitions there are. */
  abstract readonly partitions: number;
  /** If known, holds what follows the partition in the key of every entry. */
  clusterings: Span | undefined = undefined;
  /** Set while the source is an input of a flush or compaction. */
  rewriting = false;
  /** The first and last key, both included, that were masked while `rewriting`: the output has to learn of them. */
  maskedMeanwhile: Span | undefined = undefined;

  /** False only if nothing here belongs to the partition that `key` starts with. */
  abstract mayHold(key: Slice): boolean;

  /** False only if no row here lies from `first` through `last`, which are in one partition. */
  mayCross(first: Slice, last: Slice): boolean {
    const { clusterings } = this;
    if (clusterings === undefined) return true;
    return compareClustering(first, clusterings.to) < 0 && compareClustering(last, clusterings.from) >= 0;
  }

  /** False only if nothing here is of the row that `key` is or belongs to, or covers it. */
  mayConcern(key: Entry): boolean {
    return this.fragments.root.count > 0 ? this.mayHold(key) : this.mayCross(key, key) && this.mayHoldRow(key);
  }

  /** False only if nothing here can ever shadow anything in `other`. */
  mayShadow(other: Source): boolean {
    if (other === this || other.stats.oldestTimestamp > this.stats.newestMortal) return false;
    const hasFragments = this.fragments.root.count + other.fragments.root.count > 0;
    return hasFragments || !this.clusterings || !other.clusterings || overlaps(this.clusterings, other.clusterings);
  }

  /** Notes that entries from `from` through `last` may have been masked. */
  noteMasked(from: Slice, last: Slice): void {
    if (!this.rewriting) return;
    const known = this.maskedMeanwhile ?? { from, to: last };
    this.maskedMeanwhile = { from: lesser(known.from, from).prefix(), to: greater(known.to, last).prefix() };
  }

  protected mayHoldRow(key: Entry): boolean {
    return this.mayHold(key);
  }
}

export function bytesOf(sources: readonly { readonly sizeBytes: number }[]): number {
  return sources.reduce((sum, { sizeBytes }) => sum + sizeBytes, 0);
}
