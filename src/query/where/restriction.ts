/** What the relations of a WHERE clause demand of a column, or of a run of columns, and which demands combine. */
import { InvalidRequestError } from '../../base/errors.ts';
import type { Filter } from '../../rows/filter.ts';
import type { IndexTarget } from '../../schema/indexes.ts';
import type { Column } from '../../schema/table.ts';
import type { BoundValue } from '../api.ts';
import type { Execution } from '../context.ts';

/** Gives a value for each of a relation's columns. What null and unset mean depends on where it is used. */
export type Operand = (execution: Execution) => readonly BoundValue[];

export interface Bound {
  readonly operand: Operand;
  readonly inclusive: boolean;
}

export interface Subject {
  readonly columns: readonly Column[];
  /** `a`, `(a, b)` or `token(a, b)`. */
  readonly form: 'column' | 'tuple' | 'token';
}

export interface Equal extends Subject {
  readonly kind: 'equal';
  readonly operand: Operand;
}

export interface In extends Subject {
  readonly kind: 'in';
  readonly choices: (execution: Execution) => (readonly BoundValue[])[];
}

/** Its bounds are in the order of the values, whatever the clustering order. */
export interface Range extends Subject {
  readonly kind: 'range';
  readonly lower: Bound | undefined;
  readonly upper: Bound | undefined;
}

export interface Contains extends Subject {
  readonly kind: 'contains';
  /** What each of the filters looks at. */
  readonly targets: readonly IndexTarget[];
  readonly filters: readonly ((execution: Execution) => Filter)[];
}

export type Restriction = Equal | In | Range | Contains;

export function namesOf(columns: readonly Column[], separator = ', '): string {
  return columns.map((column) => column.name).join(separator);
}

export function positionOf(restriction: Restriction): number {
  return restriction.columns[0].id;
}

/** Those of `columns` that no restriction mentions. */
export function unrestricted(columns: readonly Column[], restrictions: readonly Restriction[]): Column[] {
  return columns.filter((column) => !restrictions.some((restriction) => restriction.columns.includes(column)));
}

/** Adds a restriction to others on columns of its kind. They stay in key order, and no two share a column. */
export function restrict(restrictions: readonly Restriction[], added: Restriction): Restriction[] {
  const apart: Restriction[] = [];
  for (const existing of restrictions) {
    if (existing.columns.some((column) => added.columns.includes(column))) added = merge(existing, added);
    else apart.push(existing);
  }
  return [...apart, added].toSorted((a, b) => positionOf(a) - positionOf(b));
}

function merge(existing: Restriction, added: Restriction): Restriction {
  const onToken = existing.form === 'token';
  const shared = existing.columns.filter((column) => added.columns.includes(column));
  const names = namesOf(shared, onToken ? ', ' : ' ,');
  if (existing.kind === 'equal' || existing.kind === 'in') {
    const relation = existing.kind === 'in' ? 'a IN' : 'an Equal';
    throw new InvalidRequestError(`${names} cannot be restricted by more than one relation if it includes ${relation}`);
  }
  if (existing.kind === 'contains') {
    if (added.kind === 'contains')
      return {
        ...existing,
        targets: [...existing.targets, ...added.targets],
        filters: [...existing.filters, ...added.filters],
      };
    throw new InvalidRequestError(
      `Collection column ${names} can only be restricted by CONTAINS, CONTAINS KEY, or map-entry equality`,
    );
  }
  if (added.kind === 'range') return mergeRanges(existing, added, names);
  throw new InvalidRequestError(
    `${onToken ? 'Columns' : 'Column'} "${names}" cannot be restricted by both an equality and an inequality relation`,
  );
}

function mergeRanges(a: Range, b: Range, names: string): Range {
  if (positionOf(a) !== positionOf(b)) {
    const { name } = (positionOf(a) > positionOf(b) ? a : b).columns[0];
    throw new InvalidRequestError(
      `Column "${name}" cannot be restricted by two inequalities not starting with the same column`,
    );
  }
  const repeated = a.lower && b.lower ? 'start' : a.upper && b.upper ? 'end' : undefined;
  if (repeated)
    throw new InvalidRequestError(`More than one restriction was found for the ${repeated} bound on ${names}`);
  return {
    kind: 'range',
    form: a.form === 'column' ? b.form : a.form,
    columns: (a.columns.length >= b.columns.length ? a : b).columns,
    lower: a.lower ?? b.lower,
    upper: a.upper ?? b.upper,
  };
}
