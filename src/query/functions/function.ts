/** What a native function is, and what overload resolution needs to know of its arguments. */
import type { Table } from '../../schema/table.ts';
import { acceptsValuesOf, sameType } from '../../types/compatibility.ts';
import type { DataType } from '../../types/data-type.ts';
import { isBlank } from '../../types/native.ts';
import { freeze } from '../../types/types.ts';
import type { Services } from '../context.ts';

export type Fit = 'exact' | 'weak' | 'none';

export interface Argument {
  /** As errors and result columns show it. */
  readonly text: string;
  /** The type it takes where any would do: `int` for `1`, none for a marker. */
  readonly preferredType: DataType | undefined;
  /** Set for `[…]`, which may be a vector of this many elements. */
  readonly arrayLength?: number;
  readonly isMarker?: boolean;
  fit(type: DataType): Fit;
}

interface Signature {
  readonly parameters: readonly DataType[];
  readonly returns: DataType;
}

export interface ScalarFunction extends Signature {
  readonly kind: 'scalar';
  /** Its result differs from call to call, so planning must not compute it. */
  readonly volatile?: boolean;
  /** It keeps the order of its first argument while the others stay the same. */
  readonly monotonic?: boolean;
  run(args: readonly (Buffer | null)[], services: Services): Buffer | null;
}

/** Serves one group of rows. */
export interface Accumulator {
  /** The buffer may change once this returns. */
  add(value: Buffer | null): void;
  result(): Buffer | null;
}

export interface AggregateFunction extends Signature {
  readonly kind: 'aggregate';
  start(): Accumulator;
}

export type NativeFunction = ScalarFunction | AggregateFunction;

export interface Call {
  readonly name: string;
  readonly args: readonly Argument[];
  /** The type that the result is assigned to; a selection clause has none. */
  readonly receiver: DataType | undefined;
  readonly table: Table | undefined;
}

/** All that one name stands for: fixed overloads, or a way to make the one that suits a call. */
export type Definition = readonly NativeFunction[] | ((call: Call) => NativeFunction);

export type Definitions = Readonly<Record<string, Definition>>;

export function fitOf(given: DataType, receiver: DataType): Fit {
  if (sameType(freeze(given), freeze(receiver))) return 'exact';
  return acceptsValuesOf(receiver, given) ? 'weak' : 'none';
}

export function worstFit(fits: readonly Fit[]): Fit {
  return fits.includes('none') ? 'none' : fits.includes('weak') ? 'weak' : 'exact';
}

/** A function whose result is null when any argument is null or blank. */
export function strict(
  parameters: readonly DataType[],
  returns: DataType,
  compute: (...args: Buffer[]) => Buffer | null,
): ScalarFunction {
  const present = (arg: Buffer | null, i: number): arg is Buffer => arg !== null && !isBlank(parameters[i], arg);
  return { kind: 'scalar', parameters, returns, run: (args) => (args.every(present) ? compute(...args) : null) };
}
