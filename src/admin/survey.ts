/** What a node can say of its cluster: who holds what, and what keeps deletions from being purged. */
import { InvalidRequestError } from '../base/errors.ts';
import type { ClusterNode } from '../cluster/cluster-node.ts';
import type { Member } from '../cluster/metadata/state.ts';
import { nameOf, obstaclesOf } from '../cluster/repair/obstacles.ts';
import type { Topology } from '../cluster/ring/topology.ts';
import { Keys } from '../rows/keys.ts';
import { factorsOf, STRATEGY_PACKAGE } from '../schema/replication.ts';
import type { Replication } from '../schema/schema.ts';
import type { Table } from '../schema/table.ts';
import { RELEASE_VERSION } from '../system/versions.ts';
import type { DataType } from '../types/data-type.ts';
import type { ClusterDescription, ClusterStatus, NodeStatus } from './api.ts';

const RING_SIZE = 2 ** 64;
const ONE_COPY: Replication = { strategy: 'SimpleStrategy', factor: 1 };

/** Ownership is by `replication`, or else by the one that all keyspaces share. */
export async function statusOf(node: ClusterNode, replication?: Replication): Promise<ClusterStatus> {
  const { local } = node;
  const { liveness, marks } = local;
  if (!local.background.stopped) await liveness.pingAll(true);
  const { topology } = local;
  const counted = replication ?? sharedReplication(topology);
  const shares = counted && sharesOf(topology, counted);
  const nodes = topology.members.map((member): NodeStatus => ({
    address: nameOf(member, topology),
    datacenter: member.datacenter,
    rack: member.rack,
    hostId: member.id,
    up: liveness.isUp(member),
    state: member.status,
    loadBytes: member.id === local.id ? node.store.diskBytes : liveness.reports.get(member.id)?.diskBytes,
    tokens: member.tokens,
    owns: shares && (shares.get(member) ?? 0),
  }));
  return { nodes, settledMs: Math.floor(marks.at.settled / 1000), heldBackBy: obstaclesOf(node) };
}

export async function descriptionOf(node: ClusterNode): Promise<ClusterDescription> {
  const { nodes } = await statusOf(node);
  const { version, keyspaces } = node.schema;
  const optionsOf = (replication: Replication) => ({
    class: `${STRATEGY_PACKAGE}.${replication.strategy}`,
    ...Object.fromEntries([...factorsOf(replication)].map(([name, factor]) => [name, String(factor)])),
  });
  return {
    name: node.clusterName,
    release: RELEASE_VERSION,
    schemaVersion: version,
    nodes,
    keyspaces: [...keyspaces.values()].map(({ name, replication }) => [name, optionsOf(replication)]),
  };
}

/** The replicas of a partition, in the order of the ring. */
export function endpointsOf({ local }: ClusterNode, table: Table, key: string): string[] {
  const columns = table.columns.filter(({ kind }) => kind === 'partition_key');
  const parts = columns.length === 1 ? [key] : key.split(/(?<!\\):/).map((part) => part.replaceAll('\\:', ':'));
  if (parts.length !== columns.length) {
    throw new InvalidRequestError(`The key of ${table.name} has ${columns.length} parts: put colons between them`);
  }
  const values = columns.map(({ type }, i) => parsePart(type, parts[i]));
  const keys = new Keys(table);
  const { replication } = local.ownersOf(table, keys.partition(values)).current;
  const { topology } = local;
  const replicas = topology.ring.replicas(keys.token(values).readBigInt64BE(), replication);
  return replicas.map((member) => nameOf(member, topology));
}

function sharedReplication({ state }: Topology): Replication | undefined {
  const all = [...state.schema.keyspaces.values()].map(({ replication }) => replication);
  const kinds = new Set(
    all.map((each) => JSON.stringify([each.strategy, ...[...factorsOf(each)].map(String).toSorted()])),
  );
  return kinds.size > 1 && state.members.length > 1 ? undefined : (all[0] ?? ONE_COPY);
}

function sharesOf({ ring }: Topology, replication: Replication): Map<Member, number> {
  const shares = new Map<Member, number>();
  for (const [i, { token }] of ring.tokens.entries()) {
    const width = Number(BigInt.asUintN(64, token - ring.tokens.at(i - 1)!.token)) / RING_SIZE;
    for (const member of ring.replicas(token, replication)) shares.set(member, (shares.get(member) ?? 0) + width);
  }
  return shares;
}

function parsePart(type: DataType, text: string): Buffer {
  return type.kind === 'native'
    ? type.parse(type.cql === 'blob' ? text.replace(/^0x/, '') : text)
    : type.fromJson(text);
}
