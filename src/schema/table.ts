/** A table's definition. It is immutable: a schema change makes a new `Table` with the same id. */
import type { Int64 } from '../base/int64.ts';
import type { DataType } from '../types/data-type.ts';

export type ColumnKind = 'partition_key' | 'clustering' | 'static' | 'regular';

export interface Column {
  readonly name: string;
  readonly type: DataType;
  readonly kind: ColumnKind;
  /**
   * For a key column, its position in the partition or clustering key. For any other, the number under which its
   * cells are stored: counted from 0, never given to another name, and kept when the column is dropped and added again.
   */
  readonly id: number;
  readonly descending: boolean;
  /** Cells written at or before this timestamp went with a `DROP` of the column; `-Infinity` if there was none. */
  readonly droppedAt: Int64;
}

export interface TableOptions {
  readonly gc_grace_seconds: number;
  readonly default_time_to_live: number;
  readonly bloom_filter_fp_chance: number;
  readonly compaction: Readonly<Record<string, string>>;
  readonly compression: Readonly<Record<string, string>>;
}

export interface Table {
  /** A UUID in its usual text form. */
  readonly id: string;
  readonly keyspace: string;
  readonly name: string;
  readonly partitionKey: readonly Column[];
  readonly clustering: readonly Column[];
  /** In the order of `SELECT *`. */
  readonly columns: readonly Column[];
  /** Those that were dropped and not added again. */
  readonly droppedColumns: readonly Column[];
  readonly options: TableOptions;
}
