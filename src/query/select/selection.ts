/** Plans what follows SELECT: the result's columns, and how a row or a group of rows gives each its value. */
import { InvalidRequestError } from '../../base/errors.ts';
import type { Writer } from '../../base/writer.ts';
import type { SelectItem, Selector } from '../../cql/ast.ts';
import type { Column, Table } from '../../schema/table.ts';
import type { DataType } from '../../types/data-type.ts';
import { memberHeadOf, writeAscii } from '../../types/json-writer.ts';
import { writeJsonOf } from '../../types/native.ts';
import { BIGINT, TEXT } from '../../types/types.ts';
import { columnOf, type Execution, type PlanContext } from '../context.ts';
import { COUNT_ROWS } from '../functions/aggregates.ts';
import type { AggregateFunction } from '../functions/function.ts';
import {
  type Expression,
  type PlannedTerm,
  type RowSelector,
  type Scope,
  type SelectionHooks,
  typedExpression,
} from '../terms/expression.ts';
import { analyze, planSelector } from '../terms/term.ts';
import { cellFact } from './cell-facts.ts';
import { partOf, type PartScope } from './parts.ts';
import { type Reading, valueReader } from './reading.ts';
import { checkResultBytes } from './result-size.ts';

/** A column of the result. That of `SELECT JSON` writes itself, length first, rather than make a value. */
export type Output = Selected | (Omit<Selected, 'evaluate'> & { write(reading: Reading, out: Writer): void });

/** An item of the selection. */
export interface Selected {
  readonly name: string;
  readonly type: DataType;
  /** Set where the value is a table's column as it is, which is copied without being looked at. */
  readonly column: Column | undefined;
  readonly evaluate: (reading: Reading) => Buffer | null;
}

export interface Aggregate {
  readonly function: AggregateFunction;
  readonly argument: (reading: Reading) => Buffer | null;
  /** Set where the argument is a table's column as it is. */
  readonly column: Column | undefined;
}

/** Analyzes selectors, and records what they read. */
export class Selection implements SelectionHooks, PartScope {
  readonly terms: Scope;
  readonly columns = new Set<Column>();
  /** Those whose timestamps or TTLs are read. */
  readonly timedColumns = new Set<Column>();
  readonly aggregates: Aggregate[] = [];
  readonly checks: ((execution: Execution) => void)[] = [];
  private readonly wholeColumns = new Map<PlannedTerm, Column>();

  constructor(
    readonly table: Table,
    context: PlanContext,
  ) {
    this.terms = { context, keyspace: table.keyspace, table: table.name, selection: this };
  }

  /** Notes an item's columns now, and plans it when the result is called: WHERE is checked in between. */
  item({ selector, alias }: SelectItem): () => Selected {
    const expression = this.analyze(selector);
    const column = selector.kind === 'column' ? columnOf(this.table, selector.name) : undefined;
    if (column && !column.mask) return () => columnOutput(column, alias);
    return () => {
      const { type, term } = planSelector(expression, this.terms);
      return { name: alias ?? expression.text, type, column: undefined, evaluate: valueReader(term) };
    };
  }

  analyze(selector: Selector): Expression {
    return analyze(selector, this.terms);
  }

  read(selector: RowSelector): Expression {
    if (selector.kind === 'count-rows')
      return typedExpression('count', BIGINT, () => this.aggregate(COUNT_ROWS, () => []));
    if (selector.kind === 'writetime' || selector.kind === 'maxwritetime' || selector.kind === 'ttl') {
      const part = partOf(selector.operand, this);
      if (part.column) this.timedColumns.add(part.column);
      return cellFact(selector.kind, part);
    }
    const part = partOf(selector, this);
    return typedExpression(part.text, part.type, () => {
      const term = { evaluate: part.plan().value };
      const column = selector.kind === 'column' ? columnOf(this.table, selector.name) : undefined;
      if (column && !column.mask) this.wholeColumns.set(term, column);
      return term;
    });
  }

  aggregate(aggregate: AggregateFunction, planArguments: () => PlannedTerm[]): PlannedTerm {
    const index = this.aggregates.length;
    const argument = planArguments().at(0);
    if (this.aggregates.length > index) {
      throw new InvalidRequestError('aggregate functions cannot be used as arguments of aggregate functions');
    }
    this.aggregates.push({
      function: aggregate,
      argument: argument ? valueReader(argument) : () => null,
      column: argument && this.wholeColumns.get(argument),
    });
    return { evaluate: (reading: Reading) => reading.aggregates[index] };
  }
}

export function columnOutput(column: Column, name = column.name): Selected {
  return { name, type: column.type, column, evaluate: ({ row }) => row.value(column) };
}

/** The one column of `SELECT JSON`. */
export function jsonOutput(members: readonly Selected[]): Output {
  const heads = members.map(({ name }) => memberHeadOf(name));
  const write = (reading: Reading, out: Writer): void => {
    const start = out.length;
    out.i32(0);
    for (let i = 0; i < members.length; i++) {
      writeAscii(i === 0 ? '{' : ', ', out);
      out.raw(heads[i]);
      writeJsonOf(members[i].type, members[i].evaluate(reading), out);
      checkResultBytes(out.length);
    }
    writeAscii('}', out);
    out.patchI32(start, out.length - start - 4);
  };
  return { name: '[json]', type: TEXT, column: undefined, write };
}
