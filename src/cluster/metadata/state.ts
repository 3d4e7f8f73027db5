/** All that a cluster's nodes must agree on, as one immutable value that is replaced by compare-and-swap. */
import { deflateRawSync, inflateRawSync } from 'node:zlib';
import { type ReplicationJson, schemaFromJson, schemaToJson } from '../../schema/json.ts';
import type { Roles } from '../../schema/roles.ts';
import { EMPTY_SCHEMA, type Schema } from '../../schema/schema.ts';

/** A `removing` member is dead, and its ranges are being copied from the other replicas. */
export type MemberStatus = 'joining' | 'normal' | 'leaving' | 'removing';

export interface Member {
  /** A UUID that stays with the data folder. */
  readonly id: string;
  /** Where drivers and peers reach it: an IP address, and one port for both. */
  readonly host: string;
  readonly port: number;
  readonly datacenter: string;
  readonly rack: string;
  /** Shared by the nodes that run on the cores of one machine. */
  readonly machine?: string;
  /** In digits. */
  readonly tokens: readonly string[];
  readonly status: MemberStatus;
}

export interface ClusterState {
  /** Counts changes. */
  readonly epoch: number;
  /** Replicas refuse a coordinator that has not seen this epoch, in which placement or a table's number last changed. */
  readonly fence: number;
  /** The epoch in which the placement that the cluster is moving to was last changed. */
  readonly move: number;
  /** Random. It tells this cluster from any other, and nodes prove by it that they belong. */
  readonly secret: string;
  readonly members: readonly Member[];
  readonly schema: Schema;
  /** With any, every client has to log in. */
  readonly roles: Roles;
  /** By table id: what stands for the table in messages and logs. Truncation gives it a new one. */
  readonly numbers: Readonly<Record<string, number>>;
  readonly nextNumber: number;
  /** The keyspaces whose replication is changing, each with the one by which its data still lies. */
  readonly formerReplication: readonly (readonly [keyspace: string, ReplicationJson])[];
  /** The members that have done their part of the move. */
  readonly ready: readonly string[];
  /** For tests: the members stand in for whatever data centres and replicas a keyspace names. */
  readonly lenient?: true;
  /** By id, the views that can be read: `true` once complete, or else the epoch in which another pass was called for. */
  readonly views?: Readonly<Record<string, number | true>>;
}

export const NO_CLUSTER: ClusterState = {
  epoch: 0,
  fence: 0,
  move: 0,
  secret: '',
  members: [],
  schema: EMPTY_SCHEMA,
  roles: [],
  numbers: {},
  nextNumber: 1,
  formerReplication: [],
  ready: [],
};

export type StateJson = Omit<ClusterState, 'schema'> & { readonly schema: unknown };

export function stateToJson(state: ClusterState): StateJson {
  return { ...state, schema: schemaToJson(state.schema) };
}

/** Shares with `known` the parts of the schema that are the same. */
export function stateFromJson(json: StateJson, known?: ClusterState): ClusterState {
  return { ...json, schema: schemaFromJson(json.schema, known?.schema) };
}

/** Compressed, since a thousand tables would pass etcd's limit on a value. */
export function encodeState(state: ClusterState): Buffer {
  return deflateRawSync(JSON.stringify(stateToJson(state)), { level: 1 });
}

export function decodeState(bytes: Buffer, known?: ClusterState): ClusterState {
  return stateFromJson(JSON.parse(inflateRawSync(bytes).toString()), known);
}
