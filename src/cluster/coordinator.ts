/** What the query layer asks of the replicas and of the metadata that they share. */
import type { Consistency } from '../base/consistency.ts';
import type { WriteType } from '../base/errors.ts';
import type { Eventually } from '../base/eventually.ts';
import type { Int64 } from '../base/int64.ts';
import type { Slice } from '../base/slice.ts';
import type { Mutation, MutationBuilder } from '../rows/mutation.ts';
import type { ReadCommand, ReadStats, RowSink } from '../rows/read.ts';
import type { Schema } from '../schema/schema.ts';
import type { Column, Table } from '../schema/table.ts';
import type { Member } from './metadata/state.ts';
import type { TombstoneCounts } from './read/tombstone-counts.ts';

export type SerialConsistency = Extract<Consistency, 'SERIAL' | 'LOCAL_SERIAL'>;

/** A conditional write to one partition. */
export interface Conditional<T> {
  readonly table: Table;
  readonly partition: Slice;
  readonly serial: SerialConsistency;
  /** The client's clock, which may have timed its earlier writes later in this millisecond than the node's shows. */
  readonly after?: Int64;
  /** How many replicas must have the write before it is acknowledged. */
  readonly consistency: Consistency;
  /**
   * Reads the partition at `consistency`, checks the condition, and builds the mutation, if any, with `timestamp`. It
   * is called again whenever another conditional write comes between.
   */
  decide(consistency: Consistency, timestamp: number): Promise<{ readonly mutation?: Mutation; readonly result: T }>;
}

export interface Increment {
  readonly table: Table;
  readonly partition: Slice;
  readonly clustering: readonly Buffer[] | 'static';
  readonly column: Column;
  readonly delta: bigint;
}

export interface Coordinator {
  readonly clusterName: string;
  /** This node. */
  readonly self: Member;
  /** Every node, this one included. The array is replaced when any of them changes. */
  readonly members: readonly Member[];
  readonly schema: Schema;
  readonly tombstones: TombstoneCounts;
  /** Whether the members stand in for whatever data centres and replicas a keyspace names. */
  readonly isLenient: boolean;
  /**
   * Applies `change` to the latest schema, perhaps more than once, and resolves once the result is durable and in force
   * on every node that is up, under a new version. A change that returns its argument does nothing. The role `creator`
   * is given every permission on what it creates.
   */
  changeSchema(change: (current: Schema) => Schema, creator?: string): Promise<void>;
  /** Microseconds since the epoch, greater at every call: the timestamp of a write whose client gives none. */
  nextTimestamp(): number;
  /** The same, but by the node's own clock, which a test can put ahead. */
  nextStamp(): number;
  /** Starts a stamped mutation. Build it, finish it and write it before anything is awaited. */
  beginMutation(nowSeconds: number): MutationBuilder;
  /** Resolves once the mutation is durable and visible. Only a `BATCH` is all or nothing across replicas. */
  write(mutation: Mutation, consistency: Consistency, type?: WriteType): Promise<void>;
  writeIf<T>(conditional: Conditional<T>): Promise<T>;
  increment(increments: readonly Increment[], consistency: Consistency): Promise<void>;
  /** Gives each live row to `sink`. A short read that this node can answer alone returns no promise. */
  read(command: ReadCommand, consistency: Consistency, sink: RowSink): Eventually<ReadStats>;
  truncate(table: Table): Promise<void>;
}
