/** What a node holds and has served of a table, from totals that it keeps anyway: nothing is read from disk. */
import type { ClusterNode } from '../../cluster/cluster-node.ts';
import { nowSeconds } from '../../env/clock.ts';
import type { Table } from '../../schema/table.ts';
import type { SSTable } from '../../storage/sstable/sstable.ts';
import { countOf, meanOf, percentilesOf } from './histogram.ts';
import type { Requests } from './requests.ts';

export function total<Item>(items: readonly Item[], amount: (item: Item) => number): number {
  return items.reduce((sum, item) => sum + amount(item), 0);
}

/** By the keys of Cassandra's `tablestats -F json`. A mean of nothing is NaN, which JSON makes null. */
export function tableStats(node: ClusterNode, requests: Requests, table: Table) {
  const { flusher } = node.store;
  const store = node.store.storeOf(table);
  const { sstables, frozen, active } = store;
  const memtables = active ? [active, ...frozen] : frozen;
  const { readMicros, writeMicros, liveRows, tombstones } = requests.of(table);
  const [reads, writes] = [countOf(readMicros), countOf(writeMicros)];
  const [live, dead] = [liveRows.recent, tombstones.recent];
  const bytes = total(sstables, ({ sizeBytes }) => sizeBytes);
  const repaired = repairedBytes(sstables, node.settledStamp());
  return {
    sstable_count: sstables.length,
    max_sstable_size: sstables.reduce((max, { sizeBytes }) => Math.max(max, sizeBytes), 0),
    space_used_live: bytes,
    space_used_total: bytes,
    number_of_partitions_estimate: total(store.sources, ({ partitions }) => partitions),
    memtable_cell_count: total(memtables, ({ stats }) => stats.entries),
    memtable_data_size: total(memtables, ({ sizeBytes }) => sizeBytes),
    memtable_switch_count: flusher.flushesOf(store),
    local_read_count: reads,
    local_read_latency_ms: meanOf(readMicros.recent) / 1000,
    local_write_count: writes,
    local_write_latency_ms: meanOf(writeMicros.recent) / 1000,
    local_read_write_ratio: writes === 0 ? 0 : reads / writes,
    pending_flushes: frozen.length,
    percent_repaired: bytes === 0 ? 100 : (100 * repaired) / bytes,
    bytes_repaired: repaired,
    bytes_unrepaired: bytes - repaired,
    bloom_filter_space_used: total(sstables, ({ summary }) => total(summary.bloom.parts, ([, length]) => length)),
    average_live_cells_per_slice_last_five_minutes: meanOf(live),
    maximum_live_cells_per_slice_last_five_minutes: percentilesOf(live).max,
    average_tombstones_per_slice_last_five_minutes: meanOf(dead),
    maximum_tombstones_per_slice_last_five_minutes: percentilesOf(dead).max,
    droppable_tombstone_ratio: bytes === 0 ? 0 : tombstoneBytes(node, table).droppable / bytes,
  };
}

export type TableStats = ReturnType<typeof tableStats>;

/** A file counts as repaired once its every write is settled. */
export function repairedBytes(sstables: readonly SSTable[], settledStamp: number): number {
  return total(sstables, ({ sizeBytes, stats }) => (stats.newestStamp <= settledStamp ? sizeBytes : 0));
}

/** Estimates the bytes of tombstones on disk, by what the newest tombstone of each file waits for. */
export function tombstoneBytes(node: ClusterNode, table: Table): Record<'grace' | 'settlement' | 'droppable', number> {
  const now = nowSeconds(node.local.env.clock);
  const bytes = { grace: 0, settlement: 0, droppable: 0 };
  for (const sstable of node.store.storeOf(table).sstables) {
    const { share, stamp } = deathsIn(sstable, now);
    const inGrace = stamp >= (now + 1 - node.graceSeconds(table)) * 1e6;
    const state = stamp < node.purgeableBefore(table) ? 'droppable' : inGrace ? 'grace' : 'settlement';
    bytes[state] += Math.round(share * sstable.sizeBytes);
  }
  return bytes;
}

function deathsIn({ stats, deathStamp }: SSTable, now: number): { share: number; stamp: number } {
  if (stats.liveUntil <= now) return { share: 1, stamp: deathStamp };
  return { share: Math.min(stats.deletions / stats.entries, 1), stamp: stats.lastDeathStamp };
}
