/**
 * `ORDER BY … ANN OF`. The vector index only proposes rows: they are read, filtered and ranked here by their exact
 * distances. Within one partition, or when filters turn down too many of those proposed, every matching row is ranked.
 */
import type { Consistency } from '../../base/consistency.ts';
import { InvalidRequestError } from '../../base/errors.ts';
import type { Slice } from '../../base/slice.ts';
import type { Ordering } from '../../cql/ast.ts';
import type { Filter } from '../../rows/filter.ts';
import { EVERYTHING } from '../../rows/keys.ts';
import type { Lookup } from '../../rows/lookup.ts';
import type { LiveRow, ReadCommand, ReadStats, RowSink, Verdict } from '../../rows/read.ts';
import { checkedFloatsOf, distanceOf, flawOf, floatsOf } from '../../rows/vectors.ts';
import { type Similarity, similarityOf } from '../../schema/indexes.ts';
import type { Column, Table } from '../../schema/table.ts';
import { UNSET } from '../api.ts';
import { columnOf, type Execution, type PlanContext, specOf } from '../context.ts';
import type { PlannedTerm } from '../terms/expression.ts';
import { planTerm } from '../terms/term.ts';
import type { Page } from './page.ts';
import { KeptRow } from './reading.ts';
import type { Query } from './run.ts';
import { Sieve } from './sieve.ts';

export interface NearestOrder {
  readonly column: Column;
  readonly vector: PlannedTerm;
}

interface Ranked {
  readonly distance: number;
  readonly key: Slice;
  readonly row: KeptRow;
}

const MAX_LIMIT = 1000;
/** Under filters, the index is asked for this many times the limit, and then for that many times more. */
const WIDENING = 8;
const MAX_PROPOSED = 4096;

export function planNearest(
  orderings: readonly Ordering[],
  table: Table,
  context: PlanContext,
): NearestOrder | undefined {
  const planned = orderings.flatMap(({ column: name, annOf }) => {
    if (!annOf) return [];
    const column = columnOf(table, name);
    return { column, vector: planTerm(annOf, specOf(table, column), context) };
  });
  if (planned.length === 0) return undefined;
  if (planned.length > 1) throw new InvalidRequestError('Cannot specify more than one ANN ordering');
  if (orderings.length > 1) throw new InvalidRequestError('ANN ordering does not support any other ordering');
  if (orderings[0].descending) throw new InvalidRequestError('Descending ANN ordering is not supported');
  return planned[0];
}

export function checkNearest(query: Query, consistency: Consistency, limit: number, perPartitionLimit: number): void {
  if (query.aggregates) throw new InvalidRequestError('Top-K queries can not be run with aggregation');
  if (consistency === 'SERIAL' || consistency === 'LOCAL_SERIAL') {
    throw new InvalidRequestError(
      `Top-K queries can only be run with consistency level ONE/LOCAL_ONE. Consistency level ${consistency} was used.`,
    );
  }
  if (limit === Infinity) {
    throw new InvalidRequestError(
      'Top-K queries must have a limit specified and the limit must be less than the query page size',
    );
  }
  if (perPartitionLimit !== Infinity)
    throw new InvalidRequestError('Top-K queries do not support per-partition limits');
  if (limit > MAX_LIMIT) {
    throw new InvalidRequestError(
      `Use of ANN OF in an ORDER BY clause requires a LIMIT that is not greater than ${MAX_LIMIT}. LIMIT was ${limit}`,
    );
  }
}

/** Adds the `rowsWanted` nearest of the rows that `command` and `filters` select to the page. */
export async function readNearest(
  query: Query,
  execution: Execution,
  command: ReadCommand,
  filters: readonly Filter[],
  page: Page,
): Promise<ReadStats> {
  const { where, coordinator } = query;
  const { column, vector } = query.nearest!;
  const value = vector.evaluate(execution);
  if (value === null || value === UNSET || value.length === 0) {
    throw new InvalidRequestError(`Unsupported ${value === UNSET ? 'unset' : 'null'} value for column ${column.name}`);
  }
  const index = where.indexes.on(column).find(({ isVector }) => isVector)!.index;
  const limit = command.rowsWanted!;
  const ranking = new Ranking(query, column, value, similarityOf(index), limit);
  const sink = filters.length > 0 ? new Sieve(filters, false, ranking) : ranking;
  const read = async (lookup: Lookup | undefined): Promise<ReadStats> => {
    ranking.best = [];
    return coordinator.read({ ...command, rowsWanted: undefined, lookup }, execution.options.consistency, sink);
  };

  const [span] = command.spans;
  const isWhole = filters.length === 0 && span?.from === EVERYTHING.from && span.to === EVERYTHING.to;
  let stats: ReadStats | undefined;
  for (let count = isWhole ? limit : WIDENING * limit; where.scans && count <= MAX_PROPOSED; count *= WIDENING) {
    const proposed = await read({ kind: 'nearest', index: index.id, vector: value.toString('latin1'), count });
    if (ranking.best.length >= limit || proposed.unaided || (isWhole && proposed.candidates! < count)) {
      stats = proposed;
      break;
    }
  }
  stats ??= await read(command.lookup);
  for (const { row, key } of ranking.best) page.add(row, { key });
  return stats;
}

class Ranking implements RowSink {
  /** Nearest first. */
  best: Ranked[] = [];
  private readonly target: Float32Array;

  constructor(
    private readonly query: Query,
    private readonly column: Column,
    target: Buffer,
    private readonly similarity: Similarity,
    private readonly limit: number,
  ) {
    this.target = checkedFloatsOf(target, similarity);
  }

  accept(row: LiveRow): Verdict {
    const { best, similarity } = this;
    const value = row.value(this.column);
    if (!value?.length) return 'continue';
    const vector = floatsOf(value);
    const distance = distanceOf(this.target, vector, similarity);
    const place = best.findLastIndex((other) => other.distance <= distance) + 1;
    if (place >= this.limit || flawOf(vector, similarity)) return 'continue';
    const { columns, timedColumns } = this.query.selection;
    const kept = new KeptRow();
    kept.keep(row, columns, timedColumns);
    best.splice(place, 0, { distance, key: row.key.prefix(), row: kept });
    if (best.length > this.limit) best.pop();
    return 'continue';
  }
}
