/** The keyspaces in which a node describes itself. Nothing is built until a statement asks for it. */
import type { Eventually } from '../base/eventually.ts';
import type { ClusterNode } from '../cluster/cluster-node.ts';
import type { Env } from '../env/env.ts';
import type { User } from '../query/access/gate.ts';
import type { SystemKeyspaces } from '../query/api.ts';
import { isWithinPartition, PARTITION_HEADER_BYTES, partitionOf } from '../rows/keys.ts';
import type { ReadCommand, ReadStats, RowSink } from '../rows/read.ts';
import { byName, type Keyspace, type Replication } from '../schema/schema.ts';
import { tableResource } from '../schema/roles.ts';
import { authTables } from './auth-tables.ts';
import { type Endpoint, nodeTables } from './node-tables.ts';
import { type Catalogue, schemaTables, virtualSchemaTables } from './schema-tables.ts';
import { storageTables, virtualTables } from './storage-tables.ts';
import { SystemTable, type SystemTableSpec } from './system-table.ts';
import { traceTables } from './trace-tables.ts';
import { type EndedTrace, Traces } from './traces.ts';

export interface SystemServices {
  readonly coordinator: Pick<ClusterNode, 'clusterName' | 'self' | 'members' | 'schema' | 'local'>;
  /** What `system_views.settings` shows. */
  readonly settings?: object;
  readonly env: Env;
  /** Where clients reach this node. It is first called by a read, so the port may be chosen after start-up. */
  endpoint(): Endpoint;
  /** Asks the other nodes for a trace that this one lacks. */
  readonly findTrace?: (id: Buffer) => Promise<PeerTrace | undefined>;
}

export interface PeerTrace {
  readonly trace: EndedTrace;
  readonly coordinator: Endpoint;
}

export interface System extends SystemKeyspaces {
  readonly traces: Traces;
}

export function createSystem(services: SystemServices): System {
  return new LazySystem(services);
}

const TRACES = 'system_traces';
const LOCAL: Replication = { strategy: 'LocalStrategy' };

class LazySystem implements System {
  readonly traces: Traces;
  private declared: ReadonlyMap<string, Keyspace> | undefined;
  private readonly tablesById = new Map<string, SystemTable>();

  constructor(private readonly services: SystemServices) {
    this.traces = new Traces(services.env);
  }

  get keyspaces(): ReadonlyMap<string, Keyspace> {
    return (this.declared ??= this.declare());
  }

  endpoint(): Endpoint {
    return this.services.endpoint();
  }

  read(command: ReadCommand, sink: RowSink, user?: User): Eventually<ReadStats> {
    if (command.table.keyspace === TRACES) return this.readTraces(command, sink, user);
    return this.tablesById.get(command.table.id)!.read(command, sink);
  }

  /** A trace shows its statement, so a role needs a grant to see those of others. */
  private async readTraces(command: ReadCommand, sink: RowSink, user: User | undefined): Promise<ReadStats> {
    const { env, findTrace } = this.services;
    const { table, spans } = command;
    let { ended } = this.traces;
    let endpoint = this.endpoint();
    if (spans.length === 1 && isWithinPartition(spans[0])) {
      const id = partitionOf(spans[0].from).toBuffer().subarray(PARTITION_HEADER_BYTES);
      const own = ended.find((trace) => trace.id.equals(id));
      const found = own ? { trace: own, coordinator: endpoint } : await findTrace?.(id);
      ended = found ? [found.trace] : [];
      endpoint = found?.coordinator ?? endpoint;
    }
    if (user && !user.rights.has('SELECT', tableResource(table)))
      ended = ended.filter(({ owner }) => owner === user.id);
    const spec = traceTables({ ended }, () => endpoint).find(({ name }) => name === table.name)!;
    return new SystemTable(TRACES, spec, env.clock).read(command, sink);
  }

  private declare(): ReadonlyMap<string, Keyspace> {
    const { coordinator, settings = {} } = this.services;
    const endpoint = () => this.endpoint();
    const version = () => coordinator.schema;
    const catalogue = (virtual: boolean): Catalogue => ({
      version,
      keyspaces: () =>
        [...this.keyspaces.values(), ...coordinator.schema.keyspaces.values()].filter(
          (keyspace) => (keyspace.virtual ?? false) === virtual,
        ),
    });
    return byName([
      this.keyspace('system', LOCAL, [...nodeTables(coordinator, endpoint), ...storageTables(coordinator.local)]),
      this.keyspace('system_schema', LOCAL, schemaTables(catalogue(false))),
      this.keyspace('system_auth', { strategy: 'SimpleStrategy', factor: 1 }, authTables(coordinator.local.metadata)),
      this.keyspace(TRACES, { strategy: 'SimpleStrategy', factor: 2 }, traceTables(this.traces, endpoint)),
      { ...this.keyspace('system_views', LOCAL, virtualTables(coordinator.local, settings)), virtual: true },
      { ...this.keyspace('system_virtual_schema', LOCAL, virtualSchemaTables(catalogue(true))), virtual: true },
    ]);
  }

  private keyspace(name: string, replication: Replication, specs: readonly SystemTableSpec[]): Keyspace {
    const opened = specs.map((spec) => new SystemTable(name, spec, this.services.env.clock));
    for (const each of opened) this.tablesById.set(each.table.id, each);
    return {
      name,
      replication,
      durableWrites: true,
      tables: byName(opened.map((each) => each.table)),
      types: new Map(),
    };
  }
}
