/** Which restrictions each kind of statement accepts. The order of the checks decides which error a user sees. */
import { InvalidRequestError } from '../../base/errors.ts';
import type { Relation } from '../../cql/ast.ts';
import type { Column, Table } from '../../schema/table.ts';
import { FLOAT } from '../../types/types.ts';
import type { PlanContext } from '../context.ts';
import type { IndexUse } from './index-use.ts';
import { planRelation } from './relations.ts';
import { namesOf, positionOf, restrict, type Restriction, unrestricted } from './restriction.ts';

export interface Usage {
  readonly statement: 'SELECT' | 'UPDATE' | 'DELETE';
  /** Whether the statement reads or writes static columns, and none that belongs to a row. */
  readonly onlyStatic: boolean;
  readonly allowFiltering?: boolean;
  /** Plans any `ORDER BY … ANN OF`, whose markers follow those of the relations, and gives its column. */
  readonly planNearest?: () => Column | undefined;
}

export interface Restrictions {
  /** At most one. */
  readonly token: readonly Restriction[];
  readonly partition: readonly Restriction[];
  readonly clustering: readonly Restriction[];
  readonly others: readonly Restriction[];
}

/** Restrictions, and how they are to be met. */
interface Analysis {
  readonly table: Table;
  readonly restrictions: Restrictions;
  readonly scans: boolean;
  readonly filtered: readonly Restriction[];
  readonly indexes: IndexUse;
  /** Whether an index can meet any restriction, or gives the order. */
  readonly hasIndex: boolean;
  readonly usesIndex: boolean;
  readonly nearest: Column | undefined;
}

const MAX_RELATIONS = 10_000;

export function needsFilteringError(): InvalidRequestError {
  return new InvalidRequestError(
    'Cannot execute this query as it might involve data filtering and thus may have unpredictable performance. ' +
      'If you want to execute this query despite the performance unpredictability, use ALLOW FILTERING',
  );
}

export function gatherRestrictions(
  relations: readonly Relation[],
  table: Table,
  context: PlanContext,
  { statement, allowFiltering }: Usage,
  indexes: IndexUse,
): Restrictions {
  if (relations.length > MAX_RELATIONS) {
    throw new InvalidRequestError(
      `The WHERE clause has ${relations.length} relations, and the limit is ${MAX_RELATIONS}`,
    );
  }
  const all: Record<keyof Restrictions, Restriction[]> = { token: [], partition: [], clustering: [], others: [] };
  for (const relation of relations) {
    if (statement !== 'SELECT' && relation.kind === 'compare' && relation.operator.startsWith('CONTAINS')) {
      throw new InvalidRequestError(`Cannot use ${statement} with ${relation.operator}`);
    }
    const restriction = planRelation(relation, table, context);
    const group = groupOf(restriction);
    const before = all[group];
    all[group] = restrict(before, restriction);
    if (group === 'clustering' && !allowFiltering && !indexes.supports(restriction))
      checkNothingFollowsRange(before, restriction);
  }
  return all;
}

function groupOf({ form, columns: [{ kind }] }: Restriction): keyof Restrictions {
  if (form === 'token') return 'token';
  if (kind === 'partition_key') return 'partition';
  return kind === 'clustering' ? 'clustering' : 'others';
}

function checkNothingFollowsRange(before: readonly Restriction[], added: Restriction): void {
  const last = before.at(-1);
  if (!last) return;
  const [column] = added.columns;
  if (last.kind === 'range' && column.id > positionOf(last)) {
    throw followsRangeError('Clustering', column.name, last.columns[0].name);
  }
  if (added.kind === 'range' && column.id < positionOf(last)) {
    const next = before.flatMap(({ columns }) => columns).find(({ id }) => id > column.id)!;
    throw followsRangeError('PRIMARY KEY', next.name, column.name);
  }
}

function followsRangeError(kind: string, name: string, preceding: string): InvalidRequestError {
  return new InvalidRequestError(
    `${kind} column "${name}" cannot be restricted (preceding column "${preceding}" is restricted by a non-EQ relation)`,
  );
}

