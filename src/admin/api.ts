/** What the admin port's HTTP API takes and gives, as JSON. Each command of nodetool is a POST to its name. */
import type { MemberStatus } from '../cluster/metadata/state.ts';

/** A request's body. No keyspace means all, and so do no tables. */
export interface Arguments {
  readonly keyspace?: string;
  readonly tables?: readonly string[];
  readonly full?: boolean;
  readonly primaryOnly?: boolean;
  readonly force?: boolean;
  /** A host id or an address. */
  readonly node?: string;
  readonly datacenter?: string;
  /** A partition key, with colons between its parts. */
  readonly key?: string;
}

/** Each command, with the arguments that it takes. */
export const COMMANDS = {
  status: ['keyspace'],
  describecluster: [],
  getendpoints: ['keyspace', 'tables', 'key'],
  flush: ['keyspace', 'tables'],
  compact: ['keyspace', 'tables'],
  cleanup: ['keyspace', 'tables'],
  repair: ['keyspace', 'tables', 'full', 'primaryOnly'],
  rebuild: ['datacenter'],
  decommission: ['force'],
  removenode: ['node'],
  disablehandoff: [],
  enablehandoff: [],
  drain: [],
} as const satisfies Record<string, readonly (keyof Arguments)[]>;

export type CommandName = keyof typeof COMMANDS;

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

/** The body of any answer whose status is not 200. */
export interface Failure {
  readonly error: string;
}

/** An answer is lines of JSON: any progress, and then a result or a failure. */
export type AnswerLine = { readonly progress: string } | { readonly result: unknown } | Failure;
