/** Says why a table's tombstones are still on disk, and until when. */
import type { ClusterNode } from '../../cluster/cluster-node.ts';
import type { Member } from '../../cluster/metadata/state.ts';
import { formatAddress } from '../../env/network.ts';
import { isCounterTable, type Table } from '../../schema/table.ts';
import type { PurgeCounts } from './purge-census.ts';
import type { PurgeBlock } from './report.ts';

const MAX_FILES = 3;

/** `obstacles` are what keeps the cluster from settling. */
export function purgeBlocks(
  node: ClusterNode,
  obstacles: readonly string[],
  table: Table,
  shares: readonly { readonly member: Member; readonly purge: PurgeCounts }[],
): PurgeBlock[] {
  const total = (count: (purge: PurgeCounts) => number): number =>
    Math.round(shares.reduce((sum, { purge }) => sum + count(purge), 0));
  const inGrace = total((purge) => purge.inGrace);
  const unsettled = total((purge) => purge.unsettled);
  const compact = `cenotaph nodetool compact ${table.keyspace} ${table.name}`;
  const overlaps = shares.flatMap(({ member, purge }) =>
    Object.entries(purge.overlapped).map(([file, tombstones]): PurgeBlock => ({
      by: 'overlap',
      tombstones: Math.round(tombstones),
      reason: `Older versions of their rows are in ${file} on ${formatAddress(member)}, until one compaction takes both: ${compact}`,
    })),
  );
  const blocks: PurgeBlock[] = isCounterTable(table)
    ? [{ by: 'counter', tombstones: inGrace + unsettled, reason: 'The deletion of a counter is never purged' }]
    : [
        obstacles.length > 0
          ? { by: 'replica', tombstones: inGrace + unsettled, reason: obstacles.join('. ') }
          : {
              by: 'replica',
              tombstones: unsettled,
              reason: 'Their grace is over, and the next round of repair frees them: cenotaph nodetool repair',
            },
        graceBlock(node, table, inGrace, shares),
        ...overlaps.toSorted((a, b) => b.tombstones - a.tombstones).slice(0, MAX_FILES),
        {
          by: 'compaction',
          tombstones: total((purge) => purge.due),
          reason: `Nothing blocks them, and they go when their file is next compacted: ${compact}`,
        },
      ];
  return blocks.filter(({ tombstones }) => tombstones > 0);
}

function graceBlock(
  node: ClusterNode,
  table: Table,
  tombstones: number,
  shares: readonly { readonly purge: PurgeCounts }[],
): PurgeBlock {
  const seconds = node.graceSeconds(table);
  const setting =
    seconds > table.options.gc_grace_seconds ? `--min-grace is ${seconds} s` : `gc_grace_seconds is ${seconds}`;
  const untilMs = Math.max(0, ...shares.map(({ purge }) => purge.lastFreeMs));
  const firstMs = Math.min(untilMs, ...shares.map(({ purge }) => purge.firstFreeMs));
  const [first, last] = [firstMs, untilMs].map((ms) =>
    new Date(Math.ceil(ms / 1000) * 1000).toISOString().replace('.000', ''),
  );
  const until = first === last ? last : `${first} for the first and ${last} for the last`;
  return { by: 'grace', tombstones, reason: `${setting}, so their grace lasts until ${until}`, untilMs };
}
