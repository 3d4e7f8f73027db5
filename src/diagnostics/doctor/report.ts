/** The doctor's report, as plain data. Times are in milliseconds since the epoch. */

export const DEAD_KINDS = ['cell', 'row', 'range', 'partition', 'collection', 'expired'] as const;

export type DeadKind = (typeof DEAD_KINDS)[number];

/** Tombstones by kind. `expired` counts rows and collection elements with a cell whose TTL has run out. */
export type DeadCounts = Readonly<Record<DeadKind, number>>;

export type Cause = 'queue' | 'bound-nulls' | 'collection-overwrite' | 'ttl-without-windows' | 'unbounded-partition';

/** Something to change in an application or its schema. */
export interface Finding {
  readonly keyspace: string;
  readonly table: string;
  readonly cause: Cause;
  /** One sentence that names the cause, with its evidence. */
  readonly summary: string;
  readonly fix: string;
  /** The statements at fault, with their literals masked. */
  readonly statements: readonly string[];
  /** How many tombstones or rows it concerns. The report is ordered by this. */
  readonly weight: number;
}

export interface PartitionReport {
  /** As CQL literals, with commas between. */
  readonly key: string;
  readonly tombstones: number;
  readonly liveRows: number;
  readonly sizeBytes: number;
}

export interface StatementReport {
  /** With its literals masked. */
  readonly statement: string;
  readonly executions: number;
  /** It came as so many different texts that its counts are scaled from a sample of them. */
  readonly estimated: boolean;
}

/** A statement that wrote tombstones, or values that expire. */
export interface WriterReport extends StatementReport {
  /** Here `expired` counts the rows written with a TTL. */
  readonly wrote: DeadCounts;
  /** The columns that it set to null, and the collections that it overwrote. */
  readonly nulled: readonly string[];
  readonly overwritten: readonly string[];
  /** The nulls that it wrote beside values, without asking for a deletion in so many words. */
  readonly strayNulls: number;
  readonly longestTtl: number;
}

/** A statement that read where dead data lies. */
export interface ReaderReport extends StatementReport {
  /** The most tombstones that Cassandra would scan for one of the executions that were sampled. */
  readonly tombstones: number;
}

/** Why some tombstones are still on disk. */
export interface PurgeBlock {
  readonly by: 'grace' | 'replica' | 'overlap' | 'counter' | 'compaction';
  readonly tombstones: number;
  /** A sentence that names the setting, the replica or the file. */
  readonly reason: string;
  /** When the last of them is free of it, if time alone decides. */
  readonly untilMs?: number;
}

export interface TableReport {
  readonly keyspace: string;
  readonly table: string;
  /** These three count each row once, however many replicas hold it. */
  readonly liveRows: number;
  readonly dead: DeadCounts;
  readonly tombstones: number;
  /** The table was too large to read whole, so the counts are scaled from a sample. */
  readonly estimated: boolean;
  readonly partitions: readonly PartitionReport[];
  readonly writers: readonly WriterReport[];
  readonly readers: readonly ReaderReport[];
  readonly purge: readonly PurgeBlock[];
}

/** Every list is worst first. */
export interface DoctorReport {
  readonly findings: readonly Finding[];
  /** Those that have dead data or a finding. */
  readonly tables: readonly TableReport[];
  readonly tablesExamined: number;
  readonly nodesExamined: number;
  /** The addresses of the nodes that did not answer, whose share is missing. */
  readonly unreachable: readonly string[];
}

/** No keyspace means all, and so does no table. */
export interface DoctorScope {
  readonly keyspace?: string;
  readonly table?: string;
}
