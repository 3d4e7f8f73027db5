/** What an operator can ask of a node. */
import { InvalidRequestError } from '../base/errors.ts';
import type { ClusterNode } from '../cluster/cluster-node.ts';
import type { SystemKeyspaces } from '../query/api.ts';
import type { Table } from '../schema/table.ts';
import type { ClusterStatus, TableSelection } from './api.ts';

export class Operations {
  /** `address` is the one that clients use. */
  constructor(
    private readonly coordinator: ClusterNode,
    private readonly system: SystemKeyspaces,
    private readonly address: string,
  ) {}

  status(): ClusterStatus {
    const { self, store } = this.coordinator;
    const { datacenter, rack, id: hostId, tokens } = self;
    const load = { loadBytes: store.diskBytes, tokenCount: tokens.length, owns: 1 };
    return { nodes: [{ address: this.address, datacenter, rack, hostId, up: true, state: 'normal', ...load }] };
  }

  flush(selection: TableSelection): Promise<void> {
    return this.coordinator.store.flush(this.storedTables(selection));
  }

  compact(selection: TableSelection): Promise<void> {
    return this.coordinator.store.compact(this.storedTables(selection));
  }

  /** A system table may be named, but has no files. */
  private storedTables({ keyspace: keyspaceName, tables: names = [] }: TableSelection): Table[] {
    const { keyspaces } = this.coordinator.schema;
    if (keyspaceName === undefined) return [...keyspaces.values()].flatMap(({ tables }) => [...tables.values()]);
    const keyspace = keyspaces.get(keyspaceName) ?? this.system.keyspaces.get(keyspaceName);
    if (!keyspace) throw new InvalidRequestError(`Keyspace [${keyspaceName}] does not exist.`);
    const missing = names.find((name) => !keyspace.tables.has(name));
    if (missing !== undefined) throw new InvalidRequestError(`Unknown keyspace/cf pair (${keyspaceName}.${missing})`);
    if (!keyspaces.has(keyspaceName)) return [];
    return [...keyspace.tables.values()].filter(({ name }) => names.length === 0 || names.includes(name));
  }
}
