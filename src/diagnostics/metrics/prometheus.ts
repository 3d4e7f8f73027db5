/** A node's metrics in Prometheus's format. They are gathered at each scrape, so that requests pay nothing for them. */
import { Counter, Gauge, Registry } from 'prom-client';
import type { ClusterNode } from '../../cluster/cluster-node.ts';
import { mapInTurns, mapTables } from '../turns.ts';
import { countOf, type Distribution } from './histogram.ts';
import type { Requests } from './requests.ts';
import { tombstoneBytes, total } from './table-stats.ts';

type Series = readonly (readonly [labels: Record<string, string>, value: number])[];

/** From 16 µs to 17 s. Powers of two are edges of our own buckets. */
const BOUNDS_MICROS = [...Array.from({ length: 11 }, (_, i) => 4 ** (i + 2)), Infinity];

export const CONTENT_TYPE = Registry.PROMETHEUS_CONTENT_TYPE;

export async function gatherMetrics(node: ClusterNode, requests: Requests, slowQueries: number): Promise<string> {
  const families: Parameters<Add>[] = [];
  const add: Add = (...family) => void families.push(family);
  addRequests(add, Object.entries(requests.micros));
  add('slow_queries_total', 'Statements over the slow query threshold', slowQueries);
  addNode(add, node);
  await addTables(add, node, requests);
  return (await mapInTurns(node.local.env.clock, families, (family) => textOf(...family))).join('\n');
}

function textOf(short: string, help: string, values: number | Series): Promise<string> {
  const registry = new Registry();
  const series: Series = typeof values === 'number' ? [[{}, values]] : values;
  const labelNames = Object.keys(series.at(0)?.[0] ?? {});
  const options = { name: `cenotaph_${short}`, help, labelNames, registers: [registry] };
  const metric = /_(total|bucket|sum|count)$/.test(short) ? new Counter(options) : new Gauge(options);
  for (const [labels, value] of series) metric.inc(labels, value);
  return registry.metrics();
}

type Add = (name: string, help: string, values: number | Series) => void;

function addRequests(add: Add, kinds: readonly [string, Distribution][]): void {
  const buckets = kinds.flatMap(([kind, micros]) =>
    BOUNDS_MICROS.map((bound): Series[0] => [
      { kind, le: bound === Infinity ? '+Inf' : String(bound / 1e6) },
      countOf(micros, bound),
    ]),
  );
  const byKind = (value: (micros: Distribution) => number): Series =>
    kinds.map(([kind, micros]) => [{ kind }, value(micros)]);
  add('request_duration_seconds_bucket', 'Coordinated requests by their latency', buckets);
  add('request_duration_seconds_count', 'Coordinated requests', byKind(countOf));
  add(
    'request_duration_seconds_sum',
    'The time that they took',
    byKind(({ sum }) => sum / 1e6),
  );
}

function addNode(add: Add, node: ClusterNode): void {
  const { store, members, local } = node;
  const { compactor, flusher } = store;
  const up = members.filter(local.liveness.isUp).length;
  const settledStamp = node.settledStamp();
  const ageSeconds = (local.env.clock.nowMs() - settledStamp / 1000) / 1000;
  add('settlement_age_seconds', 'The age of the settled mark', settledStamp === 0 ? [] : Math.max(ageSeconds, 0));
  add('nodes', 'Members of the cluster', [
    [{ state: 'up' }, up],
    [{ state: 'down' }, members.length - up],
  ]);
  add('hinted_nodes', 'Nodes for which hints are stored', node.hints.targets.size);
  add('repair_received_bytes_total', 'Rows that repair has fetched', node.exchanges.moved.receivedBytes);
  add('repair_sent_bytes_total', 'Rows that repair has sent', node.exchanges.moved.sentBytes);
  add('disk_bytes', 'All SSTables', store.diskBytes);
  add('memory_bytes', 'What counts against the memory budget', store.memoryBytes);
  add('resident_memory_bytes', 'The whole process', process.memoryUsage.rss());
  add('damaged_tables', 'Tables with a damaged file', store.damage.size);
  add('flushes_total', 'Memtables flushed', flusher.completed);
  add('write_stalls_total', 'Times that writes waited for a flush', flusher.stalls);
  add('compactions_total', 'Compactions finished', compactor.totals.completed);
  add('compacted_bytes_total', 'Their input', compactor.totals.bytesIn);
  add('compactions_running', 'Compactions under way', compactor.active.size);
}

/** A table with no data and no requests has no series. */
async function addTables(add: Add, node: ClusterNode, requests: Requests): Promise<void> {
  const all = await mapTables(node, node.local.topology.tables.values(), (table) => ({
    labels: { keyspace: table.keyspace, table: table.name },
    store: node.store.storeOf(table),
    bytes: tombstoneBytes(node, table),
    ...requests.of(table),
  }));
  const tables = all.filter(({ store, readMicros }) => store.sources.length > 0 || readMicros.counts.length > 0);
  const addEach = (name: string, help: string, value: (each: (typeof tables)[0]) => number): void =>
    add(
      name,
      help,
      tables.map((each) => [each.labels, value(each)]),
    );
  addEach('table_reads_total', 'Pages read', ({ readMicros }) => countOf(readMicros));
  addEach('table_writes_total', 'Statements that wrote', ({ writeMicros }) => countOf(writeMicros));
  addEach('table_rows_read_total', 'Live rows that reads met', ({ liveRows }) => liveRows.sum);
  addEach('table_tombstones_read_total', 'Dead entries that reads met', ({ tombstones }) => tombstones.sum);
  addEach('table_sstables', 'Files', ({ store }) => store.sstables.length);
  addEach('table_disk_bytes', 'Their size', ({ store }) => total(store.sstables, ({ sizeBytes }) => sizeBytes));
  const blocked = tables.flatMap(({ labels, bytes }): Series =>
    (['grace', 'settlement'] as const).map((by) => [{ ...labels, by }, bytes[by]]),
  );
  add('purge_blocked_bytes', 'An estimate of the tombstones on disk that may not be purged yet', blocked);
}
