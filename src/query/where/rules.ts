/** Which restrictions each kind of statement accepts. The order of the checks decides which error a user sees. */
import { InvalidRequestError } from '../../base/errors.ts';
import type { Relation } from '../../cql/ast.ts';
import type { Table } from '../../schema/table.ts';
import type { PlanContext } from '../context.ts';
import { planRelation } from './relations.ts';
import { namesOf, positionOf, restrict, type Restriction, unrestricted } from './restriction.ts';

export interface Usage {
  readonly statement: 'SELECT' | 'UPDATE' | 'DELETE';
  /** Whether the statement reads or writes static columns, and none that belongs to a row. */
  readonly onlyStatic: boolean;
  readonly allowFiltering?: boolean;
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
    if (group === 'clustering' && !allowFiltering) checkNothingFollowsRange(before, restriction);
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

export function checkRestrictions({ table, restrictions, scans }: Analysis, usage: Usage): void {
  const { statement, onlyStatic, allowFiltering } = usage;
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

  if (others.length === 0) return;
  if (statement !== 'SELECT') {
    const names = others.map(({ columns }) => columns[0].name).toSorted();
    throw new InvalidRequestError(`Non PRIMARY KEY columns found in where clause: ${names.join(', ')} `);
  }
  if (!allowFiltering) throw needsFilteringError();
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
