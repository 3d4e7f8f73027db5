/** Selects a column or a part of one: a field, an element or a slice. Each part also knows the cells it comes from. */
import { InvalidRequestError } from '../../base/errors.ts';
import type { Selector, Term } from '../../cql/ast.ts';
import type { Written } from '../../rows/read.ts';
import type { Column, Table } from '../../schema/table.ts';
import type { DataType, MapType, SetType } from '../../types/data-type.ts';
import { comparatorOf } from '../../types/order.ts';
import { packItems, splitFields, splitItems } from '../../types/packing.ts';
import { isCollection } from '../../types/types.ts';
import { visibleValue } from '../access/masks.ts';
import { type BoundValue, type ColumnSpec, UNSET } from '../api.ts';
import { columnOf, type Execution, specOf } from '../context.ts';
import type { Scope } from '../terms/expression.ts';
import { keySpec, valueSpec } from '../terms/receivers.ts';
import { analyze, planSelector, planTerm, termText } from '../terms/term.ts';
import { type Reading, valueReader } from './reading.ts';

/** One for each element or field where they are cells of their own, and otherwise at most one. */
export type Cells = readonly (Written | undefined)[];

export interface PartReader {
  readonly value: (reading: Reading) => Buffer | null;
  readonly cells: (reading: Reading) => Cells;
}

export interface Part {
  readonly text: string;
  readonly type: DataType;
  /** The column that it is a part of, unless it is computed. */
  readonly column: Column | undefined;
  plan(): PartReader;
}

/** What parts are planned in, and what they leave there. */
export interface PartScope {
  readonly table: Table;
  readonly terms: Scope;
  readonly columns: Set<Column>;
  /** To be run by each execution, whether or not it finds a row. */
  readonly checks: ((execution: Execution) => void)[];
}

type Keyed = Extract<Selector, { kind: 'element' | 'slice' }>;

export function partOf(selector: Selector, scope: PartScope): Part {
  if (selector.kind === 'column') {
    const column = columnOf(scope.table, selector.name);
    scope.columns.add(column);
    return { text: column.name, type: column.type, column, plan: () => columnReader(column, scope.table) };
  }
  if (selector.kind === 'field') return fieldPart(wholeOf(selector.operand, scope), selector.field);
  if (selector.kind === 'element' || selector.kind === 'slice') return keyedPart(selector, scope);

  const expression = analyze(selector, scope.terms);
  const planned = () => planSelector(expression, scope.terms);
  return {
    text: expression.text,
    type: expression.type ?? planned().type,
    column: undefined,
    plan: () => ({ value: valueReader(planned().term), cells: () => [] }),
  };
}

/** Before a field's name, parentheses never make a tuple. */
function wholeOf(selector: Selector, scope: PartScope): Part {
  if (selector.kind !== 'tuple' || selector.elements.length !== 1) return partOf(selector, scope);
  const inner = partOf(selector.elements[0], scope);
  return { ...inner, text: `(${inner.text})` };
}

function columnReader(column: Column, table: Table): PartReader {
  const { type } = column;
  return {
    value: visibleValue(column, table),
    cells({ row }) {
      if (!type.multiCell) return [row.cell(column)];
      const elements = row.elements(column);
      if (type.kind !== 'udt' || elements.length === 0) return elements;
      return type.fields.map((_, position) => elements.find(({ path }) => path.readInt16BE() === position));
    },
  };
}

function fieldPart(whole: Part, name: string): Part {
  const { text, type } = whole;
  if (type.kind !== 'udt') {
    throw new InvalidRequestError(`Invalid field selection: ${text} of type ${type.cql} is not a user type`);
  }
  const position = type.fields.findIndex((field) => field.name === name);
  if (position < 0) throw new InvalidRequestError(`${text} of type ${type.cql} has no field ${name}`);
  const plan = (): PartReader => {
    const { value, cells } = whole.plan();
    return {
      value(reading) {
        const fields = value(reading);
        return fields && (splitFields(fields)[position] ?? null);
      },
      cells: (reading) => (value(reading) ? narrow(type, cells(reading), position, position + 1) : []),
    };
  };
  return { text: `${text}.${name}`, type: type.fields[position].type, column: whole.column, plan };
}

/** An element is read as the slice from its key to its key. */
function keyedPart(selector: Keyed, scope: PartScope): Part {
  const whole = partOf(selector.operand, scope);
  const type = keyedType(selector, whole);
  const spec = specOf(scope.table, { name: whole.text, type });
  const receiver = type.kind === 'map' ? keySpec(spec, type) : valueSpec(spec, type);
  const isSlice = selector.kind === 'slice';
  const bounds = isSlice ? [selector.from, selector.to] : [selector.key];
  const width = type.kind === 'map' ? 2 : 1;

  const plan = (): PartReader => {
    const reader = whole.plan();
    const [from, to = from] = bounds.map((bound) => planKey(bound, receiver, selector, whole, scope));
    const compare = comparatorOf(receiver.type);
    const find = (reading: Reading) => {
      const collection = reader.value(reading);
      if (!collection) return undefined;
      const items = splitItems(type.kind, collection);
      const [low, high] = [from(reading), to(reading)];
      let start = 0;
      while (start < items.length && low instanceof Buffer && compare(items[start], low) < 0) start += width;
      let end = start;
      while (end < items.length && !(high instanceof Buffer && compare(items[end], high) > 0)) end += width;
      return { start: start / width, end: end / width, items: items.slice(start, end) };
    };
    return {
      value(reading) {
        const items = find(reading)?.items;
        if (!isSlice) return items?.at(-1) ?? null;
        return items && (items.length > 0 || type.frozen) ? packItems(type.kind, items) : null;
      },
      cells(reading) {
        const found = find(reading);
        return found?.items.length ? narrow(type, reader.cells(reading), found.start, found.end) : [];
      },
    };
  };
  const texts = bounds.map((bound) => (bound ? termText(bound, receiver, scope.terms.context) : ''));
  return {
    text: `${whole.text}[${texts.join('..')}]`,
    type: isSlice ? type : type.kind === 'map' ? type.value : type.element,
    column: whole.column,
    plan,
  };
}

function keyedType({ kind }: Keyed, { text, type }: Part): MapType | SetType {
  if (!isCollection(type)) {
    const subject = kind === 'element' ? `${text} is` : text;
    throw new InvalidRequestError(`Invalid ${kind} selection: ${subject} of type ${type.cql} is not a collection`);
  }
  if (type.kind !== 'list') return type;
  throw new InvalidRequestError(
    `${kind === 'element' ? 'Element' : 'Slice'} selection is only allowed on sets and maps, but ${text} is a list`,
  );
}

/** A slice's missing or unset bound leaves it open. */
function planKey(
  key: Term | undefined,
  receiver: ColumnSpec,
  { kind }: Keyed,
  whole: Part,
  scope: PartScope,
): (execution: Execution) => BoundValue {
  if (!key) return () => UNSET;
  const term = planTerm(key, receiver, scope.terms.context);
  scope.checks.push((execution) => {
    const value = term.evaluate(execution);
    if (value === null || (value === UNSET && kind === 'element')) {
      const state = value === null ? 'null' : 'unset';
      throw new InvalidRequestError(`Invalid ${state} value for ${kind} selection on ${whole.text}`);
    }
  });
  return (execution) => term.evaluate(execution);
}

/** All the parts of a frozen value share its one cell. */
function narrow(whole: DataType, cells: Cells, start: number, end: number): Cells {
  return whole.multiCell ? cells.slice(start, end) : cells;
}
