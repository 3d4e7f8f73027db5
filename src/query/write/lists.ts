/**
 * Changes to lists. An element's path is a timeuuid: that of the present when it is appended, and its mirror image
 * before 1970 when it is prepended, so that later writes land further out at either end.
 */
import { InvalidRequestError } from '../../base/errors.ts';
import type { Coordinator } from '../../cluster/coordinator.ts';
import type { Column } from '../../schema/table.ts';
import type { Element } from '../../types/data-type.ts';
import { splitItems } from '../../types/packing.ts';
import { timeuuidAt } from '../../types/uuids.ts';
import { UNSET } from '../api.ts';
import type { PlannedTerm } from '../terms/expression.ts';
import { type Change, required } from './operation.ts';

const TICKS_PER_MICROSECOND = 10n;
const POSITION_AT = 8;
/** A timeuuid's last bytes compare as signed. This flips the position's, and gives it the standard variant bits. */
const SIGN_BITS = 0x80808080;

export type End = 'append' | 'prepend';

/** The elements of one write share a time, and are ordered by the position that follows it. */
export function listElements(value: Buffer, end: End, coordinator: Coordinator): Element[] {
  const ticks = BigInt(coordinator.nextTimestamp()) * TICKS_PER_MICROSECOND;
  const tail = Buffer.from(`00000000${coordinator.self.id.slice(-8)}`, 'hex');
  const first = timeuuidAt(end === 'append' ? ticks : -ticks, tail);
  return splitItems('list', value).map((item, position) => {
    const path = Buffer.from(first);
    path.writeInt32BE(position ^ SIGN_BITS, POSITION_AT);
    return { path, value: item };
  });
}

export function extendList(column: Column, items: PlannedTerm, end: End, coordinator: Coordinator): Change {
  return (builder, execution, lists) => {
    const value = items.evaluate(execution);
    if (value === null || value === UNSET) return;
    const added = listElements(value, end, coordinator);
    for (const element of added) builder.element(column, element.path, element.value);
    const known = lists?.get(column);
    if (known) lists?.set(column, end === 'append' ? known.concat(added) : added.concat(known));
  };
}

export function removeFromList(column: Column, items: PlannedTerm): Change {
  return (builder, execution, lists) => {
    const value = items.evaluate(execution);
    if (value === null || value === UNSET) return;
    const unwanted = new Set(splitItems('list', value).map((item) => item.toString('latin1')));
    const kept: Element[] = [];
    for (const element of lists?.get(column) ?? []) {
      if (unwanted.has(element.value.toString('latin1'))) builder.element(column, element.path, null);
      else kept.push(element);
    }
    lists?.set(column, kept);
  };
}

/** Sets the element at an index or, without `item`, deletes it. */
export function changeAtIndex(column: Column, index: PlannedTerm, item: PlannedTerm | undefined): Change {
  const attempt = item ? 'set an element on' : 'delete an element from';
  return (builder, execution, lists) => {
    const indexValue = index.evaluate(execution);
    if (indexValue === UNSET && !item) return;
    const bytes = required(indexValue, 'value for list index');
    if (bytes.length === 0) throw new InvalidRequestError('Invalid empty value for list index');
    const at = bytes.readInt32BE();
    const known = lists?.get(column) ?? [];
    if (known.length === 0) throw new InvalidRequestError(`Attempted to ${attempt} a list which is null`);
    if (at < 0 || at >= known.length) {
      throw new InvalidRequestError(`List index ${at} out of bound, list has size ${known.length}`);
    }
    const value = item ? item.evaluate(execution) : null;
    if (value === UNSET) return;
    const { path } = known[at];
    builder.element(column, path, value);
    if (value === null) known.splice(at, 1);
    else known[at] = { path, value };
  };
}
