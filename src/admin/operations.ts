/** What an operator can ask of a node. */
import { ClientError, ClusterError, InvalidRequestError } from '../base/errors.ts';
import type { ClusterNode } from '../cluster/cluster-node.ts';
import { storedTables } from '../cluster/local-table.ts';
import type { SystemKeyspaces } from '../query/api.ts';
import type { Keyspace } from '../schema/schema.ts';
import type { Table } from '../schema/table.ts';
import type { Arguments, ClusterDescription, ClusterStatus, CommandName } from './api.ts';
import { descriptionOf, endpointsOf, obstaclesOf, statusOf } from './survey.ts';

export type Say = (progress: string) => void;

const WHILE_DRAINED: readonly CommandName[] = ['status', 'describecluster', 'getendpoints', 'drain'];

export class Operations implements Record<CommandName, (args: Arguments, say: Say) => unknown> {
  constructor(
    private readonly node: ClusterNode,
    private readonly system: SystemKeyspaces,
    /** Closes the port of clients and peers, and flushes and closes the storage. */
    readonly drain: () => Promise<void>,
  ) {}

  async run(name: CommandName, args: Arguments, say: Say): Promise<unknown> {
    if (this.node.local.background.stopped && !WHILE_DRAINED.includes(name)) {
      throw new ClusterError('The node is drained: restart it first');
    }
    return this[name](args, say);
  }

  status({ keyspace }: Arguments): Promise<ClusterStatus> {
    return statusOf(this.node, keyspace === undefined ? undefined : this.keyspace(keyspace).replication);
  }

  describecluster(): Promise<ClusterDescription> {
    return descriptionOf(this.node);
  }

  getendpoints(args: Arguments): string[] {
    if (args.tables?.length !== 1 || args.key === undefined) {
      throw new InvalidRequestError('getendpoints requires keyspace, table and partition key arguments');
    }
    const [table] = this.replicated(args);
    if (table === undefined) throw new InvalidRequestError(`Each node has its own ${args.keyspace}.${args.tables[0]}`);
    return endpointsOf(this.node, table, args.key);
  }

  flush(args: Arguments): Promise<void> {
    return this.node.store.flush(this.stored(args));
  }

  compact(args: Arguments): Promise<void> {
    return this.node.store.compact(this.stored(args));
  }

  async cleanup(args: Arguments): Promise<void> {
    for (const table of this.replicated(args)) await this.node.rebuilder.cleanup(table);
  }

  async repair(args: Arguments, say: Say): Promise<void> {
    const { repairs, exchanges } = this.node;
    const { full = false, primaryOnly = false } = args;
    const tables = this.replicated(args);
    const before = { ...exchanges.moved };
    say(`Starting repair of ${tables.length} tables (incremental: ${!full}, primary range: ${primaryOnly})`);
    await repairs.repair({
      tables,
      full,
      primaryOnly,
      onProgress: ({ table, done, total }) =>
        say(`Repair of ${table.keyspace}.${table.name} finished (progress: ${Math.floor((100 * done) / total)}%)`),
    });
    const { receivedBytes, sentBytes } = exchanges.moved;
    say(`Received ${receivedBytes - before.receivedBytes} and sent ${sentBytes - before.sentBytes} bytes of rows`);
    say(await this.settle());
    say('Repair completed successfully');
  }

  /** A change of replication copies by itself, so this only waits for that, and then checks the copy. */
  async rebuild({ datacenter }: Arguments, say: Say): Promise<void> {
    const { members, membership } = this.node;
    if (datacenter !== undefined && !members.some((member) => member.datacenter === datacenter)) {
      const known = [...new Set(members.map((member) => member.datacenter))].join(',');
      throw new InvalidRequestError(
        `Provided datacenter '${datacenter}' is not a valid datacenter, available datacenters are: ${known}`,
      );
    }
    if (this.node.local.topology.moving) say(`Waiting for the move to end: ${obstaclesOf(this.node).join('. ')}`);
    await membership.moved();
    await this.repair({ full: true }, say);
  }

  async decommission({ force = false }: Arguments): Promise<void> {
    const { local, membership } = this.node;
    try {
      await membership.decommission(force);
    } catch (error) {
      // The node stops as soon as it is out, which may be before the wait has noticed.
      if (local.topology.member(local.id)) throw error;
    }
  }

  removenode({ node }: Arguments): Promise<void> {
    if (node === undefined) throw new InvalidRequestError('removenode requires a host id or an address');
    return this.node.membership.remove(node);
  }

  disablehandoff(): void {
    this.node.hints.enabled = false;
  }

  enablehandoff(): void {
    this.node.hints.enabled = true;
  }

  /** Says what came of it. A repair has done its own part even if the cluster cannot settle. */
  private async settle(): Promise<string> {
    const { node } = this;
    const { topology, liveness } = node.local;
    let cause = 'a write or a batch is unfinished, so try again shortly';
    try {
      if (!topology.moving && topology.members.every(liveness.isUp) && (await node.settlement.settleNow())) {
        return 'All earlier deletions are settled, and compaction purges those that are past their grace';
      }
    } catch (error) {
      if (!(error instanceof ClientError)) throw error;
      cause = error.message;
    }
    return `Recent deletions are not settled, so they stay on disk: ${obstaclesOf(node).join('. ') || cause}`;
  }

  private keyspace(name: string): Keyspace {
    const keyspace = this.node.schema.keyspaces.get(name) ?? this.system.keyspaces.get(name);
    if (!keyspace) throw new InvalidRequestError(`Keyspace [${name}] does not exist.`);
    return keyspace;
  }

  /** With the node's own hints, batches and Paxos state. */
  private stored(args: Arguments): Table[] {
    return this.select([...storedTables(this.node.local.topology).values()], args);
  }

  private replicated(args: Arguments): Table[] {
    return this.select([...this.node.local.topology.tables.values()], args);
  }

  /** A computed system table may be named, but selects nothing. */
  private select(all: Table[], { keyspace, tables: names = [] }: Arguments): Table[] {
    if (keyspace === undefined) return all;
    const declared = this.keyspace(keyspace).tables;
    const tables = all.filter((table) => table.keyspace === keyspace);
    const missing = names.find((name) => !declared.has(name) && !tables.some((table) => table.name === name));
    if (missing !== undefined) throw new InvalidRequestError(`Unknown keyspace/cf pair (${keyspace}.${missing})`);
    return tables.filter(({ name }) => names.length === 0 || names.includes(name));
  }
}
