/** One modification with its values: first it reads whatever it depends on, then it adds its changes to a mutation. */
import type { Consistency } from '../../base/consistency.ts';
import { InvalidRequestError } from '../../base/errors.ts';
import type { Int64 } from '../../base/int64.ts';
import { compareSlices, type Slice } from '../../base/slice.ts';
import type { Coordinator, Increment } from '../../cluster/coordinator.ts';
import type { Span } from '../../rows/keys.ts';
import type { MutationBuilder } from '../../rows/mutation.ts';
import type { LiveRow } from '../../rows/read.ts';
import type { Column, Table } from '../../schema/table.ts';
import type { Element } from '../../types/data-type.ts';
import { EMPTY_VALUE } from '../../types/native.ts';
import type { Execution, PlannedOrigin } from '../context.ts';
import type { ColumnDeletion, Written } from '../observer.ts';
import { checkExpiry } from '../strict/limits.ts';
import type { Key } from '../where/key-values.ts';
import type { Effect } from './effect.ts';
import type { KnownCells, Operation } from './operation.ts';
import { checkTimestamp } from './using.ts';

/** `IN` lists multiply, so a short request can name more work than any mutation could hold. */
const MAX_CHANGES = 1_000_000;

/** Binds the statements of a batch, and stops as soon as they are too much together. */
export function bindSteps<T>(statements: readonly T[], bind: (statement: T, index: number) => Step): Step[] {
  let changes = 0;
  return statements.map((statement, index) => {
    const step = bind(statement, index);
    checkChanges((changes += step.changes));
    return step;
  });
}

function checkChanges(changes: number): void {
  if (changes > MAX_CHANGES) {
    throw new InvalidRequestError(`A statement or batch may change at most ${MAX_CHANGES} rows and columns: split it`);
  }
}

function cellsOf(row: LiveRow, column: Column): Element[] {
  if (column.type.multiCell) return [...row.elements(column)];
  const value = row.value(column);
  return value ? [{ path: EMPTY_VALUE, value }] : [];
}

export class Step implements Written {
  /** Its rows, and the operations on each. */
  readonly changes: number;
  readonly partitions: readonly Slice[];
  readonly clusterings: readonly Key[];
  targets = 0;
  deleted: ColumnDeletion[] | undefined = undefined;
  /** For each row in turn, once they are read. */
  private known: KnownCells[] | undefined = undefined;

  constructor(
    readonly effect: Effect,
    readonly execution: Execution,
    /** That of its USING clause. */
    readonly timestamp: Int64 | undefined,
    readonly ttl: number,
  ) {
    this.partitions = effect.where.partitions(execution);
    this.clusterings = effect.where.prefixes(execution);
    const rows = (this.partitions.length || 1) * (this.clusterings.length || 1);
    this.changes = rows * (1 + effect.regular.length + effect.statics.length + effect.increments.length);
    checkChanges(this.changes);
    if (this.origin.context.limits.strict && effect.statement === 'UPDATE')
      checkExpiry(this.table, ttl, execution.nowSeconds);
  }

  get table(): Table {
    return this.effect.where.table;
  }

  get origin(): PlannedOrigin {
    return this.effect.origin;
  }

  get kind(): Written['kind'] {
    const { kind, where } = this.effect;
    if (kind === 'insert' || kind === 'update') return kind;
    if (!where.restrictsClustering) return 'delete-partitions';
    return kind === 'delete-rows' ? kind : 'delete-ranges';
  }

  get assignments(): number {
    return this.effect.regular.length + this.effect.statics.length;
  }

  get needsRead(): boolean {
    return this.effect.readsCells;
  }

  async read(coordinator: Coordinator, consistency: Consistency): Promise<void> {
    const { regular, statics, where } = this.effect;
    this.known = [];
    for (const partition of this.partitions) {
      for (const clustering of this.clusterings) {
        const known: KnownCells = new Map();
        await this.readCells(coordinator, consistency, regular, where.keys.rows(partition, clustering), known);
        await this.readCells(coordinator, consistency, statics, where.keys.under(partition), known);
        this.known.push(known);
      }
    }
  }

  build(builder: MutationBuilder, timestamp: Int64): void {
    const { effect, execution } = this;
    const { kind, where } = effect;
    checkTimestamp(timestamp);
    builder.using(where.table, timestamp, this.ttl, this);
    if (kind === 'delete-spans') {
      const spans = where.spans(this.partitions, execution);
      for (const span of spans) builder.deleteSpan(span);
      this.targets = spans.length;
      return;
    }
    this.targets = this.partitions.length * this.clusterings.length;
    let row = 0;
    for (const partition of this.partitions) {
      for (const clustering of this.clusterings) {
        const known = this.known?.[row++];
        if (where.namesRows) {
          builder.row(partition, clustering);
          if (kind === 'insert') builder.marker();
          else if (kind === 'delete-rows') builder.deleteRow();
          for (const operation of effect.regular) operation.change(builder, execution, known);
        }
        if (effect.statics.length > 0) {
          builder.row(partition, 'static');
          for (const operation of effect.statics) operation.change(builder, execution, known);
        }
      }
    }
  }

  noteDeletion(column: Column, how: ColumnDeletion['how']): void {
    (this.deleted ??= []).push({ column, how });
  }

  /** What `build` did. */
  summary(): Written {
    const { origin, kind, partitions, targets, assignments, ttl, deleted } = this;
    return { origin, kind, partitions, targets, assignments, ttl, deleted };
  }

  /** Whether it did the same as another, to the same partition. */
  repeats({ origin, partitions, targets, ttl, deleted }: Written): boolean {
    if (origin !== this.origin || targets !== this.targets || ttl !== this.ttl || deleted || this.deleted) return false;
    const [own] = this.partitions;
    return partitions.length === 1 && this.partitions.length === 1 && compareSlices(partitions[0], own) === 0;
  }

  /** Forgets what `build` did, for a mutation that was not written. */
  forget(): void {
    this.targets = 0;
    this.deleted = undefined;
  }

  increments(): Increment[] {
    const { table, partitions, clusterings } = this;
    this.targets = partitions.length * clusterings.length;
    return this.effect.increments.flatMap(({ column, delta: deltaOf }) => {
      const delta = deltaOf(this.execution);
      if (delta === undefined) return [];
      return partitions.flatMap((partition) =>
        clusterings.map((row) => ({
          table,
          partition,
          clustering: column.kind === 'static' ? ('static' as const) : row,
          column,
          delta,
        })),
      );
    });
  }

  /** Takes from the span's first row the cells that the operations need. */
  private async readCells(
    coordinator: Coordinator,
    consistency: Consistency,
    operations: readonly Operation[],
    span: Span,
    known: KnownCells,
  ): Promise<void> {
    const columns = operations.filter((operation) => operation.readsCells).map((operation) => operation.column);
    if (columns.length === 0) return;
    for (const column of columns) known.set(column, []);
    const { nowSeconds } = this.execution;
    await coordinator.read({ table: this.table, spans: [span], reversed: false, nowSeconds }, consistency, {
      accept(row) {
        for (const column of columns) known.set(column, cellsOf(row, column));
        return 'stop';
      },
    });
  }
}
