/** Runs a planned SELECT: binds it to spans, and reads them through filters and groups into a page. */
import { InvalidRequestError } from '../../base/errors.ts';
import type { Eventually } from '../../base/eventually.ts';
import type { Coordinator } from '../../cluster/coordinator.ts';
import type { Span } from '../../rows/keys.ts';
import type { ReadStats, RowSink } from '../../rows/read.ts';
import type { Column } from '../../schema/table.ts';
import type { ColumnSpec, QueryOptions, Result, SystemKeyspaces } from '../api.ts';
import type { Execution, PlannedOrigin } from '../context.ts';
import { readTable, type TableRead } from '../read-table.ts';
import type { Where } from '../where/where.ts';
import type { Grouping } from './grouping.ts';
import { Groups } from './groups.ts';
import { checkNearest, type NearestOrder } from './nearest.ts';
import { type Order, sortRows } from './ordering.ts';
import { type Limits, Page } from './page.ts';
import { decodePagingState, type PagingState, remainingSpans } from './paging-state.ts';
import { startReading } from './reading.ts';
import type { Output, Selection } from './selection.ts';
import { Sieve } from './sieve.ts';
import type { ResultWriter, WriterPool } from './writer-pool.ts';

export interface Query {
  readonly coordinator: Coordinator;
  readonly origin: PlannedOrigin;
  /** Set where it holds the table. */
  readonly system: SystemKeyspaces | undefined;
  readonly writers: WriterPool;
  readonly columns: readonly ColumnSpec[];
  /** One for each of `columns`, then those that only the sort needs. */
  readonly outputs: readonly Output[];
  /** Set where each output is a table's column as it is. */
  readonly wholeColumns: readonly Column[] | undefined;
  readonly selection: Selection;
  readonly where: Where;
  readonly distinct: boolean;
  /** Whether a row of the result stands for a group of rows. */
  readonly aggregates: boolean;
  readonly grouping: Grouping | undefined;
  readonly order: Order;
  readonly nearest: NearestOrder | undefined;
  /** Whether it orders the rows of several partitions, which takes all of them at once. */
  readonly sorts: boolean;
  readonly limit: (execution: Execution) => number;
  readonly perPartitionLimit: (execution: Execution) => number;
  readonly warnings: readonly string[] | undefined;
}

/** The page size by which some drivers ask for no paging. */
const MAX_PAGE_SIZE = 2 ** 31 - 1;
const ONE_ROW: Limits = { result: 1, partition: Infinity, page: Infinity };

export function runQuery(query: Query, execution: Execution): Eventually<Result> {
  const { where, selection, system } = query;
  const { options, nowSeconds } = execution;
  if (options.consistency === 'ANY') throw new InvalidRequestError('ANY ConsistencyLevel is only supported for writes');
  const limit = query.limit(execution);
  const perPartitionLimit = query.perPartitionLimit(execution);
  if (query.nearest) checkNearest(query, options.consistency, limit, perPartitionLimit);
  for (const check of selection.checks) check(execution);
  const filters = where.filters(execution);
  const resumed = options.pagingState && decodePagingState(options.pagingState);
  const spans = resumed && resumed.rows >= limit ? [] : spansToRead(query, execution, resumed);
  if (query.sorts && (spans.length > 0 || query.aggregates)) checkUnpaged(options);
  const limits = pageLimits(query, options, limit, perPartitionLimit);

  const out = query.writers.take();
  const reading = startReading(execution);
  const page = new Page(query.outputs, query.wholeColumns, reading, limits, resumed, out);
  const groups = query.aggregates ? new Groups(selection, query.grouping, reading, page) : undefined;
  let sink: RowSink = groups ?? page;
  if (filters.length > 0 || query.distinct) sink = new Sieve(filters, query.distinct, sink);

  const rowsWanted = groups ? undefined : Math.min(limits.result, limits.page, limits.partition);
  const lookup = where.lookup(filters);
  const command = { table: where.table, spans, reversed: query.order.reversed, nowSeconds, rowsWanted, lookup };
  try {
    const stats = system
      ? system.read(command, sink, options.user)
      : readTable(query, query.origin, execution, command, filters, sink, page);
    if (!(stats instanceof Promise)) return finish(query, options, stats, groups, page, limit, out);
    const finished = stats.then((late) => finish(query, options, late, groups, page, limit, out));
    finished.catch(() => query.writers.release(out));
    return finished;
  } catch (error) {
    query.writers.release(out);
    throw error;
  }
}

function spansToRead({ where, order }: Query, execution: Execution, resumed: PagingState | undefined): readonly Span[] {
  let spans: Span[];
  if (where.scans) spans = [where.tokens(execution)];
  else if (!order.reversed) spans = where.spans(where.partitions(execution), execution);
  else spans = where.spans(where.partitions(execution).toReversed(), execution).toReversed();
  return resumed ? remainingSpans(where, spans, resumed.key, order.reversed) : spans;
}

function checkUnpaged({ pageSize }: QueryOptions): void {
  if (pageSize > 0 && pageSize < MAX_PAGE_SIZE) {
    throw new InvalidRequestError(
      'Cannot page queries with both ORDER BY and a IN restriction on the partition key; ' +
        'you must either remove the ORDER BY or the IN and sort client side, or disable paging for this query',
    );
  }
}

function pageLimits(query: Query, { pageSize }: QueryOptions, limit: number, perPartitionLimit: number): Limits {
  if (query.aggregates && !query.grouping) return ONE_ROW;
  if (query.nearest) return { result: limit, partition: Infinity, page: Infinity };
  if (query.sorts) return { result: Infinity, partition: Math.min(limit, perPartitionLimit), page: Infinity };
  return { result: limit, partition: perPartitionLimit, page: pageSize > 0 ? pageSize : Infinity };
}

function finish(
  query: Query,
  { trace }: QueryOptions,
  stats: TableRead,
  groups: Groups | undefined,
  page: Page,
  limit: number,
  out: ResultWriter,
): Result {
  const { columns } = query;
  const warnings = stats.warnings ? [...(query.warnings ?? []), ...stats.warnings] : query.warnings;
  groups?.finish();
  const rowCount = query.sorts ? sortRows(out, columns.length, query.order, limit) : page.rowCount;
  const rows = out.cut();
  query.writers.give(out);
  if (trace) for (const activity of activitiesOf(stats)) trace.event(activity);
  return { kind: 'rows', columns, rowCount, rows, pagingState: page.pagingState, warnings };
}

function activitiesOf({ unaided, candidates, fromReplicas, liveRows, deadEntries, sstables }: ReadStats): string[] {
  const read = fromReplicas
    ? [`Read ${liveRows} live rows from the replicas`]
    : [
        `Merged data from memtables and ${sstables} sstables`,
        `Read ${liveRows} live rows and ${deadEntries} tombstone cells`,
      ];
  if (unaided) return [`Scanned the table rather than the index, since ${unaided}`, ...read];
  return candidates === undefined ? read : [`The index named ${candidates} candidates`, ...read];
}
