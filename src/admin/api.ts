/** What the admin port's HTTP API gives, as JSON. It has only types, so that the console can share them. */
import type { MemberStatus } from '../cluster/metadata/state.ts';

export interface NodeStatus {
  /** With the port, if nodes share an address. */
  readonly address: string;
  readonly datacenter: string;
  readonly rack: string;
  readonly hostId: string;
  readonly up: boolean;
  readonly state: MemberStatus;
  /** Unknown for a node that this one has not heard from. */
  readonly loadBytes?: number;
  readonly tokens: readonly string[];
  /** The fraction of the ring that it holds. Unknown if keyspaces differ in replication and none was named. */
  readonly owns?: number;
}

export interface ClusterStatus {
  readonly nodes: readonly NodeStatus[];
  /** Every replica has every deletion from before this time. Zero until something has settled. */
  readonly settledMs: number;
  /** A sentence for each thing that keeps that time from advancing. */
  readonly heldBackBy: readonly string[];
}

export interface ClusterDescription {
  readonly name: string;
  readonly release: string;
  readonly schemaVersion: string;
  readonly nodes: readonly NodeStatus[];
  /** Each with its replication's options, of which `class` is one. */
  readonly keyspaces: readonly (readonly [name: string, Readonly<Record<string, string>>])[];
}

/** Requests of one kind over a period. The latencies are zero if there were none. */
export interface Traffic {
  readonly perSecond: number;
  readonly p50Micros: number;
  readonly p99Micros: number;
}

/** What `activity` gives: the requests that this node coordinated since `after`, or else since it started. */
export interface Activity {
  readonly atMs: number;
  readonly reads: Traffic;
  readonly writes: Traffic;
  /** To be given back as `after`. */
  readonly cursor: string;
}

/** A memtable or an SSTable. Entries are rows, collection elements and range deletions. */
export interface SourceSummary {
  /** The file's name, or `memtable`. */
  readonly name: string;
  readonly sizeBytes: number;
  readonly liveEntries: number;
  /** Deleted, expired, or superseded by newer writes. */
  readonly deadEntries: number;
}

/** `tablefiles` gives one for each table selected. */
export interface TableFiles {
  readonly keyspace: string;
  readonly table: string;
  readonly sources: readonly SourceSummary[];
}

/** The body of any answer whose status is not 200. */
export interface Failure {
  readonly error: string;
}

/** An answer is lines of JSON: any progress, and then a result or a failure. */
export type AnswerLine = { readonly progress: string } | { readonly result: unknown } | Failure;
