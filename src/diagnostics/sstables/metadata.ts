/** What `sstablemetadata` shows of a file, by Cassandra's labels. */
import type { Slice } from '../../base/slice.ts';
import { tokenOf } from '../../rows/partition-text.ts';
import type { Column } from '../../schema/table.ts';
import { percentilesOf } from '../metrics/histogram.ts';
import { keyString } from './key-text.ts';
import type { OfflineFile } from './offline.ts';
import { Tally } from './tally.ts';

export interface MetadataOptions {
  readonly nowMs: number;
  readonly graceSeconds: number;
  readonly timestampsPerMs: number;
}

export function metadataOf(file: OfflineFile, options: MetadataOptions): Record<string, string | number> {
  const { table, sstable } = file;
  const { nowMs, graceSeconds, timestampsPerMs } = options;
  const tally = new Tally(Math.floor(nowMs / 1000), (nowMs + 1) * 1000 - graceSeconds * 1e6).add(file.scan);
  const timestamp = (value: number) => `${formatDate(new Date(value / timestampsPerMs))} (${value})`;
  const token = (key: Slice | undefined) => (key ? `${tokenOf(key)} (${keyString(table, key)})` : 'none');
  const types = (columns: readonly Column[]) => columns.map(({ type }) => type.cql).join(', ');
  const named = (wanted: Column['kind']) =>
    table.columns.flatMap(({ kind, name, type }) => (kind === wanted ? `${name}:${type.cql}` : [])).join(', ');
  const spread = (histogram: Tally['partitionBytes']) => {
    const { min, p50, p99, max } = percentilesOf(histogram);
    return `min ${min}, 50th ${p50}, 99th ${p99}, max ${max}`;
  };
  return {
    SSTable: sstable.path.replace(/-Data\.db$/, ''),
    Partitioner: 'org.apache.cassandra.dht.Murmur3Partitioner',
    Size: sstable.sizeBytes,
    Partitions: tally.partitions,
    Rows: tally.rows,
    Tombstones: tally.tombstones,
    Cells: tally.cells,
    'Minimum timestamp': timestamp(tally.minTimestamp),
    'Maximum timestamp': timestamp(tally.maxTimestamp),
    'TTL min': Math.min(tally.minTtl, tally.maxTtl),
    'TTL max': tally.maxTtl,
    'First token': token(tally.first),
    'Last token': token(tally.last),
    'Estimated droppable tombstones': tally.droppable / Math.max(tally.cells + tally.tombstones, 1),
    totalColumnsSet: tally.columnsSet,
    totalRows: tally.rows,
    'Partition Size': spread(tally.partitionBytes),
    'Column Count': spread(tally.partitionCells),
    'Estimated cardinality': tally.partitions,
    KeyType: types(table.partitionKey),
    ClusteringTypes: `[${types(table.clustering)}]`,
    StaticColumns: named('static'),
    RegularColumns: named('regular'),
  };
}

/** As `01/31/2027 15:04:05`, in UTC. */
function formatDate(date: Date): string {
  return Number.isNaN(date.getTime())
    ? 'no date'
    : date.toISOString().replace(/^(.+)-(..)-(..)T(.{8}).*/, '$2/$3/$1 $4');
}
