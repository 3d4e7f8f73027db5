/** What the query layer asks of the replicas and of the metadata that they share. */
import type { Consistency } from '../base/consistency.ts';
import type { Eventually } from '../base/eventually.ts';
import type { Mutation, MutationBuilder } from '../rows/mutation.ts';
import type { ReadCommand, ReadStats, RowSink } from '../rows/read.ts';
import type { Schema } from '../schema/schema.ts';
import type { Table } from '../schema/table.ts';

export interface NodeIdentity {
  readonly clusterName: string;
  /** A UUID that stays with the data folder. */
  readonly hostId: string;
  readonly datacenter: string;
  readonly rack: string;
  readonly tokens: readonly bigint[];
}

export interface Coordinator {
  readonly identity: NodeIdentity;
  readonly schema: Schema;
  /**
   * Applies `change` to the latest schema, one change at a time, and resolves once the result is durable and in
   * force, under a new version. A change that returns its argument does nothing.
   */
  changeSchema(change: (current: Schema) => Schema): Promise<void>;
  /** Returns a function that ends the subscription. */
  watchSchema(listener: (before: Schema, after: Schema) => void): () => void;
  /** Microseconds since the epoch, greater at every call: the timestamp of a write whose client gives none. */
  nextTimestamp(): number;
  /** Starts a stamped mutation. Build and finish it before anything is awaited. */
  beginMutation(nowSeconds: number): MutationBuilder;
  /** Resolves once the mutation is durable and visible. */
  write(mutation: Mutation, consistency: Consistency): Promise<void>;
  /** Gives each live row to `sink`. A long read pauses for other work, and only then returns a promise. */
  read(command: ReadCommand, consistency: Consistency, sink: RowSink): Eventually<ReadStats>;
  truncate(table: Table): Promise<void>;
}
