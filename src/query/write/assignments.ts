/** Checks each assignment and deletion against its column's type, and chooses the change that carries it out. */
import { InvalidRequestError } from '../../base/errors.ts';
import type { Assignment, Target, Term } from '../../cql/ast.ts';
import { type Column, isKeyColumn, type Table } from '../../schema/table.ts';
import type { CollectionType, MapType, UserType } from '../../types/data-type.ts';
import { INT, isCollection, setOf } from '../../types/types.ts';
import { type ColumnSpec, UNSET } from '../api.ts';
import { columnOf, type PlanContext, specOf } from '../context.ts';
import { additionOf } from '../functions/operators.ts';
import { constantTerm, type PlannedTerm } from '../terms/expression.ts';
import { fieldSpec, keySpec, partSpec, valueSpec } from '../terms/receivers.ts';
import { planTerm, termText } from '../terms/term.ts';
import { addToCell, changeElement, deleteColumn, fieldPath, putElements, removeElements, setColumn } from './cells.ts';
import { changeAtIndex, extendList, removeFromList } from './lists.ts';
import type { Change, CounterOperation, Operation } from './operation.ts';

/** Plans the operations of one statement. */
export class OperationPlanner {
  constructor(
    private readonly table: Table,
    private readonly context: PlanContext,
  ) {}

  /** Only a conditional write, which reads under Paxos, may add to a number or string. */
  assignment(assignment: Assignment, isConditional = false): Operation {
    const { target, operation } = assignment;
    const column = this.assigned(target);
    if (isConditional && operation === 'add' && (column.type.kind === 'native' || column.type.kind === 'vector')) {
      return { column, readsCells: true, change: this.addition(column, assignment) };
    }
    const readsCells = column.type.kind === 'list' && (target.kind === 'element' || operation === 'subtract');
    return { column, readsCells, change: this.assign(column, assignment) };
  }

  increment(assignment: Assignment): CounterOperation {
    const { target, operation, value } = assignment;
    const column = this.assigned(target);
    const whole = specOf(this.table, column);
    if (target.kind !== 'column' || operation === 'prepend') {
      const what = { column: 'non list', element: 'non collection', field: 'non-UDT' }[target.kind];
      throw this.refusal(assignment, whole, what);
    }
    const term = this.term(value, whole);
    if (operation === 'set') {
      throw new InvalidRequestError(
        `Cannot set the value of counter column ${column.name} (counters can only be incremented/decremented, not set)`,
      );
    }
    return {
      column,
      delta(execution) {
        const bytes = term.evaluate(execution);
        if (bytes === UNSET) return undefined;
        if (!bytes?.length) throw new InvalidRequestError('Invalid null value for counter increment');
        const amount = bytes.readBigInt64BE();
        if (operation === 'add') return amount;
        if (BigInt.asIntN(64, -amount) === -amount) return -amount;
        throw new InvalidRequestError(
          `The negation of ${amount} overflows supported counter precision (signed 8 bytes integer)`,
        );
      },
    };
  }

  deletion(target: Target): Operation {
    const column = columnOf(this.table, target.column);
    if (isKeyColumn(column)) {
      throw new InvalidRequestError(
        `Invalid identifier ${column.name} for deletion (should not be a PRIMARY KEY part)`,
      );
    }
    const readsCells = column.type.kind === 'list' && target.kind === 'element';
    return { column, readsCells, change: this.remove(column, target) };
  }

  private assigned(target: Target): Column {
    const column = columnOf(this.table, target.column);
    if (isKeyColumn(column)) throw new InvalidRequestError(`PRIMARY KEY part ${column.name} found in SET part`);
    return column;
  }

  private refusal(assignment: Assignment, whole: ColumnSpec, what: string): Error {
    return new InvalidRequestError(
      `Invalid operation (${this.text(assignment, whole)}) for ${what} column ${whole.name}`,
    );
  }

  private assign(column: Column, assignment: Assignment): Change {
    const { target, operation, value } = assignment;
    const { type } = column;
    const { coordinator } = this.context;
    const whole = specOf(this.table, column);
    const refuse = (what: string): Error => this.refusal(assignment, whole, what);

    if (target.kind === 'field') {
      if (type.kind !== 'udt') throw refuse('non-UDT');
      if (type.frozen) throw refuse('frozen UDT');
      return this.field(column, type, target.field, value);
    }
    if (target.kind === 'column' && operation === 'set') return setColumn(column, this.term(value, whole), coordinator);
    if (operation === 'prepend') {
      const items = this.term(value, whole);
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
      const items = this.term(value, whole);
      return operation === 'add' ? extendList(column, items, 'append', coordinator) : removeFromList(column, items);
    }
    const operand = type.kind === 'set' ? this.term(value, whole) : this.mapOperand(whole, type, assignment);
    return operation === 'add' ? putElements(column, operand, coordinator, false) : removeElements(column, operand);
  }

  private addition(column: Column, assignment: Assignment): Change {
    const whole = specOf(this.table, column);
    const plus = additionOf(column.type);
    if (plus) return addToCell(column, this.term(assignment.value, whole), plus, this.context);
    throw new InvalidRequestError(
      `Invalid operation (${this.text(assignment, whole)}) for non-numeric and non-text type ${column.name}`,
    );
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
    const whole = specOf(this.table, column);
    if (type.kind === 'set')
      return changeElement(column, this.term(key, valueSpec(whole, type)), 'set element', undefined);
    const place = this.term(
      key,
      type.kind === 'map' ? keySpec(whole, type) : partSpec(whole, `idx(${whole.name})`, INT),
    );
    const item = value && this.term(value, valueSpec(whole, type));
    return type.kind === 'map' ? changeElement(column, place, 'map key', item) : changeAtIndex(column, place, item);
  }

  /** Without a value, deletes. */
  private field(column: Column, type: UserType, field: string, value: Term | undefined): Change {
    const position = type.fields.findIndex(({ name }) => name === field);
    if (position < 0) throw new InvalidRequestError(`UDT column ${column.name} does not have a field named ${field}`);
    const item = value && this.term(value, fieldSpec(specOf(this.table, column), type.fields[position]));
    return changeElement(column, constantTerm(fieldPath(position)), 'field', item);
  }

  private mapOperand(whole: ColumnSpec, type: MapType, { operation, value }: Assignment): PlannedTerm {
    try {
      return this.term(value, operation === 'add' ? whole : { ...whole, type: setOf(type.key, true) });
    } catch (error) {
      if (!(error instanceof InvalidRequestError)) throw error;
      const rule = operation === 'add' ? 'addition has to be a map' : 'substraction has to be a set';
      throw new InvalidRequestError(`Value for a map ${rule}, but was: '${termText(value, whole, this.context)}'`);
    }
  }

  private term(term: Term, receiver: ColumnSpec): PlannedTerm {
    return planTerm(term, receiver, this.context);
  }

  private text({ target, operation, value }: Assignment, whole: ColumnSpec): string {
    const { name } = whole;
    const text = termText(value, whole, this.context);
    if (target.kind === 'element') return `${name}[${termText(target.key, whole, this.context)}] = ${text}`;
    if (target.kind === 'field') return `${name}.${target.field} = ${text}`;
    // The sign is wrong in Cassandra's message too.
    if (operation === 'prepend') return `${name} = ${text} - ${name}`;
    return `${name} = ${name} ${operation === 'add' ? '+' : '-'} ${text}`;
  }
}
