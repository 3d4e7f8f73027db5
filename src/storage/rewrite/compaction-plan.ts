/** Chooses which of a table's SSTables to rewrite next. */
import { bytesOf } from '../source.ts';
import type { SSTable } from '../sstable/sstable.ts';
import type { TableStore } from '../table-store.ts';
import { isScrap, Windows } from './windows.ts';

/** Files below this size all count as one size. */
const SMALL_FILE_BYTES = 1024 * 1024;
/** Files are of one size while the largest is at most this many times the smallest. */
const SIZE_SPREAD = 2.5;
/** A file is rewritten once this share of its entries has died since it was written. */
const DEAD_SHARE = 0.5;
/** Files are merged for the sake of a purge once it would drop this share of their entries. */
const PURGE_SHARE = 0.2;
/** How long a file rests when a purge has been tried on it and something outside still stood in the way. */
const PURGE_RETRY_MS = 24 * 60 * 60 * 1000;
/** How often the data of a time window is rewritten, the last time when it closes, unless its files pile up. */
const WINDOW_REWRITES = 3;

export function planCompaction(store: TableStore, nowMs: number, dueBeforeStamp: number): SSTable[] | undefined {
  if (store.sstables.length === 0) return undefined;
  const planner = new Planner(store, nowMs, dueBeforeStamp);
  return planner.purgeable() ?? planner.spent() ?? planner.crowded() ?? planner.mostlyDead();
}

class Planner {
  private readonly idle: readonly SSTable[];
  private readonly windows: Windows | undefined;
  private readonly nowSeconds: number;
  private readonly minThreshold: number;
  private readonly maxThreshold: number;

  constructor(
    private readonly store: TableStore,
    private readonly nowMs: number,
    /** Deletions stamped before this may be purged. */
    private readonly dueBeforeStamp: number,
  ) {
    const { min_threshold = 4, max_threshold = 32 } = store.table.options.compaction;
    this.idle = store.sstables.filter(({ rewriting }) => !rewriting).toSorted((a, b) => a.sizeBytes - b.sizeBytes);
    this.windows = Windows.of(store);
    this.nowSeconds = Math.floor(nowMs / 1000);
    this.minThreshold = Number(min_threshold);
    this.maxThreshold = Number(max_threshold);
  }

  /** A file whose deletions are all past their grace, with the files that hold what they may shadow. */
  purgeable(): SSTable[] | undefined {
    for (const sstable of this.idle) {
      const { deletions, lastDeathStamp } = sstable.stats;
      if (deletions === 0 || !this.isDue(sstable, lastDeathStamp)) continue;
      const together = this.store.sstables.filter((other) => other === sstable || sstable.mayShadow(other));
      const entries = together.reduce((sum, other) => sum + other.stats.entries, 0);
      if (deletions >= PURGE_SHARE * entries && together.every(({ rewriting }) => !rewriting)) return together;
    }
    return undefined;
  }

  /** Its rewrite reads next to nothing of it. The oldest goes first, since the others may shadow it. */
  spent(): SSTable[] | undefined {
    const spent = this.idle.filter(
      (sstable) => sstable.isSpent(this.nowSeconds, this.dueBeforeStamp) && this.isDue(sstable, sstable.deathStamp),
    );
    return spent.length > 0 ? [spent.reduce((a, b) => (b.deathStamp < a.deathStamp ? b : a))] : undefined;
  }

  crowded(): SSTable[] | undefined {
    if (!this.windows) return this.ofOneSize(this.idle);
    const byWindow = new Map<string, SSTable[]>();
    for (const sstable of this.idle) {
      const name = JSON.stringify(sstable.summary.window);
      byWindow.set(name, [...(byWindow.get(name) ?? []), sstable]);
    }
    for (const files of byWindow.values()) {
      const chosen = this.inWindow(files);
      if (chosen) return chosen;
    }
    return this.ofOneSize(this.idle.filter(isScrap));
  }

  mostlyDead(): SSTable[] | undefined {
    const found = this.idle.find((sstable) => {
      const { entries, stats } = sstable;
      const died = entries.deadEntries(this.willGoWhole(sstable) ? 0 : this.nowSeconds) - stats.deadEntries;
      return died > 0 && died >= DEAD_SHARE * stats.entries;
    });
    return found && [found];
  }

  /** Whether it is better to wait for the file to be spent than to rewrite it without its expired values. */
  private willGoWhole({ summary, stats, deathStamp }: SSTable): boolean {
    if (!this.windows || !summary.window) return false;
    return stats.liveUntil > this.nowSeconds || deathStamp < this.dueBeforeStamp + this.windows.seconds * 1e6;
  }

  private isDue({ summary }: SSTable, deathStamp: number): boolean {
    const triedAlready = deathStamp < summary.dueBeforeStamp && this.nowMs < summary.writtenAtMs + PURGE_RETRY_MS;
    return deathStamp < this.dueBeforeStamp && !triedAlready;
  }

  private inWindow(files: readonly SSTable[]): SSTable[] | undefined {
    const { window } = files[0].summary;
    if (!window || files.length >= this.maxThreshold) return this.ofOneSize(files);
    const endStamp = window.endSeconds * 1e6;
    const isOpen =
      window.endSeconds > this.nowSeconds ||
      this.store.sources.some(({ onDisk, rewriting, stats }) => (!onDisk || rewriting) && stats.oldestStamp < endStamp);
    const young = files.filter(({ summary }) => summary.rewrites < WINDOW_REWRITES - Number(isOpen));
    if (isOpen) return this.ofOneSize(young);
    // A small latecomer is not worth rewriting a large file for.
    while (young.length > 1 && young.at(-1)!.sizeBytes > Math.max(4 * bytesOf(young.slice(0, -1)), SMALL_FILE_BYTES)) {
      young.pop();
    }
    return young.length > 1 ? young : undefined;
  }

  private ofOneSize(bySize: readonly SSTable[]): SSTable[] | undefined {
    for (const [i, { sizeBytes }] of bySize.entries()) {
      const limit = Math.max(sizeBytes * SIZE_SPREAD, SMALL_FILE_BYTES);
      const tier = bySize.slice(i, i + this.maxThreshold).filter((sstable) => sstable.sizeBytes <= limit);
      if (tier.length >= this.minThreshold) return tier;
    }
    return undefined;
  }
}
