/** Plans a SELECT. The order of the checks is Cassandra's, since it decides which error a user sees. */
import { InvalidRequestError } from '../../base/errors.ts';
import type { Select, SelectItem, Term } from '../../cql/ast.ts';
import type { Column, Table } from '../../schema/table.ts';
import { INT } from '../../types/types.ts';
import { UNSET } from '../api.ts';
import { columnOf, type Execution, type Plan, type PlanContext, specOf } from '../context.ts';
import { planTerm } from '../terms/term.ts';
import { needsFilteringError } from '../where/rules.ts';
import { planWhere, type Where } from '../where/where.ts';
import { type Grouping, planGrouping } from './grouping.ts';
import { type NearestOrder, planNearest } from './nearest.ts';
import { planOrder } from './ordering.ts';
import { type Query, runQuery } from './run.ts';
import { columnOutput, jsonOutput, Selection } from './selection.ts';

export function planSelect(ast: Select, context: PlanContext): Plan {
  const { distinct } = ast;
  const table = context.table(ast.table);
  const selection = new Selection(table, context);
  const items = (ast.items.length > 0 ? ast.items : allColumns(table)).map((item) => selection.item(item));
  const columns = [...selection.columns];
  const onlyStatic = ast.items.length > 0 && columns.some(isStatic) && columns.every(belongsToPartition);
  const allowFiltering = ast.allowFiltering || context.findKeyspace(table.keyspace)?.virtual === true;
  let nearest: NearestOrder | undefined;
  const where = planWhere(ast.where, table, context, {
    statement: 'SELECT',
    onlyStatic,
    allowFiltering,
    planNearest: () => (nearest = planNearest(ast.orderBy, table, context))?.column,
  });
  const selected = items.map((plan) => plan());

  const { token, partition } = where.restrictions;
  const hasKeyList = partition.some(({ kind }) => kind === 'in') && !(where.scans && token.length > 0);
  const sorts = hasKeyList && ast.orderBy.length > 0;
  if (sorts) for (const { column } of ast.orderBy) selection.columns.add(columnOf(table, column));
  if (distinct) checkDistinct(ast, [...selection.columns], where);
  const grouping = ast.groupBy.length > 0 ? planGrouping(ast.groupBy, where, context) : undefined;
  checkAggregation(ast, selection, grouping);
  const order = planOrder(ast.orderBy, where);
  if (where.needsFiltering && !allowFiltering) throw needsFilteringError();

  const aggregates = grouping !== undefined || selection.aggregates.length > 0;
  const outputs = ast.json ? [jsonOutput(selected)] : selected;
  const written = sorts ? [...outputs, ...order.columns.map((column) => columnOutput(column))] : outputs;
  const wholeColumns = written.map(({ column }) => column);
  const query: Query = {
    coordinator: context.coordinator,
    origin: context.origin(table),
    system: context.isSystem(table.keyspace) ? context.system : undefined,
    writers: context.writers,
    columns: outputs.map((output) => specOf(table, output)),
    outputs: written,
    wholeColumns: wholeColumns.every((column) => column !== undefined) ? wholeColumns : undefined,
    selection,
    where,
    distinct,
    aggregates,
    grouping,
    order,
    nearest,
    sorts,
    limit: planLimit(ast.limit, '[limit]', table, context),
    perPartitionLimit: distinct ? () => 1 : planLimit(ast.perPartitionLimit, '[per_partition_limit]', table, context),
    warnings: aggregates ? aggregationWarnings(token.length + partition.length > 0, hasKeyList) : undefined,
  };
  return { columns: query.columns, execute: (execution) => runQuery(query, execution) };
}

function allColumns(table: Table): SelectItem[] {
  return table.columns.map(({ name }) => ({ selector: { kind: 'column', name, quoted: true }, alias: undefined }));
}

function isStatic(column: Column): boolean {
  return column.kind === 'static';
}

function belongsToPartition(column: Column): boolean {
  return column.kind === 'static' || column.kind === 'partition_key';
}

function checkDistinct(ast: Select, columns: readonly Column[], where: Where): void {
  if (ast.perPartitionLimit) {
    throw new InvalidRequestError('PER PARTITION LIMIT is not allowed with SELECT DISTINCT queries');
  }
  if (where.restrictsClustering || !where.restrictions.others.every((other) => other.columns.every(isStatic))) {
    throw new InvalidRequestError(
      'SELECT DISTINCT with WHERE clause only supports restriction by partition key and/or static columns.',
    );
  }
  const stray = columns.find((column) => !belongsToPartition(column));
  if (stray) {
    throw new InvalidRequestError(
      `SELECT DISTINCT queries must only request partition key columns and/or static columns (not ${stray.name})`,
    );
  }
  const missing = where.scans && where.table.partitionKey.find((column) => !columns.includes(column));
  if (missing) {
    throw new InvalidRequestError(
      `SELECT DISTINCT queries must request all the partition key columns (missing ${missing.name})`,
    );
  }
}

function checkAggregation(ast: Select, selection: Selection, grouping: Grouping | undefined): void {
  if (ast.distinct && grouping && (grouping.clustering.length > 0 || grouping.bucket)) {
    throw new InvalidRequestError('Grouping on clustering columns is not allowed for SELECT DISTINCT queries');
  }
  if (ast.perPartitionLimit && !grouping && selection.aggregates.length > 0) {
    throw new InvalidRequestError('PER PARTITION LIMIT is not allowed with aggregate queries.');
  }
}

function aggregationWarnings(restrictsPartition: boolean, hasKeyList: boolean): string[] | undefined {
  if (!restrictsPartition) return ['Aggregation query used without partition key'];
  return hasKeyList ? ['Aggregation query used on multiple partition keys (IN restriction)'] : undefined;
}

function planLimit(
  limit: Term | undefined,
  name: string,
  table: Table,
  context: PlanContext,
): (execution: Execution) => number {
  if (!limit) return () => Infinity;
  const term = planTerm(limit, specOf(table, { name, type: INT }), context);
  return (execution) => {
    const value = term.evaluate(execution);
    if (value === UNSET) return Infinity;
    if (value === null) throw new InvalidRequestError('Invalid null value of limit');
    if (value.length === 0) throw new InvalidRequestError('Invalid limit value');
    const count = value.readInt32BE();
    if (count <= 0) throw new InvalidRequestError('LIMIT must be strictly positive');
    return count;
  };
}
