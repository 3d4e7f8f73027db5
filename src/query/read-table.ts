/** Reads a user's table for one page of a SELECT, and reports the read. */
import type { Eventually } from '../base/eventually.ts';
import type { Filter } from '../rows/filter.ts';
import type { ReadCommand, ReadStats, RowSink } from '../rows/read.ts';
import type { Execution, PlannedOrigin } from './context.ts';
import { readNearest } from './select/nearest.ts';
import type { Page } from './select/page.ts';
import type { Query } from './select/run.ts';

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
  const startMs = origin.nowMs();
  const stats = query.nearest
    ? readNearest(query, execution, command, filters, page)
    : query.coordinator.read(command, execution.options.consistency, sink);
  if (stats instanceof Promise) return stats.then((late) => origin.read(command, late, startMs));
  return origin.read(command, stats, startMs);
}
