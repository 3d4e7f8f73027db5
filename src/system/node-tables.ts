/** The tables of the `system` keyspace, from which drivers learn the nodes and the ring. */
import type { Coordinator } from '../cluster/coordinator.ts';
import type { Member } from '../cluster/metadata/state.ts';
import { BLOB, INET, INT, mapOf, setOf, TEXT, UUID } from '../types/types.ts';
import type { Contents, Row, SystemTableSpec } from './system-table.ts';
import { CQL_VERSION, RELEASE_VERSION } from './versions.ts';

/** Where clients reach a node. */
export interface Endpoint {
  /** An IP address, not a host name. */
  readonly address: string;
  readonly port: number;
}

type Node = Pick<Coordinator, 'clusterName' | 'self' | 'members' | 'schema'>;

export function nodeTables(node: Node, endpoint: () => Endpoint): SystemTableSpec[] {
  const described = (comment: string) => ({ comment, gc_grace_seconds: 0, memtable_flush_period_in_ms: 3_600_000 });
  const member = {
    data_center: TEXT,
    host_id: UUID,
    rack: TEXT,
    release_version: TEXT,
    schema_version: UUID,
    tokens: setOf(TEXT),
  };
  const ofPeers = described('information about known peers in the cluster');
  return [
    {
      name: 'local',
      key: { key: TEXT },
      columns: {
        ...member,
        bootstrapped: TEXT,
        broadcast_address: INET,
        broadcast_port: INT,
        cluster_name: TEXT,
        cql_version: TEXT,
        gossip_generation: INT,
        listen_address: INET,
        listen_port: INT,
        native_protocol_version: TEXT,
        partitioner: TEXT,
        rpc_address: INET,
        rpc_port: INT,
        truncated_at: mapOf(UUID, BLOB),
      },
      options: described('information about the local node'),
      contents: localRow(node, endpoint),
    },
    {
      name: 'peers',
      key: { peer: INET },
      columns: { ...member, preferred_ip: INET, rpc_address: INET },
      options: ofPeers,
      contents: peerRows(node),
    },
    {
      name: 'peers_v2',
      key: { peer: INET, peer_port: INT },
      columns: { ...member, native_address: INET, native_port: INT, preferred_ip: INET, preferred_port: INT },
      options: ofPeers,
      contents: peerRowsV2(node),
    },
  ];
}

function localRow(node: Node, endpoint: () => Endpoint): Contents<Member> {
  return {
    version: () => node.schema,
    sources: () => [node.self],
    prefix: () => ['local'],
    rows(identity) {
      const { address, port } = endpoint();
      return [
        {
          ...memberRow(node, identity),
          bootstrapped: 'COMPLETED',
          broadcast_address: address,
          broadcast_port: port,
          cluster_name: node.clusterName,
          cql_version: CQL_VERSION,
          gossip_generation: 0,
          listen_address: address,
          listen_port: port,
          native_protocol_version: '5',
          partitioner: 'org.apache.cassandra.dht.Murmur3Partitioner',
          rpc_address: address,
          rpc_port: port,
        },
      ];
    },
  };
}

function peerRowsV2(node: Node): Contents<Member> {
  let seen = { schema: node.schema, members: node.members };
  return {
    version() {
      const { schema, members } = node;
      return schema === seen.schema && members === seen.members ? seen : (seen = { schema, members });
    },
    sources: () => peersOf(node),
    prefix: ({ host, port }) => [host, port],
    rows: (peer) => [{ ...memberRow(node, peer), native_address: peer.host, native_port: peer.port }],
  };
}

/** This table has no ports, so of the nodes that share an address it shows the one on the port that drivers assume. */
function peerRows(node: Node): Contents<Member> {
  const isDistinct = (peer: Member): boolean =>
    peer.port === node.self.port || !node.members.some((other) => other !== peer && other.host === peer.host);
  return {
    ...peerRowsV2(node),
    sources: () => peersOf(node).filter(isDistinct),
    prefix: ({ host }) => [host],
    rows: (peer) => [{ ...memberRow(node, peer), rpc_address: peer.host }],
  };
}

/** A node that is joining takes no clients yet. */
function peersOf({ members, self }: Node): Member[] {
  return members.filter(({ id, status }) => id !== self.id && status !== 'joining');
}

/** A peer has this node's schema: a change returns once all that are up have it, and the others get it as they return. */
function memberRow(node: Node, { datacenter, id, rack, tokens }: Member): Row {
  const versions = { release_version: RELEASE_VERSION, schema_version: node.schema.version };
  return { data_center: datacenter, host_id: id, rack, tokens, ...versions };
}
