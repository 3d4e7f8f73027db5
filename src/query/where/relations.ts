/** Plans one relation of a WHERE clause against its table. */
import { InvalidRequestError } from '../../base/errors.ts';
import type { Comparison, Relation, Term } from '../../cql/ast.ts';
import type { IndexTarget } from '../../schema/indexes.ts';
import type { Column, Table } from '../../schema/table.ts';
import { BIGINT, containsType, DURATION, isCollection } from '../../types/types.ts';
import { columnOf, type PlanContext, specOf } from '../context.ts';
import { keySpec, valueSpec } from '../terms/receivers.ts';
import { planTerm } from '../terms/term.ts';
import { filterValue } from './filters.ts';
import { planChoices, planOperand, planValue } from './operands.ts';
import { relationText } from './relation-text.ts';
import { type Contains, namesOf, type Operand, type Restriction, type Subject } from './restriction.ts';

export function planRelation(relation: Relation, table: Table, context: PlanContext): Restriction {
  if (relation.kind === 'index-expression') {
    const { name } = relation.index;
    const index = table.indexes.find((each) => each.name === name);
    if (index?.kind === 'legacy')
      throw new InvalidRequestError(
        `Only CUSTOM indexes may be used in custom index expressions, ${name} is not valid`,
      );
    if (index) throw new InvalidRequestError(`Index ${name} does not support custom expressions`);
    throw new InvalidRequestError(
      `Invalid index expression, index ${name} not found for ${table.keyspace}.${table.name}`,
    );
  }
  const text = (): string => relationText(relation, table, context);
  if (relation.kind === 'not-null') throw new InvalidRequestError(`Unsupported restriction: ${text()}`);

  if (relation.kind === 'in' || relation.kind === 'tuple-in') {
    const subject =
      relation.kind === 'in'
        ? columnSubject(table, relation.column, 'IN')
        : tupleSubject(table, relation.columns, text);
    const { values } = relation;
    if (values.kind === 'values' && values.terms.length === 1) {
      return compared(subject, '=', planOperand(values.terms[0], subject, table, context));
    }
    return {
      form: subject.form,
      columns: subject.columns,
      kind: 'in',
      choices: planChoices(values, subject, table, context),
    };
  }

  const { operator, value } = relation;
  if (operator === '!=') throw new InvalidRequestError(`Unsupported "!=" relation: ${text()}`);
  if (relation.kind === 'element') return planEntry(relation, table, context);
  if (relation.kind === 'token') {
    const subject = tokenSubject(table, relation.columns);
    const token = planValue(value, specOf(table, { name: 'partition key token', type: BIGINT }), context);
    return compared(subject, relation.operator, token);
  }
  if (relation.kind === 'tuple') {
    const subject = tupleSubject(table, relation.columns, text);
    return compared(subject, relation.operator, planOperand(value, subject, table, context));
  }

  if (operator === 'CONTAINS' || operator === 'CONTAINS KEY') {
    return planContains(columnOf(table, relation.column), operator, value, table, context);
  }
  const subject = columnSubject(table, relation.column, operator);
  const operand = planOperand(value, subject, table, context);
  if (operator !== 'LIKE') return compared(subject, operator, operand);
  throw new InvalidRequestError(
    `LIKE restriction is only supported on properly indexed columns. ${text()} is not valid.`,
  );
}

function compared({ form, columns }: Subject, operator: Comparison, operand: Operand): Restriction {
  if (operator === '=') return { form, columns, kind: 'equal', operand };
  const bound = { operand, inclusive: operator.endsWith('=') };
  const [lower, upper] = operator.startsWith('>') ? [bound, undefined] : [undefined, bound];
  return { form, columns, kind: 'range', lower, upper };
}

function columnSubject(table: Table, name: string, operator: string): Subject {
  const column = columnOf(table, name);
  const { type } = column;
  if (/^[<>]/.test(operator)) checkOrdered(column);
  if (type.multiCell && type.kind !== 'native') {
    throw new InvalidRequestError(
      type.kind === 'udt'
        ? `Non-frozen UDT column '${name}' (${type.cql}) cannot be restricted by any relation`
        : `Collection column '${name}' (${type.cql}) cannot be restricted by a '${operator}' relation`,
    );
  }
  return { form: 'column', columns: [column] };
}

