/**
 * A term or selector passes through two stages. As an `Expression` it can say which types it fits, as overloads and
 * literals need to know. Given its receiver it becomes a `PlannedTerm`, which only computes.
 */
import type { Selector } from '../../cql/ast.ts';
import type { CollectionType, DataType } from '../../types/data-type.ts';
import { splitItems } from '../../types/packing.ts';
import { type BoundValue, type ColumnSpec, UNSET } from '../api.ts';
import type { Execution, PlanContext } from '../context.ts';
import { type AggregateFunction, type Argument, fitOf } from '../functions/function.ts';

/** The elements of a list or set, or a map's keys and values in turn. */
export type Items = readonly Buffer[] | null | typeof UNSET;

export interface PlannedTerm {
  /** The value, where planning already knows it. */
  readonly constant?: Buffer | null;
  /** The signature of a function inside that does not keep its input's order, as `GROUP BY` requires. */
  readonly notMonotonic?: string;
  /** The fields of a user type's literal, of which a column that is not frozen allows some to be unset. */
  readonly fields?: readonly PlannedTerm[];
  /** Gives the items of the collection that `evaluate` would pack. Call it through `itemsOf`. */
  items?(execution: Execution): Items;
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
  return { constant, evaluate: ownConstant };
}

/** Shared, since a literal may hold thousands of constants. */
function ownConstant(this: { readonly constant: Buffer | null }): Buffer | null {
  return this.constant;
}

/** Evaluates a collection for a caller that would take it apart. */
export function itemsOf(term: PlannedTerm, kind: CollectionType['kind'], execution: Execution): Items {
  if (term.items) return term.items(execution);
  const value = term.evaluate(execution);
  return value === null || value === UNSET ? value : splitItems(kind, value);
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

/**
 * The items' texts with commas between them, or with `pairer` inside each pair. Unlike `join`, `+` copies nothing, so a
 * long literal does not multiply by the levels around it.
 */
export function textsOf(items: readonly { readonly text: string }[], pairer = ', '): string {
  let text = '';
  for (let i = 0; i < items.length; i++) text += (i === 0 ? '' : i % 2 === 0 ? ', ' : pairer) + items[i].text;
  return text;
}
