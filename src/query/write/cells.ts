/** Changes to whole columns, and to the elements of sets, maps and user types. */
import type { Coordinator } from '../../cluster/coordinator.ts';
import type { Column } from '../../schema/table.ts';
import type { DataType } from '../../types/data-type.ts';
import { EMPTY_VALUE } from '../../types/native.ts';
import { packFields, splitFields } from '../../types/packing.ts';
import { SMALLINT } from '../../types/types.ts';
import { UNSET } from '../api.ts';
import type { Execution, Services } from '../context.ts';
import type { ScalarFunction } from '../functions/function.ts';
import { type Items, itemsOf, type PlannedTerm } from '../terms/expression.ts';
import { listElements } from './lists.ts';
import { type Change, required } from './operation.ts';

export function setColumn(column: Column, term: PlannedTerm, coordinator: Coordinator): Change {
  if (!column.type.multiCell) {
    return (builder, execution) => {
      const value = term.evaluate(execution);
      if (value !== UNSET) builder.cell(column, value);
    };
  }
  return putElements(column, term.fields ? withoutUnset(term.fields) : term, coordinator, true);
}

/** A user type's literal whose unset fields are left out, as its null ones are. */
function withoutUnset(fields: readonly PlannedTerm[]): PlannedTerm {
  return {
    evaluate: (execution) =>
      packFields(fields.map((field) => field.evaluate(execution)).map((value) => (value === UNSET ? null : value))),
  };
}

/** Adds to a number or string. A null stays null. */
export function addToCell(column: Column, term: PlannedTerm, plus: ScalarFunction, services: Services): Change {
  return (builder, execution, known) => {
    const amount = term.evaluate(execution);
    const cell = known?.get(column)?.at(0);
    if (!cell || amount === UNSET) return;
    const value = plus.run([cell.value, required(amount, `value to add to ${column.name}`)], services);
    builder.cell(column, value);
    known?.set(column, value ? [{ path: cell.path, value }] : []);
  };
}

export function deleteColumn(column: Column): Change {
  return (builder, _execution, lists) => {
    builder.cell(column, null);
    lists?.delete(column);
  };
}

/** Writes the elements of a whole value, beside the column's others or in their place. */
export function putElements(column: Column, term: PlannedTerm, coordinator: Coordinator, replace: boolean): Change {
  const { type } = column;
  const width = type.kind === 'set' ? 1 : 2;
  return (builder, execution) => {
    const items = pathsAndValues(type, term, execution, coordinator);
    if (items === UNSET) return;
    if (replace) builder.clear(column);
    if (items === null) return;
    for (let i = 0; i < items.length; i += width) {
      builder.element(column, items[i], width === 1 ? EMPTY_VALUE : items[i + 1]);
    }
  };
}

/** Removes a set of members from a set, or of keys from a map. */
export function removeElements(column: Column, paths: PlannedTerm): Change {
  return (builder, execution) => {
    const items = itemsOf(paths, 'set', execution);
    if (items === null || items === UNSET) return;
    for (const path of items) builder.element(column, path, null);
  };
}

/** Sets one element or, without `item`, deletes it. `pathName` is what an error calls its path. */
export function changeElement(
  column: Column,
  path: PlannedTerm,
  pathName: string,
  item: PlannedTerm | undefined,
): Change {
  return (builder, execution) => {
    const key = required(path.evaluate(execution), pathName);
    const value = item ? item.evaluate(execution) : null;
    if (value !== UNSET) builder.element(column, key, value);
  };
}

export function fieldPath(position: number): Buffer {
  return SMALLINT.encode(position);
}

/** Each element's path and then its value, which a set's lack. */
function pathsAndValues(type: DataType, term: PlannedTerm, execution: Execution, coordinator: Coordinator): Items {
  if (type.kind === 'set' || type.kind === 'map') return itemsOf(term, type.kind, execution);
  const whole = term.evaluate(execution);
  if (whole === null || whole === UNSET) return whole;
  const items: Buffer[] = [];
  if (type.kind === 'list') {
    for (const { path, value } of listElements(whole, 'append', coordinator)) items.push(path, value);
  } else {
    for (const [position, value] of splitFields(whole).entries()) if (value) items.push(fieldPath(position), value);
  }
  return items;
}
