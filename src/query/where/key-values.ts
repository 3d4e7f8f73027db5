/** Turns `=` and `IN` on the leading columns of a key into the values that they name. */
import { InvalidRequestError } from '../../base/errors.ts';
import { appended } from '../../base/lists.ts';
import type { Column } from '../../schema/table.ts';
import { comparatorOf } from '../../types/order.ts';
import { type BoundValue, UNSET } from '../api.ts';
import type { Execution } from '../context.ts';
import { type Equal, type In, namesOf, type Restriction } from './restriction.ts';

/** How many partitions, rows or ranges the `IN` lists of one statement may multiply out to. */
const MAX_COMBINATIONS = 100_000;
const MAX_KEY_MIB = 32;

/** The values of a key's first columns. */
export type Key = readonly Buffer[];

const NO_COLUMNS: readonly Key[] = [[]];

export function checkCombinations(count: number): void {
  if (count > MAX_COMBINATIONS) {
    throw new InvalidRequestError(
      `The IN restrictions select ${count} combinations of key values, and the limit is ${MAX_COMBINATIONS}: ` +
        'split the statement',
    );
  }
}

/** A long key value is repeated in every combination, so their number alone does not bound their size. */
export function checkKeyBytes(bytes: number): void {
  if (bytes > MAX_KEY_MIB * 1024 * 1024) {
    throw new InvalidRequestError(
      `The keys that the IN restrictions select take more than the limit of ${MAX_KEY_MIB} MiB: split the statement`,
    );
  }
}

/** Every combination once, in the order of the columns. */
export function combinations(restrictions: readonly (Equal | In)[], execution: Execution): readonly Key[] {
  let prefixes = NO_COLUMNS;
  for (const restriction of restrictions) {
    const choices =
      restriction.kind === 'equal' ? [keyOf(restriction, execution)] : distinctChoices(restriction, execution);
    if (choices.length === 0) return choices;
    checkCombinations(prefixes.length * choices.length);
    prefixes = prefixes === NO_COLUMNS ? choices : product(prefixes, choices);
  }
  return prefixes;
}

function keyOf(restriction: Equal, execution: Execution): Key {
  const values = restriction.operand(execution);
  checkKeyValues(restriction, values);
  return values;
}

function product(prefixes: readonly Key[], choices: readonly Key[]): Key[] {
  let keys: Key[] = [];
  for (const prefix of prefixes) for (const choice of choices) keys = appended(keys, [...prefix, ...choice]);
  return keys;
}

export function checkKeyValues(
  restriction: Restriction,
  values: readonly BoundValue[],
): asserts values is readonly Buffer[] {
  for (let i = 0; i < values.length; i++) {
    if (values[i] === UNSET) throw unsetError(restriction.columns[i]);
    if (values[i] === null) throw nullError(restriction, restriction.columns[i]);
  }
}

export function unsetError(column: Column): InvalidRequestError {
  return new InvalidRequestError(`Invalid unset value for column ${column.name}`);
}

function nullError({ form, kind, columns }: Restriction, column: Column): InvalidRequestError {
  if (form === 'tuple' && kind === 'in') {
    return new InvalidRequestError(`Invalid null value in condition for columns: [${namesOf(columns)}]`);
  }
  const place = form === 'tuple' && kind === 'equal' ? '' : ' in condition';
  return new InvalidRequestError(`Invalid null value${place} for column ${column.name}`);
}

function distinctChoices(restriction: In, execution: Execution): Key[] {
  const choices = restriction.choices(execution).map((values) => {
    checkKeyValues(restriction, values);
    return values;
  });
  const compare = keyComparator(restriction.columns);
  choices.sort(compare);
  return choices.filter((choice, i) => i === 0 || compare(choices[i - 1], choice) !== 0);
}

type KeyValues = readonly (Buffer | null)[];

/** Orders values of `columns` as the table does, with null first. */
export function keyComparator(columns: readonly Column[]): (left: KeyValues, right: KeyValues) => number {
  const comparators = columns.map((column) => comparatorOf(column.type));
  return (left, right) => {
    for (let i = 0; i < columns.length; i++) {
      const a = left[i];
      const b = right[i];
      const order = a && b ? comparators[i](a, b) * (columns[i].descending ? -1 : 1) : Number(!b) - Number(!a);
      if (order !== 0) return order;
    }
    return 0;
  };
}
