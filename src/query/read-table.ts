/** Reads a user's table for one page of a SELECT, and reports the read. */
import type { Eventually } from '../base/eventually.ts';
import type { Slice } from '../base/slice.ts';
import type { Filter } from '../rows/filter.ts';
import type { LiveRow, ReadCommand, ReadStats, RowSink, Verdict } from '../rows/read.ts';
import type { Execution, PlannedOrigin } from './context.ts';
import { readNearest } from './select/nearest.ts';
import type { Page } from './select/page.ts';
import type { Query } from './select/run.ts';
import { checkTombstones } from './strict/tombstones.ts';

export interface TableRead extends ReadStats {
  readonly warnings?: readonly string[];
}

export function readTable(
  query: Query,
  origin: PlannedOrigin,
  execution: Execution,
  command: ReadCommand,
  filters: readonly Filter[],
  sink: RowSink,
  page: Page,
): Eventually<TableRead> {
  const isCounted = execution.options.trace !== undefined || origin.context.limits.strict;
  if (isCounted && !query.nearest && !command.table.view) return readCounted(query, execution, command, filters, sink);
  const startMs = origin.nowMs();
  const stats = query.nearest
    ? readNearest(query, execution, command, filters, page)
    : query.coordinator.read(command, execution.options.consistency, sink);
  if (stats instanceof Promise) return stats.then((late) => origin.read(command, late, startMs));
  return origin.read(command, stats, startMs);
}

/** Also counts the tombstones that Cassandra would have scanned. Observers are told the time of the read alone. */
async function readCounted(
  query: Query,
  execution: Execution,
  command: ReadCommand,
  filters: readonly Filter[],
  sink: RowSink,
): Promise<TableRead> {
  const { origin, coordinator, grouping } = query;
  const startMs = origin.nowMs();
  let until: Slice | undefined;
  const accept = (row: LiveRow): Verdict => {
    const verdict = sink.accept(row);
    if (verdict === 'stop') until = row.key.copy();
    return verdict;
  };
  const stats = await coordinator.read(command, execution.options.consistency, grouping ? { accept } : sink);
  origin.read(command, stats, startMs);
  const warnings = await checkTombstones(query, execution, command, filters, until);
  return warnings.length > 0 ? Object.assign(stats, { warnings }) : stats;
}
