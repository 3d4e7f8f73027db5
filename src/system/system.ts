/** The keyspaces in which a node describes itself. Nothing is built until a statement asks for it. */
import type { Eventually } from '../base/eventually.ts';
import type { Coordinator } from '../cluster/coordinator.ts';
import type { Env } from '../env/env.ts';
import type { SystemKeyspaces } from '../query/api.ts';
import type { ReadCommand, ReadStats, RowSink } from '../rows/read.ts';
import { byName, type Keyspace, type Replication } from '../schema/schema.ts';
import { type Endpoint, nodeTables } from './node-tables.ts';
import { type Catalogue, schemaTables, virtualSchemaTables } from './schema-tables.ts';
import { SystemTable, type SystemTableSpec } from './system-table.ts';
import { traceTables } from './trace-tables.ts';
import { Traces } from './traces.ts';

export interface SystemServices {
  readonly coordinator: Pick<Coordinator, 'clusterName' | 'self' | 'members' | 'schema'>;
  readonly env: Env;
  /** Where clients reach this node. It is first called by a read, so the port may be chosen after start-up. */
  endpoint(): Endpoint;
}

export interface System extends SystemKeyspaces {
  readonly traces: Traces;
}

export function createSystem(services: SystemServices): System {
  return new LazySystem(services);
}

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

  read(command: ReadCommand, sink: RowSink): Eventually<ReadStats> {
    return this.tablesById.get(command.table.id)!.read(command, sink);
  }

  private declare(): ReadonlyMap<string, Keyspace> {
    const { coordinator } = this.services;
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
      this.keyspace('system', LOCAL, nodeTables(coordinator, endpoint)),
      this.keyspace('system_schema', LOCAL, schemaTables(catalogue(false))),
      this.keyspace('system_traces', { strategy: 'SimpleStrategy', factor: 2 }, traceTables(this.traces, endpoint)),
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
