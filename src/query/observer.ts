/** How statements report their finished reads and writes. Observers run on every request, so they must be cheap. */
import type { Slice } from '../base/slice.ts';
import type { ReadCommand, ReadStats } from '../rows/read.ts';
import type { Column, Table } from '../schema/table.ts';

/** One statement's work on one table. It lasts as long as its plan, so it can key a `WeakMap`. */
export interface Origin {
  /** As the client sent it, literals included. */
  readonly text: string;
  /** Which of a batch's statements it is, or 0. */
  readonly place: number;
  /** Whether the text has markers, and so is likely to come again. */
  readonly reusable: boolean;
  readonly table: Table;
}

/** What one INSERT, UPDATE or DELETE did. */
export interface Written {
  readonly origin: Origin;
  readonly kind: 'insert' | 'update' | 'delete-rows' | 'delete-ranges' | 'delete-partitions';
  readonly partitions: readonly Slice[];
  /** Rows, ranges or partitions. */
  readonly targets: number;
  /** How many columns it sets or deletes in each row. */
  readonly assignments: number;
  /** In seconds, or 0. */
  readonly ttl: number;
  /** A column for each cell, element or whole collection that it deleted. */
  readonly deleted: readonly ColumnDeletion[] | undefined;
}

export interface ColumnDeletion {
  readonly column: Column;
  /** `whole` is a null, and `overwrite` makes room for a collection's new elements. */
  readonly how: 'whole' | 'overwrite' | 'element';
}

export type WriteKind = 'plain' | 'conditional' | 'counter';

export interface Observer {
  /** One page of a SELECT on a user's table. Its spans name the partitions. */
  read(origin: Origin, command: ReadCommand, stats: ReadStats, tookMs: number): void;
  /** One statement or batch. A condition that failed leaves `targets` at 0. */
  wrote(kind: WriteKind, statements: readonly Written[], sizeBytes: number, tookMs: number): void;
}
