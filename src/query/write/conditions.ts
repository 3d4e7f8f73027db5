/** Plans the comparisons of an IF clause. Each becomes a test of one column's whole value. */
import { InvalidRequestError } from '../../base/errors.ts';
import type { Comparison, Condition, InValues, Target } from '../../cql/ast.ts';
import { type Column, isKeyColumn, type Table } from '../../schema/table.ts';
import type { DataType } from '../../types/data-type.ts';
import { comparatorOf } from '../../types/order.ts';
import { entriesOf, splitFields, splitItems } from '../../types/packing.ts';
import { containsType, COUNTER, DURATION, INT, isCollection, listOf } from '../../types/types.ts';
import { type BoundValue, type ColumnSpec, UNSET } from '../api.ts';
import { columnOf, type Execution, type PlanContext, specOf } from '../context.ts';
import { fieldSpec, keySpec, partSpec, valueSpec } from '../terms/receivers.ts';
import { planTerm } from '../terms/term.ts';
import { required } from './operation.ts';

export type Test = (stored: Buffer | null) => boolean;

export interface PlannedCondition {
  readonly column: Column;
  bind(execution: Execution): Test;
}

/** The column, element or field that a condition is about. */
interface Subject {
  readonly spec: ColumnSpec;
  /** Gives the way to find it in the column's value. */
  bind(execution: Execution): (whole: Buffer) => Buffer | null;
}

const ORDER_TESTS: Record<Comparison, (order: number) => boolean> = {
  '=': (order) => order === 0,
  '!=': (order) => order !== 0,
  '<': (order) => order < 0,
  '<=': (order) => order <= 0,
  '>': (order) => order > 0,
  '>=': (order) => order >= 0,
};

export function planCondition(condition: Condition, table: Table, context: PlanContext): PlannedCondition {
  const column = columnOf(table, condition.target.column);
  if (column.type === COUNTER) throw new InvalidRequestError('Conditions on counters are not supported');
  const subject = planSubject(condition.target, specOf(table, column), context);
  const bindTest = planTest(condition, subject.spec, context);
  if (isKeyColumn(column)) {
    throw new InvalidRequestError(`PRIMARY KEY column '${column.name}' cannot have IF conditions`);
  }
  return {
    column,
    bind(execution) {
      const find = subject.bind(execution);
      const test = bindTest(execution);
      return (whole) => test(whole && find(whole));
    },
  };
}

function planSubject(target: Target, whole: ColumnSpec, context: PlanContext): Subject {
  const { name, type } = whole;
  if (target.kind === 'column') return { spec: whole, bind: () => (value) => value };
  if (target.kind === 'field') {
    if (type.kind !== 'udt') throw new InvalidRequestError(`Invalid field access syntax for non-UDT column ${name}`);
    const position = type.fields.findIndex((field) => field.name === target.field);
    if (position < 0) throw new InvalidRequestError(`Unknown field ${target.field} for column ${name}`);
    return {
      spec: fieldSpec(whole, type.fields[position]),
      bind: () => (value) => splitFields(value).at(position) ?? null,
    };
  }
  if (type.kind !== 'list' && type.kind !== 'map') {
    const what = type.kind === 'set' ? 'set' : 'non-collection';
    throw new InvalidRequestError(`Invalid element access syntax for ${what} column ${name}`);
  }
  const receiver = type.kind === 'map' ? keySpec(whole, type) : partSpec(whole, `idx(${name})`, INT);
  const term = planTerm(target.key, receiver, context);
  const compare = comparatorOf(receiver.type);
  return {
    spec: valueSpec(whole, type),
    bind(execution) {
      const key = required(term.evaluate(execution), `value for ${type.kind} element access`);
      if (type.kind === 'map') {
        return (map) => entriesOf(splitItems('map', map)).find(({ path }) => compare(path, key) === 0)?.value ?? null;
      }
      if (key.length === 0) throw new InvalidRequestError('Invalid empty value for list index');
      const index = key.readInt32BE();
      if (index < 0) throw new InvalidRequestError(`Invalid negative list index ${index}`);
      return (list) => splitItems('list', list).at(index) ?? null;
    },
  };
}

