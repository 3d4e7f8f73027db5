/** The tables of the `system` keyspace, from which drivers learn the nodes and the ring. */
import type { Coordinator } from '../cluster/coordinator.ts';
import type { Member } from '../cluster/metadata/state.ts';
import { BIGINT, BLOB, INET, INT, mapOf, setOf, TEXT, UUID } from '../types/types.ts';
import type { Contents, SystemTableSpec } from './system-table.ts';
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
  const estimate = { mean_partition_size: BIGINT, partitions_count: BIGINT };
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
    },
    {
      name: 'peers_v2',
      key: { peer: INET, peer_port: INT },
      columns: { ...member, native_address: INET, native_port: INT, preferred_ip: INET, preferred_port: INT },
      options: ofPeers,
    },
    {
      name: 'size_estimates',
      key: { keyspace_name: TEXT, table_name: TEXT, range_start: TEXT, range_end: TEXT },
      columns: estimate,
      options: described('per-table primary range size estimates, table is deprecated in favor of table_estimates'),
    },
    {
      name: 'table_estimates',
      key: { keyspace_name: TEXT, table_name: TEXT, range_type: TEXT, range_start: TEXT, range_end: TEXT },
      columns: estimate,
      options: described('per-table range size estimates'),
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
          bootstrapped: 'COMPLETED',
          broadcast_address: address,
          broadcast_port: port,
          cluster_name: node.clusterName,
          cql_version: CQL_VERSION,
          data_center: identity.datacenter,
          gossip_generation: 0,
          host_id: identity.id,
          listen_address: address,
          listen_port: port,
          native_protocol_version: '5',
          partitioner: 'org.apache.cassandra.dht.Murmur3Partitioner',
          rack: identity.rack,
          release_version: RELEASE_VERSION,
          rpc_address: address,
          rpc_port: port,
          schema_version: node.schema.version,
          tokens: identity.tokens,
        },
      ];
    },
  };
}
