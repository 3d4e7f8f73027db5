/** Turns the `WHERE` clause of a materialized view into plain data. */
import { InvalidRequestError } from '../../base/errors.ts';
import type { CreateView, Relation, Term } from '../../cql/ast.ts';
import { type Column, isKeyColumn, type Table } from '../../schema/table.ts';
import type { ViewRelation } from '../../schema/views.ts';
import type { DataType } from '../../types/data-type.ts';
import { splitFields } from '../../types/packing.ts';
import { subtypesOf, tupleOf } from '../../types/types.ts';
import { columnOf, PlanContext, specOf } from '../context.ts';
import { planSelect } from '../select/select.ts';
import { planTerm } from '../terms/term.ts';
import { valuesText } from '../where/relation-text.ts';

export function viewRelations(ast: CreateView, base: Table, outer: PlanContext): ViewRelation[] {
  const context = new PlanContext(outer, base.keyspace);
  if (ast.where.some(({ kind }) => kind === 'token')) {
    throw new InvalidRequestError('Cannot use token relation when defining a materialized view');
  }
  if (ast.where.some(({ kind }) => kind === 'index-expression')) {
    throw new InvalidRequestError(
      `WHERE clause for materialized view '${ast.view.name}' cannot contain custom index expressions`,
    );
  }
  const tests = ast.where.filter(({ kind }) => kind !== 'not-null');
  checkAsSelect(tests, base, context);
  if (context.variables.length > 0) {
    throw new InvalidRequestError('Bind variables are not allowed in CREATE MATERIALIZED VIEW statements');
  }

  const restricted = new Set(ast.where.flatMap(namesIn).map((name) => columnOf(base, name).name));
  const { partitionKey, clustering } = ast.primaryKey;
  const free = [...partitionKey, ...clustering].filter((name) => !restricted.has(name));
  if (free.length > 0) {
    throw new InvalidRequestError(
      `Primary key columns ${free.join(', ')} must be restricted with 'IS NOT NULL' or otherwise`,
    );
  }
  const illegal = new Set(tests.flatMap(namesIn).filter((name) => !isKeyColumn(columnOf(base, name))));
  if (illegal.size > 0) {
    throw new InvalidRequestError(
      `Non-primary key columns can only be restricted with 'IS NOT NULL' (got: ${[...illegal].join(',')} restricted illegally)`,
    );
  }
  return ast.where.map((relation) => plainRelation(relation, base, context));
}

function checkAsSelect(where: readonly Relation[], { keyspace, name }: Table, context: PlanContext): void {
  const clauses = { items: [], where, groupBy: [], orderBy: [], limit: undefined, perPartitionLimit: undefined };
  planSelect(
    { kind: 'select', table: { keyspace, name }, json: false, distinct: false, allowFiltering: true, ...clauses },
    context,
  );
}

function namesIn(relation: Relation): readonly string[] {
  return 'column' in relation ? [relation.column] : 'columns' in relation ? relation.columns : [];
}

function plainRelation(relation: Relation, base: Table, context: PlanContext): ViewRelation {
  const subject = { columns: namesIn(relation), tuple: 'columns' in relation };
  if (relation.kind === 'not-null') return { ...subject, text: 'IS NOT NULL' };
  const operator = 'operator' in relation ? relation.operator : 'IN';
  if (operator === '!=' || operator === 'LIKE') {
    throw new InvalidRequestError(`Cannot use ${operator} when defining a materialized view`);
  }
  const columns = subject.columns.map((name) => columnOf(base, name));
  const type = subject.tuple ? tupleOf(columns.map((column) => column.type)) : operandType(columns[0], operator);
  const operand = 'values' in relation ? relation.values : relation.value;
  const choices = (operand.kind === 'values' ? operand.terms : [operand]).map((term: Term) => {
    const value = planTerm(term, specOf(base, { name: columns[0].name, type }), context).constant;
    return (value && subject.tuple ? splitFields(value) : [value]).map((part) => {
      if (part) return part.toString('hex');
      throw new InvalidRequestError(`A materialized view can only compare ${columns[0].name} with a constant value`);
    });
  });
  const text = `${operator} ${valuesText(operand, base, context)}`;
  return { ...subject, text, test: { operator: operator === 'IN' ? '=' : operator, choices } };
}

function operandType({ type }: Column, operator: string): DataType {
  if (!operator.startsWith('CONTAINS')) return type;
  return subtypesOf(type).at(operator === 'CONTAINS KEY' ? 0 : -1)!;
}
