/** `nodetool tablestats`, with Cassandra's labels and JSON keys. */
import { Option } from 'commander';
import { groupBy } from '../../diagnostics/group-by.ts';
import type { TableStats } from '../../diagnostics/metrics/table-stats.ts';
import { SetupError } from '../../server/setting-kinds.ts';
import { wholeNumber } from '../flags.ts';
import { formatSize } from '../output.ts';
import { HUMAN_READABLE, type ResultOf, type SizeFlags, type Tool } from './tool.ts';

type Key = keyof TableStats;
type Entry = ResultOf<'tablestats'>[number];
type Kind = 'count' | 'size' | 'ms' | 'mean' | 'ratio';

const LINES: Readonly<Record<Key, readonly [label: string, Kind]>> = {
  sstable_count: ['SSTable count', 'count'],
  max_sstable_size: ['Max SSTable size', 'size'],
  space_used_live: ['Space used (live)', 'size'],
  space_used_total: ['Space used (total)', 'size'],
  number_of_partitions_estimate: ['Number of partitions (estimate)', 'count'],
  memtable_cell_count: ['Memtable cell count', 'count'],
  memtable_data_size: ['Memtable data size', 'size'],
  memtable_switch_count: ['Memtable switch count', 'count'],
  local_read_count: ['Local read count', 'count'],
  local_read_latency_ms: ['Local read latency', 'ms'],
  local_write_count: ['Local write count', 'count'],
  local_write_latency_ms: ['Local write latency', 'ms'],
  local_read_write_ratio: ['Local read/write ratio', 'ratio'],
  pending_flushes: ['Pending flushes', 'count'],
  percent_repaired: ['Percent repaired', 'mean'],
  bytes_repaired: ['Bytes repaired', 'size'],
  bytes_unrepaired: ['Bytes unrepaired', 'size'],
  bloom_filter_space_used: ['Bloom filter space used', 'size'],
  average_live_cells_per_slice_last_five_minutes: ['Average live cells per slice (last five minutes)', 'mean'],
  maximum_live_cells_per_slice_last_five_minutes: ['Maximum live cells per slice (last five minutes)', 'count'],
  average_tombstones_per_slice_last_five_minutes: ['Average tombstones per slice (last five minutes)', 'mean'],
  maximum_tombstones_per_slice_last_five_minutes: ['Maximum tombstones per slice (last five minutes)', 'count'],
  droppable_tombstone_ratio: ['Droppable tombstone ratio', 'ratio'],
};

const KEYS = Object.keys(LINES) as Key[];
const RULE = '----------------';
/** Sort keys that Cassandra names otherwise than in its JSON. */
const SORT_ALIASES: Readonly<Record<string, Key>> = {
  reads: 'local_read_count',
  writes: 'local_write_count',
  read_latency: 'local_read_latency_ms',
  write_latency: 'local_write_latency_ms',
};

interface Flags extends SizeFlags {
  readonly i?: true;
  readonly sort?: string;
  readonly top?: number;
}

export function addTablestats({ add, ask, show }: Tool): void {
  const sortKeys = [...KEYS, ...Object.keys(SORT_ALIASES), 'full_name', 'table_name'];
  add('tablestats [keyspace.table...]', "show each table's files, traffic and tombstones")
    .alias('cfstats')
    .option('-i', 'all tables but those named')
    .option(...HUMAN_READABLE)
    .addOption(new Option('-s, --sort <KEY>', 'list tables by this, greatest first').choices(sortKeys))
    .option('-t, --top <N>', 'only the first of those', wholeNumber())
    .action(async (names: string[], flags: Flags) => {
      const { sort, top } = flags;
      if (top !== undefined && sort === undefined) throw new SetupError('--top needs a key to --sort by');
      const entries = await ask('tablestats', { names, ignore: flags.i });
      const head = [`Total number of tables: ${entries.length}`, RULE];
      if (sort === undefined) {
        const keyspaces = [...groupBy(entries, ({ keyspace }) => keyspace)];
        const data = Object.fromEntries(keyspaces.map(([name, tables]) => [name, keyspaceData(tables)]));
        return show({ total_number_of_tables: entries.length, ...data }, () => [
          ...head,
          ...keyspaces.flatMap(([name, tables]) => keyspaceLines(name, tables, flags)),
        ]);
      }
      const chosen = entries.toSorted(orderBy(sort)).slice(0, top);
      const data = Object.fromEntries(chosen.map((entry) => [fullName(entry), entry.stats]));
      return show({ total_number_of_tables: entries.length, ...data }, () => [
        ...head,
        ...chosen.flatMap((entry) => tableLines('\t', fullName(entry), entry.stats, flags)),
        RULE,
      ]);
    });
}

function fullName({ keyspace, table }: Entry): string {
  return `${keyspace}.${table}`;
}

function orderBy(sort: string): (a: Entry, b: Entry) => number {
  if (sort === 'full_name') return (a, b) => fullName(b).localeCompare(fullName(a));
  if (sort === 'table_name') return (a, b) => b.table.localeCompare(a.table);
  const key = SORT_ALIASES[sort] ?? sort;
  return (a, b) => b.stats[key] - a.stats[key];
}

function keyspaceData(tables: readonly Entry[]) {
  const sum = (amount: (stats: TableStats) => number) => tables.reduce((all, { stats }) => all + amount(stats), 0);
  const latency = (kind: 'read' | 'write'): number => {
    const weight = (stats: TableStats) => (stats[`local_${kind}_latency_ms`] ? stats[`local_${kind}_count`] : 0);
    return sum((stats) => weight(stats) * stats[`local_${kind}_latency_ms`]) / sum(weight);
  };
  return {
    read_count: sum((stats) => stats.local_read_count),
    read_latency_ms: latency('read'),
    write_count: sum((stats) => stats.local_write_count),
    write_latency_ms: latency('write'),
    pending_flushes: sum((stats) => stats.pending_flushes),
    tables: Object.fromEntries(tables.map(({ table, stats }) => [table, stats])),
  };
}

function keyspaceLines(name: string, tables: readonly Entry[], flags: Flags): string[] {
  const totals = keyspaceData(tables);
  return [
    `Keyspace: ${name}`,
    `\tRead Count: ${totals.read_count}`,
    `\tRead Latency: ${totals.read_latency_ms.toFixed(3)} ms`,
    `\tWrite Count: ${totals.write_count}`,
    `\tWrite Latency: ${totals.write_latency_ms.toFixed(3)} ms`,
    `\tPending Flushes: ${totals.pending_flushes}`,
    ...tables.flatMap(({ table, stats }) => tableLines('\t\t', table, stats, flags)),
    RULE,
  ];
}

function tableLines(indent: string, name: string, stats: TableStats, { humanReadable }: Flags): string[] {
  const lines = KEYS.map((key) => {
    const [label, kind] = LINES[key];
    // JSON has made null of NaN.
    return `${indent}${label}: ${formatValue(stats[key] ?? NaN, kind, humanReadable)}`;
  });
  return [`${indent}Table: ${name}`, lines.join('\n'), ''];
}

function formatValue(value: number, kind: Kind, humanReadable = false): string {
  if (kind === 'ms') return `${value.toFixed(3)} ms`;
  if (kind === 'ratio') return value.toFixed(5);
  if (kind === 'mean') return Number.isInteger(value) ? value.toFixed(1) : String(value);
  return kind === 'size' && humanReadable ? formatSize(value) : String(value);
}