export function checkRestrictions(analysis: Analysis, usage: Usage): void {
  const { table, restrictions, scans, nearest } = analysis;
  const { statement, onlyStatic } = usage;
  const allowFiltering = usage.allowFiltering === true || analysis.hasIndex;
  const { partition, clustering, others } = restrictions;
  if (statement !== 'SELECT') checkWrittenPartitions(table, restrictions, statement);
  else if (scans && partition.length > 0 && !allowFiltering) throw needsFilteringError();

  if (onlyStatic && clustering.length > 0) {
    throw new InvalidRequestError(
      statement === 'SELECT'
        ? 'Cannot restrict clustering columns when selecting only static columns'
        : `Invalid restrictions on clustering columns since the ${statement} statement modifies only static columns`,
    );
  }
  if (statement === 'UPDATE') checkUpdatedRows(table, clustering, onlyStatic);
  else if (!allowFiltering) checkClusteringPrefix(table, clustering);

  if (others.length > 0 && statement !== 'SELECT') {
    const names = others.map(({ columns }) => columns[0].name).toSorted();
    throw new InvalidRequestError(`Non PRIMARY KEY columns found in where clause: ${names.join(', ')} `);
  }
  if (nearest) checkNearest(analysis, nearest);
  else if (
    others.some(({ columns: [column] }) => column.type.kind === 'vector' && analysis.indexes.on(column).length > 0)
  ) {
    throw new InvalidRequestError('Vector indexes only support ANN queries');
  }
  if (others.length > 0 && !allowFiltering) throw needsFilteringError();
  if (analysis.usesIndex && partition.some(({ kind }) => kind === 'in')) {
    throw new InvalidRequestError('Select on indexed columns and with IN clause for the PRIMARY KEY are not supported');
  }
}

function checkNearest({ restrictions, scans, filtered, indexes }: Analysis, column: Column): void {
  const { partition, clustering, others } = restrictions;
  if (others.some(({ columns }) => columns.includes(column))) {
    throw new InvalidRequestError(
      `${column.name} cannot be restricted by more than one relation if it includes an Equal`,
    );
  }
  if (column.type.kind !== 'vector' || column.type.element !== FLOAT) {
    throw new InvalidRequestError('ANN ordering is only supported on float vector indexes');
  }
  if (!indexes.on(column).some(({ isVector }) => isVector)) {
    throw new InvalidRequestError('ANN ordering by vector requires the column to be indexed');
  }
  const lacksIndex = ({ columns }: Restriction): boolean => columns.some((each) => indexes.on(each).length === 0);
  const slices = !scans && !clustering.some((restriction) => filtered.includes(restriction));
  if ((scans && partition.length > 0) || others.some(lacksIndex) || (!slices && clustering.some(lacksIndex))) {
    throw new InvalidRequestError('ANN ordering by vector requires all restricted column(s) to be indexed');
  }
}

function checkWrittenPartitions(table: Table, { token, partition }: Restrictions, statement: string): void {
  if (token.length > 0) {
    throw new InvalidRequestError(`The token function cannot be used in WHERE clauses for ${statement} statements`);
  }
  const missing = unrestricted(table.partitionKey, partition);
  if (missing.length > 0) throw new InvalidRequestError(`Some partition key parts are missing: ${namesOf(missing)}`);
  if (partition.some(({ kind }) => kind === 'range')) {
    throw new InvalidRequestError(
      'Only EQ and IN relation are supported on the partition key (unless you use the token() function) ' +
        `for ${statement} statements`,
    );
  }
}

function checkUpdatedRows(table: Table, clustering: readonly Restriction[], onlyStatic: boolean): void {
  if (clustering.some(({ kind }) => kind === 'range')) {
    throw new InvalidRequestError(
      'Slice restrictions are not supported on the clustering columns in UPDATE statements',
    );
  }
  const missing = unrestricted(table.clustering, clustering);
  if (missing.length > 0 && !onlyStatic) {
    throw new InvalidRequestError(`Some clustering keys are missing: ${namesOf(missing)}`);
  }
}

function checkClusteringPrefix(table: Table, clustering: readonly Restriction[]): void {
  if (clustering.some(({ kind }) => kind === 'contains')) {
    throw new InvalidRequestError(
      'Clustering columns can only be restricted with CONTAINS with a secondary index or filtering',
    );
  }
  for (const [position, { id, name }] of clustering.flatMap(({ columns }) => columns).entries()) {
    if (id === position) continue;
    const preceding = table.clustering[position].name;
    throw new InvalidRequestError(
      `PRIMARY KEY column "${name}" cannot be restricted as preceding column "${preceding}" is not restricted`,
    );
  }
}
