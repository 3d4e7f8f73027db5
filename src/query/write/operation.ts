/** One planned change to a column, and what it works on when it runs. */
import { InvalidRequestError } from '../../base/errors.ts';
import type { MutationBuilder } from '../../rows/mutation.ts';
import type { Column } from '../../schema/table.ts';
import type { Element } from '../../types/data-type.ts';
import { type BoundValue, UNSET } from '../api.ts';
import type { Execution } from '../context.ts';

/**
 * A row's cells as they were read; that of a single-cell column has an empty path. Operations keep them up to date, so
 * each sees what the earlier ones did.
 */
export type KnownCells = Map<Column, Element[]>;

/** Writes to the row that `builder` is at. */
export type Change = (builder: MutationBuilder, execution: Execution, known: KnownCells | undefined) => void;

export interface Operation {
  readonly column: Column;
  /** Whether it needs the column's present cells. */
  readonly readsCells: boolean;
  readonly change: Change;
}

export interface CounterOperation {
  readonly column: Column;
  /** Undefined where the amount is unset. */
  readonly delta: (execution: Execution) => bigint | undefined;
}

/** Refuses a null or unset value where it would have to name an element. */
export function required(value: BoundValue, what: string): Buffer {
  if (value === null || value === UNSET) {
    throw new InvalidRequestError(`Invalid ${value === null ? 'null' : 'unset'} ${what}`);
  }
  return value;
}
