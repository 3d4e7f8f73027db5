/** Chooses which of a table's SSTables to merge next. */
import type { SSTable } from '../sstable/sstable.ts';
import type { TableStore } from '../table-store.ts';

interface CompactionRules {
  readonly minThreshold: number;
  readonly maxThreshold: number;
  readonly nowMs: number;
  /** Deletions stamped before this may be purged. */
  readonly dueBeforeStamp: number;
}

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

export function planCompaction(store: TableStore, nowMs: number, dueBeforeStamp: number): SSTable[] | undefined {
  const { sstables } = store;
  const { min_threshold = 4, max_threshold = 32 } = store.table.options.compaction;
  const rules = { minThreshold: Number(min_threshold), maxThreshold: Number(max_threshold), nowMs, dueBeforeStamp };
  const idle = sstables.filter(({ rewriting }) => !rewriting);
  return ofOneSize(idle, rules) ?? purgeable(idle, sstables, rules) ?? mostlyDead(idle, rules);
}

function ofOneSize(idle: readonly SSTable[], { minThreshold, maxThreshold }: CompactionRules): SSTable[] | undefined {
  const bySize = idle.toSorted((a, b) => a.sizeBytes - b.sizeBytes);
  for (const [i, { sizeBytes }] of bySize.entries()) {
    const limit = Math.max(sizeBytes * SIZE_SPREAD, SMALL_FILE_BYTES);
    const tier = bySize.slice(i, i + maxThreshold).filter((sstable) => sstable.sizeBytes <= limit);
    if (tier.length >= minThreshold) return tier;
  }
  return undefined;
}

/** A file whose deletions are all past their grace, with the files that hold what they may shadow. */
function purgeable(idle: readonly SSTable[], all: readonly SSTable[], rules: CompactionRules): SSTable[] | undefined {
  for (const sstable of idle) {
    const { stats, summary } = sstable;
    const triedAlready =
      stats.lastDeathStamp < summary.dueBeforeStamp && rules.nowMs < summary.writtenAtMs + PURGE_RETRY_MS;
    if (stats.deletions === 0 || stats.lastDeathStamp >= rules.dueBeforeStamp || triedAlready) continue;
    const together = all.filter((other) => other === sstable || other.stats.oldestTimestamp <= stats.newestMortal);
    const entries = together.reduce((sum, other) => sum + other.stats.entries, 0);
    if (stats.deletions >= PURGE_SHARE * entries && together.every(({ rewriting }) => !rewriting)) return together;
  }
  return undefined;
}

function mostlyDead(idle: readonly SSTable[], { nowMs }: CompactionRules): SSTable[] | undefined {
  const found = idle.find(({ entries, stats }) => {
    const died = entries.deadEntries(Math.floor(nowMs / 1000)) - stats.deadEntries;
    return died > 0 && died >= DEAD_SHARE * stats.entries;
  });
  return found && [found];
}
