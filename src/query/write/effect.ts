/** Works out what an INSERT, UPDATE or DELETE does, and to which rows. */
import { InvalidRequestError } from '../../base/errors.ts';
import type { Delete, Insert, InsertJson, Modification, Relation, Term, Update } from '../../cql/ast.ts';
import { isKeyColumn, type Table } from '../../schema/table.ts';
import { TEXT } from '../../types/types.ts';
import { UNSET } from '../api.ts';
import { columnOf, type Execution, PlanContext, specOf } from '../context.ts';
import { planTerm } from '../terms/term.ts';
import { planWhere, type Where } from '../where/where.ts';
import { OperationPlanner } from './assignments.ts';
import { jsonRow } from './json-row.ts';
import type { Operation } from './operation.ts';

export interface Effect {
  readonly kind: 'insert' | 'update' | 'delete-rows' | 'delete-spans';
  readonly where: Where;
  readonly regular: readonly Operation[];
  readonly statics: readonly Operation[];
  readonly readsLists: boolean;
  /** Gives the execution in which `where` and the operations are evaluated, where it is not the statement's own. */
  readonly rebind: ((execution: Execution) => Execution) | undefined;
}

export function planEffect(ast: Modification, table: Table, context: PlanContext): Effect {
  switch (ast.kind) {
    case 'insert':
      return insert(ast, table, context);
    case 'insert-json':
      return insertJson(ast, table, context);
    case 'update':
      return update(ast, table, context);
    case 'delete':
      return deletion(ast, table, context);
  }
}

function insert({ columns, values }: Pick<Insert, 'columns' | 'values'>, table: Table, context: PlanContext): Effect {
  if (columns.length !== values.length) throw new InvalidRequestError('Unmatched column names/values');
  if (new Set(columns).size < columns.length) throw new InvalidRequestError('The column names contains duplicates');
  const planner = new OperationPlanner(table, context);
  const relations: Relation[] = [];
  const operations: Operation[] = [];
  let namesClustering = false;
  columns.forEach((name, i) => {
    const column = columnOf(table, name);
    namesClustering ||= column.kind === 'clustering';
    if (isKeyColumn(column)) relations.push({ kind: 'compare', column: name, operator: '=', value: values[i] });
    else
      operations.push(
        planner.assignment({ target: { kind: 'column', column: name }, operation: 'set', value: values[i] }),
      );
  });
  const onlyStatic = !namesClustering && areStatic(operations);
  return effect('insert', planWhere(relations, table, context, { statement: 'UPDATE', onlyStatic }), operations);
}

/** An insert of every column, each from a marker of its own that the JSON object fills. */
function insertJson({ json, defaultUnset }: InsertJson, table: Table, context: PlanContext): Effect {
  const text = planTerm(json, specOf(table, { name: '[json]', type: TEXT }), context);
  const columns = table.columns.map((column) => column.name);
  const values = columns.map((_, index): Term => ({ kind: 'marker', index, name: undefined }));
  return {
    ...insert({ columns, values }, table, new PlanContext(context, context.keyspace)),
    rebind: (execution) => ({
      ...execution,
      values: jsonRow(table, text.evaluate(execution), defaultUnset ? UNSET : null),
    }),
  };
}

function update(ast: Update, table: Table, context: PlanContext): Effect {
  const planner = new OperationPlanner(table, context);
  const operations = ast.assignments.map((assignment) => planner.assignment(assignment));
  const where = planWhere(ast.where, table, context, { statement: 'UPDATE', onlyStatic: areStatic(operations) });
  return effect('update', where, operations);
}

function deletion(ast: Delete, table: Table, context: PlanContext): Effect {
  const planner = new OperationPlanner(table, context);
  const operations = ast.targets.map((target) => planner.deletion(target));
  const onlyStatic = areStatic(operations);
  const where = planWhere(ast.where, table, context, { statement: 'DELETE', onlyStatic });
  if (operations.length === 0) return effect(where.namesRows ? 'delete-rows' : 'delete-spans', where, operations);
  if (!where.namesRows && !onlyStatic) {
    throw new InvalidRequestError('Range deletions are not supported for specific columns');
  }
  return effect('update', where, operations);
}

function areStatic(operations: readonly Operation[]): boolean {
  return operations.length > 0 && operations.every(({ column }) => column.kind === 'static');
}

function effect(kind: Effect['kind'], where: Where, operations: Operation[]): Effect {
  // An element is an entry of its own, so single cells go first and share the row's entry.
  operations.sort(
    (a, b) => Number(!!a.column.type.multiCell) - Number(!!b.column.type.multiCell) || a.column.id - b.column.id,
  );
  return {
    kind,
    where,
    regular: operations.filter(({ column }) => column.kind === 'regular'),
    statics: operations.filter(({ column }) => column.kind === 'static'),
    readsLists: operations.some((operation) => operation.readsList),
    rebind: undefined,
  };
}
