/** Works out what an INSERT, UPDATE or DELETE does, and to which rows. */
import { InvalidRequestError } from '../../base/errors.ts';
import type { Delete, IfClause, Insert, InsertJson, Modification, Relation, Term, Update } from '../../cql/ast.ts';
import { type Column, isCounterTable, isKeyColumn, type Table } from '../../schema/table.ts';
import { TEXT } from '../../types/types.ts';
import { UNSET } from '../api.ts';
import { columnOf, type Execution, PlanContext, type PlannedOrigin, specOf } from '../context.ts';
import { planTerm } from '../terms/term.ts';
import { planWhere, type Where } from '../where/where.ts';
import { OperationPlanner } from './assignments.ts';
import { setColumn } from './cells.ts';
import { planCondition, type PlannedCondition } from './conditions.ts';
import { bindJsonRow, jsonTerm } from './json-row.ts';
import type { CounterOperation, Operation } from './operation.ts';

/** The comparisons of regular columns come before those of static ones. */
export type PlannedIf = 'exists' | 'not-exists' | readonly PlannedCondition[] | undefined;

export interface Effect extends Action {
  readonly origin: PlannedOrigin;
}

interface Action {
  readonly statement: 'UPDATE' | 'DELETE';
  readonly condition: PlannedIf;
  readonly kind: 'insert' | 'update' | 'delete-rows' | 'delete-spans';
  readonly where: Where;
  readonly regular: readonly Operation[];
  readonly statics: readonly Operation[];
  readonly increments: readonly CounterOperation[];
  readonly readsCells: boolean;
  /** Gives the execution in which `where` and the operations are evaluated, where it is not the statement's own. */
  readonly rebind: ((execution: Execution) => Execution) | undefined;
}

export function planEffect(ast: Modification, table: Table, context: PlanContext): Effect {
  return Object.assign(planAction(ast, table, context), { origin: context.origin(table) });
}

function planAction(ast: Modification, table: Table, context: PlanContext): Action {
  const condition = planIf(ast.condition, table, context);
  if (ast.kind === 'update') return update(ast, condition, table, context);
  if (ast.kind === 'delete') return deletion(ast, condition, table, context);
  if (isCounterTable(table)) {
    throw new InvalidRequestError('INSERT statements are not allowed on counter tables, use UPDATE instead');
  }
  const inserted = ast.kind === 'insert' ? insert(ast, table, context) : insertJson(ast, table, context);
  return condition ? { ...inserted, condition } : inserted;
}

function planIf(clause: IfClause | undefined, table: Table, context: PlanContext): PlannedIf {
  if (clause?.kind !== 'conditions') return clause?.kind;
  return clause.conditions
    .map((condition) => planCondition(condition, table, context))
    .toSorted((a, b) => Number(a.column.kind === 'static') - Number(b.column.kind === 'static'));
}

function insert(
  { columns, values }: Pick<Insert, 'columns' | 'values'>,
  table: Table,
  context: PlanContext,
  assign?: (column: Column, place: number) => Operation,
): Action {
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
        assign?.(column, i) ??
          planner.assignment({ target: { kind: 'column', column: name }, operation: 'set', value: values[i] }),
      );
  });
  const onlyStatic = !namesClustering && areStatic(operations);
  return effect('insert', planWhere(relations, table, context, { statement: 'UPDATE', onlyStatic }), operations, {
    statement: 'UPDATE',
    condition: undefined,
    increments: [],
  });
}

/** An insert of every column, each from a marker of its own that the JSON object fills. */
function insertJson({ json, defaultUnset }: InsertJson, table: Table, context: PlanContext): Action {
  const text = planTerm(json, specOf(table, { name: '[json]', type: TEXT }), context);
  const columns = table.columns.map((column) => column.name);
  const values = columns.map((_, index): Term => ({ kind: 'marker', index, name: undefined }));
  return {
    ...insert({ columns, values }, table, new PlanContext(context, context.keyspace), (column, i) => ({
      column,
      readsCells: false,
      change: setColumn(column, jsonTerm(column, i), context.coordinator),
    })),
    rebind: (execution) => bindJsonRow(table, text.evaluate(execution), defaultUnset ? UNSET : null, execution),
  };
}

function update(ast: Update, condition: PlannedIf, table: Table, context: PlanContext): Action {
  const planner = new OperationPlanner(table, context);
  const counts = isCounterTable(table);
  const operations = counts
    ? []
    : ast.assignments.map((assignment) => planner.assignment(assignment, condition !== undefined));
  const increments = counts ? ast.assignments.map((assignment) => planner.increment(assignment)) : [];
  const onlyStatic = areStatic(counts ? increments : operations) && !testsRow(condition);
  const where = planWhere(ast.where, table, context, { statement: 'UPDATE', onlyStatic });
  return effect('update', where, operations, { statement: 'UPDATE', condition, increments });
}

function deletion(ast: Delete, condition: PlannedIf, table: Table, context: PlanContext): Action {
  const planner = new OperationPlanner(table, context);
  const operations = ast.targets.map((target) => planner.deletion(target));
  const onlyStatic = areStatic(operations) && !testsRow(condition);
  const where = planWhere(ast.where, table, context, { statement: 'DELETE', onlyStatic });
  if (condition && !where.namesRows && !onlyStatic) {
    const purpose = areStatic(operations) ? 'use IF condition on' : 'delete';
    throw new InvalidRequestError(
      `DELETE statements must restrict all PRIMARY KEY columns with equality relations in order to ${purpose} non static columns`,
    );
  }
  const rest = { statement: 'DELETE', condition, increments: [] } as const;
  if (operations.length === 0) return effect(where.namesRows ? 'delete-rows' : 'delete-spans', where, operations, rest);
  if (!where.namesRows && !onlyStatic) {
    throw new InvalidRequestError('Range deletions are not supported for specific columns');
  }
  return effect('update', where, operations, rest);
}

function testsRow(condition: PlannedIf): boolean {
  return typeof condition === 'object' && !areStatic(condition);
}

function areStatic(operations: readonly { readonly column: Column }[]): boolean {
  return operations.length > 0 && operations.every(({ column }) => column.kind === 'static');
}

function effect(
  kind: Effect['kind'],
  where: Where,
  operations: Operation[],
  { statement, condition, increments }: Pick<Effect, 'statement' | 'condition' | 'increments'>,
): Action {
  // In the order in which a block stores them.
  operations.sort((a, b) => a.column.id - b.column.id);
  return {
    statement,
    condition,
    kind,
    where,
    increments,
    regular: operations.filter(({ column }) => column.kind === 'regular'),
    statics: operations.filter(({ column }) => column.kind === 'static'),
    readsCells: operations.some((operation) => operation.readsCells),
    rebind: undefined,
  };
}
