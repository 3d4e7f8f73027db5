/** Says how many tombstones Cassandra would have scanned for a page and, if strict, warns or fails as it would. */
import { Slice } from '../../base/slice.ts';
import type { TombstoneCount } from '../../cluster/read/tombstone-counts.ts';
import type { Filter } from '../../rows/filter.ts';
import { isStaticRow, partitionOf, sharesPartition } from '../../rows/keys.ts';
import { partitionLiterals, tokenOf } from '../../rows/partition-text.ts';
import type { ReadCommand } from '../../rows/read.ts';
import type { Table } from '../../schema/table.ts';
import type { TallyRules } from '../../storage/tombstones/cassandra-tally.ts';
import { literalOf } from '../../types/native.ts';
import type { Execution } from '../context.ts';
import { decodePagingState } from '../select/paging-state.ts';
import type { Query } from '../select/run.ts';
import { TombstoneOverwhelmingError } from './limits.ts';
import { queriedColumns, queryText } from './query-text.ts';
import { type PageShape, rehearse } from './rehearsal.ts';

/** The page in which Cassandra reads an aggregate's rows, if the client asks for none. */
const AGGREGATE_PAGE_ROWS = 10_000;
const MAX_QUERY_CHARACTERS = 512;

/** Returns the warnings for the client. `until` is the row at which a page of groups ended. */
export async function checkTombstones(
  query: Query,
  execution: Execution,
  command: ReadCommand,
  filters: readonly Filter[],
  until: Slice | undefined,
): Promise<string[]> {
  const { coordinator, limits, env } = query.origin.context;
  const { trace, consistency, user } = execution.options;
  const { table } = command;
  const rules: TallyRules = {
    nowSeconds: command.nowSeconds,
    most: limits.tombstoneFailureThreshold,
    queried: queriedColumns(query)?.map(({ id }) => id),
    onlyQueriedStatics: query.where.restrictsClustering || query.where.restrictions.others.some(isRegular),
    slices: filters.find((filter) => filter.kind === 'clustering')?.spans,
  };
  const warnings: string[] = [];
  const total = { tombstones: 0, liveRows: 0, verdict: '' };
  for await (const { extents, rows } of rehearse(coordinator, shapeOf(query, execution, command, filters, until))) {
    const { tombstones, liveRows, last } = await coordinator.tombstones.count(table, extents, rules);
    total.tombstones += tombstones;
    total.liveRows += liveRows;
    const fails = tombstones > limits.tombstoneFailureThreshold;
    if (!last || (!fails && tombstones <= limits.tombstoneWarnThreshold)) continue;
    total.verdict = fails ? ', and failed (see tombstone_failure_threshold)' : ' (see tombstone_warn_threshold)';
    if (limits.strict) {
      const partition = Slice.of(Buffer.from(last.partition, 'base64'));
      const text = queryText(query, execution, partition, rows);
      if (fails) {
        trace?.event(
          `Scanned over ${rules.most} tombstones for query ${text}; query aborted (see tombstone_failure_threshold)`,
        );
        env.log.error(
          `TombstoneOverwhelmingException: Scanned over ${tombstones} tombstones during query '${text}' (last scanned row token was ${tokenOf(partition)} and partion key was (${keyText(table, partition, last)})); query aborted`,
        );
        throw new TombstoneOverwhelmingError(
          coordinator.self,
          consistency,
          coordinator.tombstones.replicasNeeded(table, partition, consistency),
        );
      }
      const isMasked = user && !user.rights.unmasks(table) && table.partitionKey.some(({ mask }) => mask);
      const warning = `Read ${liveRows} live rows and ${tombstones} tombstone cells for query ${text.slice(0, MAX_QUERY_CHARACTERS)}; token ${isMasked ? '?' : tokenOf(partition)} (see tombstone_warn_threshold)`;
      env.log.warn(warning);
      warnings.push(warning);
    }
    if (fails) break;
  }
  const least = command.lookup ? 'at least ' : '';
  trace?.event(
    `Cassandra would have scanned ${least}${total.tombstones} tombstones for ${total.liveRows} live rows${total.verdict}`,
  );
  return warnings;
}

function isRegular({ columns }: Query['where']['restrictions']['others'][number]): boolean {
  return columns.some(({ kind }) => kind === 'regular');
}

function shapeOf(
  query: Query,
  execution: Execution,
  command: ReadCommand,
  filters: readonly Filter[],
  until: Slice | undefined,
): PageShape {
  const { pageSize, pagingState } = execution.options;
  const resumed = pagingState && decodePagingState(pagingState);
  // A static row that stood alone was the last of its partition.
  const ended = resumed && isStaticRow(resumed.key) ? query.where.keys.after(partitionOf(resumed.key)) : undefined;
  const [first, ...later] = command.spans;
  const spans =
    ended && first && sharesPartition(ended, first.from) ? [{ from: ended, to: first.to }, ...later] : command.spans;
  const common = { command: { ...command, spans }, filters, scans: query.where.scans };
  if (query.aggregates) {
    const rowsPerPartition = query.distinct ? 1 : Infinity;
    const rows = pageSize > 0 ? pageSize : AGGREGATE_PAGE_ROWS;
    return { ...common, rows, rowsPerPartition, resumedRows: 0, thereafter: 'next-row', until };
  }
  const limit = query.sorts ? Infinity : query.limit(execution);
  const isPaged = pageSize > 0 && pageSize < limit && !query.sorts;
  const rowsPerPartition = query.perPartitionLimit(execution);
  const resumesPartition = resumed && command.spans.at(0)?.from.startsWith(partitionOf(resumed.key));
  return {
    ...common,
    rows: isPaged ? Math.min(pageSize, limit - (resumed?.rows ?? 0)) : limit,
    rowsPerPartition,
    resumedRows: resumesPartition ? resumed.rowsInPartition : 0,
    // Without paging, Cassandra asks every partition for the whole limit at once.
    thereafter: isPaged ? 'nothing' : 'next-partition',
  };
}

function keyText(table: Table, partition: Slice, { names }: NonNullable<TombstoneCount['last']>): string {
  const key = partitionLiterals(table, partition).map(unquoted).join(', ');
  const row = names.map((name, i) => unquoted(literalOf(table.clustering[i].type, Buffer.from(name, 'base64'))));
  return row.length > 0 ? [`(${key})`, ...row].join(', ') : key;
}

function unquoted(literal: string): string {
  return literal.replace(/^'(.*)'$/s, '$1');
}