function checkOrdered({ type }: Column): void {
  if (!containsType(type, (inner) => inner === DURATION)) return;
  const holders = isCollection(type) ? 'collections' : type.kind === 'udt' ? 'UDTs' : `${type.kind}s`;
  const what = type === DURATION ? 'duration columns' : `${holders} containing durations`;
  throw new InvalidRequestError(`Slice restrictions are not supported on ${what}`);
}

function tupleSubject(table: Table, names: readonly string[], text: () => string): Subject {
  const columns: Column[] = [];
  for (const name of names) {
    const column = columnOf(table, name);
    if (column.kind !== 'clustering') {
      throw new InvalidRequestError(
        `Multi-column relations can only be applied to clustering columns but was applied to: ${name}`,
      );
    }
    if (columns.includes(column))
      throw new InvalidRequestError(`Column "${name}" appeared twice in a relation: ${text()}`);
    if (columns.length > 0 && column.id !== columns[0].id + columns.length) {
      throw new InvalidRequestError(
        `Clustering columns must appear in the PRIMARY KEY order in multi-column relations: ${text()}`,
      );
    }
    columns.push(column);
  }
  return { form: 'tuple', columns };
}

function tokenSubject(table: Table, names: readonly string[]): Subject {
  const columns = names.map((name) => columnOf(table, name));
  const key = table.partitionKey;
  if (!key.every((column) => columns.includes(column))) {
    throw new InvalidRequestError(
      'The token() function must be applied to all partition key components or none of them',
    );
  }
  if (new Set(columns).size < columns.length) {
    throw new InvalidRequestError('The token() function contains duplicate partition key components');
  }
  if (columns.length > key.length) {
    throw new InvalidRequestError('The token() function must contains only partition key components');
  }
  if (columns.some((column, i) => column !== key[i])) {
    throw new InvalidRequestError(`The token function arguments must be in the partition key order: ${namesOf(key)}`);
  }
  return { form: 'token', columns };
}

function planContains(
  column: Column,
  operator: 'CONTAINS' | 'CONTAINS KEY',
  value: Term,
  table: Table,
  context: PlanContext,
): Contains {
  const { name, type } = column;
  const byKey = operator === 'CONTAINS KEY';
  if (!isCollection(type) || (byKey && type.kind !== 'map')) {
    throw new InvalidRequestError(`Cannot use ${operator} on non-${byKey ? 'map' : 'collection'} column ${name}`);
  }
  const spec = specOf(table, column);
  const term = planTerm(value, byKey && type.kind === 'map' ? keySpec(spec, type) : valueSpec(spec, type), context);
  return containing(column, byKey ? 'keys' : 'values', (execution) => {
    const wanted = filterValue(column, term.evaluate(execution));
    return { kind: 'contains', column, type, [byKey ? 'key' : 'value']: wanted };
  });
}

function planEntry(relation: Extract<Relation, { kind: 'element' }>, table: Table, context: PlanContext): Contains {
  const column = columnOf(table, relation.column);
  const { name, type } = column;
  if (type.kind === 'list') {
    throw new InvalidRequestError(`Indexes on list entries (${name}[index] = value) are not currently supported.`);
  }
  if (type.kind !== 'map') throw new InvalidRequestError(`Column ${name} cannot be used as a map`);
  if (type.frozen) {
    throw new InvalidRequestError(`Map-entry equality predicates on frozen map column ${name} are not supported`);
  }
  if (relation.operator !== '=') throw new InvalidRequestError('Only EQ relations are supported on map entries');
  const key = planTerm(relation.key, keySpec(specOf(table, column), type), context);
  const value = planTerm(relation.value, valueSpec(specOf(table, column), type), context);
  return containing(column, 'entries', (execution) => ({
    kind: 'contains',
    column,
    type,
    key: filterValue(column, key.evaluate(execution), 'map key'),
    value: filterValue(column, value.evaluate(execution), 'map value'),
  }));
}

function containing(column: Column, target: IndexTarget, filter: Contains['filters'][number]): Contains {
  return { kind: 'contains', form: 'column', columns: [column], targets: [target], filters: [filter] };
}
