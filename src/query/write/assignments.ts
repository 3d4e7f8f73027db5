/** Checks each assignment and deletion against its column's type, and chooses the change that carries it out. */
import { InvalidRequestError } from '../../base/errors.ts';
import type { Assignment, Target, Term } from '../../cql/ast.ts';
import { type Column, isKeyColumn, type Table } from '../../schema/table.ts';
import type { CollectionType, DataType, MapType, UserType } from '../../types/data-type.ts';
import { INT, isCollection, setOf } from '../../types/types.ts';
import { columnOf, type PlanContext, specOf } from '../context.ts';
import { constantTerm, type PlannedTerm } from '../terms/expression.ts';
import { planTerm } from '../terms/term.ts';
import { termText } from '../terms/text.ts';
import { changeElement, deleteColumn, fieldPath, putElements, removeElements, setColumn } from './cells.ts';
import { changeAtIndex, extendList, removeFromList } from './lists.ts';
import type { Change, Operation } from './operation.ts';

/** Plans the operations of one statement. */
export class OperationPlanner {
  constructor(
    private readonly table: Table,
    private readonly context: PlanContext,
  ) {}

  assignment(assignment: Assignment): Operation {
    const { target, operation } = assignment;
    const column = columnOf(this.table, target.column);
    if (isKeyColumn(column)) throw new InvalidRequestError(`PRIMARY KEY part ${column.name} found in SET part`);
    const readsList = column.type.kind === 'list' && (target.kind === 'element' || operation === 'subtract');
    return { column, readsList, change: this.assign(column, assignment) };
  }

  deletion(target: Target): Operation {
    const column = columnOf(this.table, target.column);
    if (isKeyColumn(column)) {
      throw new InvalidRequestError(
        `Invalid identifier ${column.name} for deletion (should not be a PRIMARY KEY part)`,
      );
    }
    const readsList = column.type.kind === 'list' && target.kind === 'element';
    return { column, readsList, change: this.remove(column, target) };
  }

  private assign(column: Column, assignment: Assignment): Change {
    const { target, operation, value } = assignment;
    const { name, type } = column;
    const { coordinator } = this.context;
    const refuse = (what: string): Error =>
      new InvalidRequestError(`Invalid operation (${assignmentText(assignment)}) for ${what} column ${name}`);

    if (target.kind === 'field') {
      if (type.kind !== 'udt') throw refuse('non-UDT');
      if (type.frozen) throw refuse('frozen UDT');
      return this.field(column, type, target.field, value);
    }
    if (target.kind === 'column' && operation === 'set')
      return setColumn(column, this.term(value, name, type), coordinator);
    if (operation === 'prepend') {
      const items = this.term(value, name, type);
      if (type.kind !== 'list') throw refuse('non list');
      if (type.frozen) throw refuse('frozen list');
      return extendList(column, items, 'prepend', coordinator);
    }
    if (!isCollection(type)) {
      if (target.kind === 'element') throw refuse('non collection');
      throw refuse(operation === 'add' && (type.kind === 'tuple' || type.kind === 'udt') ? 'tuple' : 'non counter');
    }
    if (type.frozen) throw refuse('frozen collection');
    if (target.kind === 'element') {
      if (type.kind === 'set') throw refuse('set');
      return this.element(column, type, target.key, value);
    }
    if (type.kind === 'list') {
      const items = this.term(value, name, type);
      return operation === 'add' ? extendList(column, items, 'append', coordinator) : removeFromList(column, items);
    }
    const operand = type.kind === 'set' ? this.term(value, name, type) : this.mapOperand(name, type, assignment);
    return operation === 'add' ? putElements(column, operand, coordinator, false) : removeElements(column, operand);
  }

  private remove(column: Column, target: Target): Change {
    const { name, type } = column;
    if (target.kind === 'column') return deleteColumn(column);
    if (target.kind === 'field') {
      if (type.kind !== 'udt')
        throw new InvalidRequestError(`Invalid field deletion operation for non-UDT column ${name}`);
      if (type.frozen) throw new InvalidRequestError(`Frozen UDT column ${name} does not support field deletions`);
      return this.field(column, type, target.field, undefined);
    }
    if (isCollection(type) && !type.frozen) return this.element(column, type, target.key, undefined);
    const what = isCollection(type) ? 'frozen' : 'non';
    throw new InvalidRequestError(`Invalid deletion operation for ${what} collection column ${name}`);
  }

  /** Without a value, deletes. */
  private element(column: Column, type: CollectionType, key: Term, value: Term | undefined): Change {
    const part = (term: Term, role: string, partType: DataType) => this.term(term, `${role}(${column.name})`, partType);
    if (type.kind === 'list')
      return changeAtIndex(column, part(key, 'idx', INT), value && part(value, 'value', type.element));
    if (type.kind === 'set') return changeElement(column, part(key, 'value', type.element), 'set element', undefined);
    return changeElement(column, part(key, 'key', type.key), 'map key', value && part(value, 'value', type.value));
  }

  /** Without a value, deletes. */
  private field(column: Column, type: UserType, field: string, value: Term | undefined): Change {
    const position = type.fields.findIndex(({ name }) => name === field);
    if (position < 0) throw new InvalidRequestError(`UDT column ${column.name} does not have a field named ${field}`);
    const path = fieldPath(position);
    const item = value && this.term(value, `${column.name}.${field}`, type.fields[position].type);
    return changeElement(column, constantTerm(path), 'field', item);
  }

  private mapOperand(name: string, type: MapType, { operation, value }: Assignment): PlannedTerm {
    try {
      return this.term(value, name, operation === 'add' ? type : setOf(type.key, true));
    } catch (error) {
      if (!(error instanceof InvalidRequestError)) throw error;
      const rule = operation === 'add' ? 'addition has to be a map' : 'substraction has to be a set';
      throw new InvalidRequestError(`Value for a map ${rule}, but was: '${termText(value)}'`);
    }
  }

  private term(term: Term, name: string, type: DataType): PlannedTerm {
    return planTerm(term, specOf(this.table, { name, type }), this.context);
  }
}

function assignmentText({ target, operation, value }: Assignment): string {
  const { column } = target;
  const text = termText(value);
  if (target.kind === 'element') return `${column}[${termText(target.key)}] = ${text}`;
  if (target.kind === 'field') return `${column}.${target.field} = ${text}`;
  if (operation === 'prepend') return `${column} = ${text} + ${column}`;
  return `${column} = ${column} ${operation === 'add' ? '+' : '-'} ${text}`;
}