function planTest(condition: Condition, spec: ColumnSpec, context: PlanContext): (execution: Execution) => Test {
  const { type, name } = spec;
  if (condition.operator === 'IN') {
    const choices = planChoices(condition.values, spec, context);
    const equals = comparison(type, '=');
    return (execution) => {
      const tests = choices(execution).flatMap((value) => (value === UNSET ? [] : equals(value)));
      return (stored) => tests.some((test) => test(stored));
    };
  }
  const { operator, value } = condition;
  if (operator !== 'CONTAINS' && operator !== 'CONTAINS KEY') {
    checkOrdered(type, operator);
    const term = planTerm(value, spec, context);
    const testAgainst = comparison(type, operator);
    return (execution) => testAgainst(given(term.evaluate(execution)));
  }
  const byKey = operator === 'CONTAINS KEY';
  if (!isCollection(type) || (byKey && type.kind !== 'map')) {
    throw new InvalidRequestError(`Cannot use ${operator} on non-${byKey ? 'map' : 'collection'} column ${name}`);
  }
  const receiver = byKey && type.kind === 'map' ? keySpec(spec, type) : valueSpec(spec, type);
  const term = planTerm(value, receiver, context);
  const compare = comparatorOf(receiver.type);
  const counts = (place: number): boolean => type.kind !== 'map' || place % 2 === (byKey ? 0 : 1);
  return (execution) => {
    const wanted = given(term.evaluate(execution));
    if (wanted === null) throw incomparable('null', operator);
    return (stored) =>
      stored !== null && splitItems(type.kind, stored).some((item, i) => counts(i) && compare(item, wanted) === 0);
  };
}

function planChoices(values: InValues, spec: ColumnSpec, context: PlanContext): (execution: Execution) => BoundValue[] {
  if (values.kind !== 'marker') {
    const terms = values.terms.map((term) => planTerm(term, spec, context));
    return (execution) => terms.map((term) => term.evaluate(execution));
  }
  const term = planTerm(values, partSpec(spec, `in(${spec.name})`, listOf(spec.type)), context);
  return (execution) => {
    const list = given(term.evaluate(execution));
    if (list === null) throw new InvalidRequestError('Invalid null list in IN condition');
    return splitItems('list', list);
  };
}

/** Null equals only itself, and has no place in the order. A collection that is not frozen is null when empty. */
function comparison(type: DataType, operator: Comparison): (operand: Buffer | null) => Test {
  const compare = comparatorOf(type);
  const holds = ORDER_TESTS[operator];
  return (operand) => {
    const isEmpty = operand && isCollection(type) && !type.frozen && splitItems(type.kind, operand).length === 0;
    if (operand && !isEmpty) return (stored) => (stored ? holds(compare(stored, operand)) : operator === '!=');
    if (operator === '=' || operator === '!=') return (stored) => (stored === null) === (operator === '=');
    throw incomparable(operand ? `an empty ${type.kind}` : 'null', operator);
  };
}

function checkOrdered(type: DataType, operator: Comparison): void {
  if (operator === '=' || operator === '!=' || !containsType(type, (inner) => inner === DURATION)) return;
  const holders = isCollection(type) ? 'collections' : type.kind === 'udt' ? 'UDTs' : type.kind === 'tuple' && 'tuples';
  throw new InvalidRequestError(
    holders
      ? `Slice conditions are not supported on ${holders} containing durations`
      : `Slice conditions ( ${operator} ) are not supported on durations`,
  );
}

function given(value: BoundValue): Buffer | null {
  if (value === UNSET) throw new InvalidRequestError("Invalid 'unset' value in condition");
  return value;
}

function incomparable(what: string, operator: string): Error {
  return new InvalidRequestError(`Invalid comparison with ${what} for operator "${operator}"`);
}
