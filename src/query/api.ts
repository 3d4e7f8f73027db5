/** What the query layer offers to the protocol, and what it needs from above. */
import type { Consistency } from '../base/consistency.ts';
import type { Eventually } from '../base/eventually.ts';
import type { Int64 } from '../base/int64.ts';
import type { Slice } from '../base/slice.ts';
import type { ReadCommand, ReadStats, RowSink } from '../rows/read.ts';
import type { SchemaChange } from '../schema/changes.ts';
import type { Keyspace } from '../schema/schema.ts';
import type { DataType } from '../types/data-type.ts';
import type { User } from './access/gate.ts';

/** A bound value that leaves its column alone, where null would delete it. */
export const UNSET = Symbol('unset');

export type BoundValue = Buffer | null | typeof UNSET;

export interface ColumnSpec {
  readonly keyspace: string;
  readonly table: string;
  readonly name: string;
  readonly type: DataType;
}

export interface Trace {
  event(activity: string): void;
}

export interface QueryOptions {
  readonly consistency: Consistency;
  /** For a conditional write. SERIAL if left out. */
  readonly serialConsistency?: Consistency;
  /** Not yet validated. */
  readonly values: readonly BoundValue[];
  /** The marker that each value is for, where the client binds by name. */
  readonly names: readonly string[] | undefined;
  /** 0 asks for all rows at once. */
  readonly pageSize: number;
  readonly pagingState: Buffer | undefined;
  readonly timestamp: Int64 | undefined;
  readonly nowSeconds: number | undefined;
  readonly trace: Trace | undefined;
  /** Who asks. Without one, as where nobody has to log in, no permission is checked. */
  readonly user?: User;
}

export type { SchemaChange };

export interface RowsResult {
  readonly kind: 'rows';
  /** The same array for every run of a prepared statement, so that its encoding can be kept. */
  readonly columns: readonly ColumnSpec[];
  readonly rowCount: number;
  /** Row after row, each value as the protocol's `[bytes]`. */
  readonly rows: Slice;
  readonly pagingState: Buffer | undefined;
}

export type Result = { readonly warnings?: readonly string[] } & (
  | RowsResult
  | { readonly kind: 'void' }
  | { readonly kind: 'keyspace'; readonly keyspace: string }
  | ({ readonly kind: 'schema' } & SchemaChange)
);

/** A statement, planned against the schema. */
export interface Statement {
  readonly text: string;
  readonly variables: readonly ColumnSpec[];
  /** Which variables are the partition key, for routing; empty unless they are all of it. */
  readonly partitionKeyIndexes: readonly number[];
  /** Empty unless it returns rows. */
  readonly columns: readonly ColumnSpec[];
  execute(options: QueryOptions): Eventually<Result>;
}

export type BatchKind = 'logged' | 'unlogged' | 'counter';

export interface BatchItem {
  readonly statement: Statement;
  readonly values: readonly BoundValue[];
}

/** `keyspace` is the one that unqualified names belong to. */
export interface Engine {
  plan(text: string, keyspace: string | undefined): Statement;
  /** Plans a statement and keeps it under an id that depends only on the arguments. */
  prepare(text: string, keyspace: string | undefined): { readonly id: Buffer; readonly statement: Statement };
  /** Throws an `UnpreparedError` if the statement was never prepared here, was evicted, or its table has changed. */
  prepared(id: Buffer): Statement;
  batch(kind: BatchKind, items: readonly BatchItem[], options: QueryOptions): Eventually<Result>;
}

/** The read-only keyspaces in which a node describes itself. */
export interface SystemKeyspaces {
  readonly keyspaces: ReadonlyMap<string, Keyspace>;
  read(command: ReadCommand, sink: RowSink, user?: User): Eventually<ReadStats>;
}
