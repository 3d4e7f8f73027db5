/** Plans the right side of a relation: a value, a tuple of values, or a list of either. */
import { InvalidRequestError } from '../../base/errors.ts';
import type { InValues, Marker, Term } from '../../cql/ast.ts';
import type { Table } from '../../schema/table.ts';
import type { DataType } from '../../types/data-type.ts';
import { splitFields, splitItems } from '../../types/packing.ts';
import { listOf, tupleOf } from '../../types/types.ts';
import { type BoundValue, type ColumnSpec, UNSET } from '../api.ts';
import { type PlanContext, specOf } from '../context.ts';
import { planTerm } from '../terms/term.ts';
import { valuesText } from './relation-text.ts';
import { type In, namesOf, type Operand, type Subject } from './restriction.ts';

export function planValue(value: Term, receiver: ColumnSpec, context: PlanContext): Operand {
  const term = planTerm(value, receiver, context);
  return (execution) => [term.evaluate(execution)];
}

export function planOperand(value: Term, subject: Subject, table: Table, context: PlanContext): Operand {
  const { form, columns } = subject;
  if (form === 'column') return planValue(value, specOf(table, columns[0]), context);
  if (value.kind !== 'tuple') {
    const name = `(${namesOf(columns, ',')})`;
    const term = planTerm(value, specOf(table, { name, type: typeOf(subject) }), context);
    return (execution) => fieldsOf(required(term.evaluate(execution), `tuple ${name}`), subject);
  }

  if (value.elements.length !== columns.length) {
    throw new InvalidRequestError(
      `Expected ${columns.length} elements in value tuple, but got ${value.elements.length}: ` +
        valuesText(value, table, context),
    );
  }
  const terms = value.elements.map((element, i) => planTerm(element, specOf(table, columns[i]), context));
  return (execution) => {
    const values = terms.map((term) => term.evaluate(execution));
    const unset = values.indexOf(UNSET);
    if (unset >= 0) throw new InvalidRequestError(`Invalid unset value for tuple field number ${unset}`);
    return values;
  };
}

export function planChoices(values: InValues, subject: Subject, table: Table, context: PlanContext): In['choices'] {
  if (values.kind === 'marker') return planListMarker(values, subject, table, context);
  const operands = values.terms.map((term) => planOperand(term, subject, table, context));
  return (execution) => operands.map((operand) => operand(execution));
}

function planListMarker(marker: Marker, subject: Subject, table: Table, context: PlanContext): In['choices'] {
  const names = namesOf(subject.columns, ',');
  const isTuple = subject.form === 'tuple';
  const term = planTerm(marker, specOf(table, { name: `in(${names})`, type: listOf(typeOf(subject)) }), context);
  return (execution) => {
    const list = term.evaluate(execution);
    const what = !isTuple ? `column ${names}` : list === null ? 'IN restriction' : `in(${names})`;
    return splitItems('list', required(list, what)).map((item) => (isTuple ? fieldsOf(item, subject) : [item]));
  };
}

function typeOf({ form, columns }: Subject): DataType {
  return form === 'tuple' ? tupleOf(columns.map((column) => column.type)) : columns[0].type;
}

function required(value: BoundValue, what: string): Buffer {
  if (value !== null && value !== UNSET) return value;
  throw new InvalidRequestError(`Invalid ${value === null ? 'null' : 'unset'} value for ${what}`);
}

/** A short tuple's missing fields are null: left out, they would shift the values of the columns that follow. */
function fieldsOf(tuple: Buffer, { columns }: Subject): (Buffer | null)[] {
  const fields = splitFields(tuple);
  return columns.map((_, i) => fields[i] ?? null);
}
