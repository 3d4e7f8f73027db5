/** One node's part in a report: it counts the ranges that fall to it, and says what its statements have done. */
import { compareSlices } from '../../base/slice.ts';
import type { ClusterNode } from '../../cluster/cluster-node.ts';
import { nowSeconds } from '../../env/clock.ts';
import { rehearse } from '../../query/strict/rehearsal.ts';
import {
  greater,
  hasPartition,
  isEmpty,
  isWithinPartition,
  lesser,
  sharesPartition,
  type Span,
} from '../../rows/keys.ts';
import type { Table } from '../../schema/table.ts';
import { strataOf } from '../../storage/tombstones/strata.ts';
import { TombstoneWalk } from '../../storage/tombstones/walk.ts';
import { mapInTurns } from '../turns.ts';
import { Census, type TableCounts } from './census.ts';
import type { Ledger } from './ledger.ts';
import { PurgeCensus } from './purge-census.ts';
import type { ReaderReport, WriterReport } from './report.ts';
import type { ReadSample, StatementRecord } from './statement-record.ts';

export interface TableShare {
  readonly table: number;
  readonly counts: TableCounts | undefined;
  readonly writers: readonly WriterReport[];
}

export interface TableReader extends ReaderReport {
  readonly table: number;
}

/** A share with more entries is sampled, in so many stretches. */
const MAX_ENTRIES = 256_000;
const STRATA = 128;
const MAX_READERS = 20;
/** Cassandra's default `tombstone_failure_threshold`. A sampled read is followed no further. */
const MAX_READ_TOMBSTONES = 100_000;

/** Each range falls to the first of its replicas that is among the `examiners`, which are host ids. */
export async function examineShare(
  node: ClusterNode,
  ledger: Ledger,
  numbers: readonly number[],
  examiners: readonly string[],
): Promise<TableShare[]> {
  const { local } = node;
  const records = ledger.byTable();
  const shares: TableShare[] = [];
  await mapInTurns(local.env.clock, numbers, async (number) => {
    const table = local.topology.tables.get(number);
    if (table === undefined) return;
    const spans = local
      .placementOf(table)
      .where(({ current }) => current.replicas.find(({ id }) => examiners.includes(id))?.id === local.id);
    const counts = await unlessDropped(node, number, count(node, table, spans));
    const writers = (records.get(number) ?? []).flatMap(({ writer }) => writer ?? []);
    if (counts || writers.length > 0) shares.push({ table: number, counts, writers });
  });
  return shares;
}

/** Goes through the sampled reads of this node's busiest statements again, as Cassandra would now. */
export async function examineReaders(
  node: ClusterNode,
  ledger: Ledger,
  numbers: readonly number[],
): Promise<TableReader[]> {
  const records = ledger.byTable();
  const busiest = numbers.flatMap((number) =>
    (records.get(number) ?? [])
      .filter(({ samples }) => samples.length > 0)
      .toSorted((a, b) => b.executions - a.executions)
      .slice(0, MAX_READERS),
  );
  const found = await mapInTurns(node.local.env.clock, busiest, async (record) => {
    const { table, text: statement, executions, estimated } = record;
    const tombstones = await unlessDropped(node, table, mostScanned(node, record));
    return tombstones ? [{ table, statement, executions, estimated, tombstones }] : [];
  });
  return found.flat();
}

function unlessDropped<T>({ local }: ClusterNode, table: number, work: Promise<T>): Promise<T | undefined> {
  return work.catch((error: unknown) => (local.topology.tables.has(table) ? Promise.reject(error) : undefined));
}

async function count(node: ClusterNode, table: Table, spans: readonly Span[]): Promise<TableCounts | undefined> {
  const { clock } = node.local.env;
  const store = node.store.storeOf(table);
  const { sources } = store;
  if (sources.length === 0 || spans.length === 0) return undefined;
  const dueBefore = node.purgeableBefore(table);
  const purge = new PurgeCensus(store, { now: clock.nowMs() * 1000, grace: node.graceSeconds(table) * 1e6, dueBefore });
  const census = new Census(table, nowSeconds(clock), purge);
  const walk = new TombstoneWalk(node.store, clock, table, census);

  const most = sources.reduce((sum, { stats }) => sum + stats.entries + stats.deletions, 0);
  const strata = most > MAX_ENTRIES ? await strataOf(store, clock, spans, STRATA) : [];
  if (strata.reduce((sum, { size }) => sum + size, 0) <= MAX_ENTRIES) {
    for (const span of spans) await walk.walk(span);
    return census.finish(false);
  }
  for (const { from, to, last, size } of strata) {
    const sample = Math.min(size, MAX_ENTRIES / STRATA);
    const end = walk.versions + sample;
    census.scale = size / sample;
    census.partitionScale = hasPartition(from) && sharesPartition(from, last) ? census.scale : 1;
    for (const span of spans) {
      const piece = { from: greater(span.from, from), to: lesser(span.to, to) };
      if (!isEmpty(piece)) await walk.walk(piece, end);
    }
  }
  return census.finish(true);
}

async function mostScanned(node: ClusterNode, { table: number, samples }: StatementRecord): Promise<number> {
  const table = node.local.topology.tables.get(number);
  let most = 0;
  if (table === undefined || table.view) return most;
  const now = nowSeconds(node.local.env.clock);
  for (const { spans, reversed, rows } of samples.filter(isFirstOfItsKind)) {
    const reads = rehearse(node, {
      command: { table, spans, reversed, nowSeconds: now, rowsWanted: rows },
      scans: !spans.every(isWithinPartition),
      filters: [],
      rows,
      rowsPerPartition: Infinity,
      resumedRows: 0,
      thereafter: 'nothing',
    });
    for await (const { extents } of reads) {
      const { tombstones } = await node.tombstones.count(table, extents, {
        nowSeconds: now,
        most: MAX_READ_TOMBSTONES,
      });
      most = Math.max(most, tombstones);
    }
  }
  return most;
}

function isFirstOfItsKind({ spans: [span] }: ReadSample, index: number, all: readonly ReadSample[]): boolean {
  const startsAlike = ({ spans }: ReadSample): boolean =>
    spans.length > 0 && compareSlices(spans[0].from, span.from) === 0;
  return span !== undefined && all.findIndex(startsAlike) === index;
}
