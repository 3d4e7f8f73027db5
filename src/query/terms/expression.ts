/**
 * A term or selector passes through two stages. As an `Expression` it can say which types it fits, as overloads and
 * literals need to know. Given its receiver it becomes a `PlannedTerm`, which only computes.
 */
import type { Selector } from '../../cql/ast.ts';
import type { DataType } from '../../types/data-type.ts';
import type { BoundValue, ColumnSpec } from '../api.ts';
import type { Execution, PlanContext } from '../context.ts';
import { type AggregateFunction, type Argument, fitOf } from '../functions/function.ts';

export interface PlannedTerm {
  /** The value, where planning already knows it. */
  readonly constant?: Buffer | null;
  /** The signature of a function inside that does not keep its input's order, as `GROUP BY` requires. */
  readonly notMonotonic?: string;
  /** The fields of a user type's literal, of which a column that is not frozen allows some to be unset. */
  readonly fields?: readonly PlannedTerm[];
  /** Gives a valid value, with its sets and maps sorted. */
  evaluate(execution: Execution): BoundValue;
}

export interface Expression extends Argument {
  /** Its type, where that does not depend on the receiver. */
  readonly type: DataType | undefined;
  /** Whether there is a marker anywhere inside. */
  readonly hasMarker?: boolean;
  /** Throws unless it can be assigned to the receiver. Call it once: it declares the markers inside. */
  plan(receiver: ColumnSpec): PlannedTerm;
}

/** The selectors that read a row. */
export type RowSelector = Extract<
  Selector,
  { kind: 'column' | 'count-rows' | 'writetime' | 'maxwritetime' | 'ttl' | 'field' | 'element' | 'slice' }
>;

/** What `SELECT` adds to the language of terms. */
export interface SelectionHooks {
  read(selector: RowSelector): Expression;
  /** `planArguments` is called here so that an aggregate inside another can be noticed. */
  aggregate(aggregate: AggregateFunction, planArguments: () => PlannedTerm[]): PlannedTerm;
}

export interface Scope {
  readonly context: PlanContext;
  readonly keyspace: string;
  readonly table: string;
  /** Set in a selection clause. */
  readonly selection: SelectionHooks | undefined;
}

export function constantTerm(constant: Buffer | null): PlannedTerm {
  return { constant, evaluate: () => constant };
}

/** A term that is computed from `parts`: at once if they are all constants, and otherwise at each execution. */
export function computedTerm(
  parts: readonly PlannedTerm[],
  compute: (values: readonly BoundValue[]) => Buffer | null,
): PlannedTerm {
  const constants = parts.map((part) => part.constant);
  return constants.every((constant) => constant !== undefined)
    ? constantTerm(compute(constants))
    : deferredTerm(parts, compute);
}

export function deferredTerm(
  parts: readonly PlannedTerm[],
  compute: (values: readonly BoundValue[]) => Buffer | null,
): PlannedTerm {
  return {
    evaluate(execution) {
      const values: BoundValue[] = [];
      for (const part of parts) values.push(part.evaluate(execution));
      return compute(values);
    },
  };
}

/** An expression whose type is known. `text` is also the name of its result column. */
export function typedExpression(text: string, type: DataType, plan: Expression['plan']): Expression {
  return { text, type, preferredType: type, fit: (receiver) => fitOf(type, receiver), plan };
}
