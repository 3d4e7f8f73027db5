/**
 * A cluster of real nodes in one process, on a virtual clock, which a seed replays exactly.
 *
 *     await simulate({ seed: 7, nodes: 3 }, async (cluster) => {
 *       const [a, b] = cluster.machines;
 *       await a.execute('CREATE TABLE t (k int PRIMARY KEY)');
 *       b.crash();
 *       await cluster.time.sleep(5000);
 *       await b.start();
 *     });
 */
import { equal } from 'node:assert';
import { inspect } from 'node:util';
import { ClientError } from '../../src/base/errors.ts';
import type { ClusterNode } from '../../src/cluster/cluster-node.ts';
import { Folder } from '../../src/cluster/folder.ts';
import { withSelf } from '../../src/cluster/membership.ts';
import { encodeState, NO_CLUSTER } from '../../src/cluster/metadata/state.ts';
import { EmbeddedMetadataStore } from '../../src/cluster/metadata/store.ts';
import { successor } from '../../src/cluster/metadata/transitions.ts';
import type { NodeSettings } from '../../src/cluster/open.ts';
import { ConnectionLost, Machine } from './machine.ts';
import { SimNetwork } from './network.ts';
import { Scheduler } from './scheduler.ts';

export interface SimOptions {
  readonly seed?: number;
  readonly nodes?: number;
  /** Of the keyspace `ks`, as CQL's map without its braces. */
  readonly replication?: string;
  readonly settings?: Partial<NodeSettings>;
  /** What sets one of the first nodes apart, such as its rack. */
  readonly place?: (index: number) => Partial<NodeSettings>;
  /** The first nodes have joined already, which saves a large cluster thousands of changes of state. */
  readonly ready?: boolean;
  /** Sees each node before it starts. */
  readonly onOpen?: (node: ClusterNode) => void;
  /** What nodes may log. Anything else fails the story. */
  readonly mayLog?: RegExp;
}

const SETTINGS = {
  clusterName: 'Simulated',
  port: 9042,
  datacenter: 'dc1',
  rack: 'rack1',
  directory: '/data',
  memoryBudgetBytes: 4 * 2 ** 20,
  minGraceSeconds: 60,
  repairIntervalMs: 600_000,
};

export class SimCluster {
  readonly time: Scheduler;
  readonly network: SimNetwork;
  readonly store = new EmbeddedMetadataStore();
  storeIsDown = false;
  /** Those that belong to the cluster, up or down. */
  machines: Machine[] = [];
  readonly logged: string[] = [];
  readonly onOpen: (node: ClusterNode) => void;
  private hosts = 0;

  constructor(private readonly options: SimOptions) {
    this.time = new Scheduler(options.seed ?? 1);
    this.network = new SimNetwork(this.time);
    this.onOpen = options.onOpen ?? (() => {});
  }

  get up(): Machine[] {
    return this.machines.filter(({ isUp }) => isUp);
  }

  /** A new machine, which joins when it is started. */
  add(settings: Partial<NodeSettings> = {}): Machine {
    const host = `10.0.0.${++this.hosts}`;
    const machine = new Machine(this, { ...SETTINGS, host, ...this.options.settings, ...settings });
    this.machines.push(machine);
    return machine;
  }

  /** Switches a machine off for good. */
  retire(machine: Machine): void {
    machine.crash();
    this.machines = this.machines.filter((other) => other !== machine);
  }

  /** Cuts a machine off from the other nodes, until `network.heal`. */
  isolate({ host }: Machine): void {
    this.network.partition(
      [host],
      this.machines.map((other) => other.host),
    );
  }

  /** Resolves once the nodes that are up agree on a ring that is at rest, see each other, and hold what they should. */
  async calm(): Promise<void> {
    const isCalm = ({ node }: Machine): boolean => {
      const { topology, liveness, marks } = node.local;
      return (
        !topology.moving &&
        topology.state.epoch === this.up[0].node.local.topology.state.epoch &&
        marks.at.rebuilding.length === 0 &&
        this.up.every((other) => topology.member(other.node.local.id) && liveness.isUp(other.node.self))
      );
    };
    await this.time.until('the cluster is calm', () => this.up.every(isCalm));
  }

  /** Resolves once every replica has all that was written so far. It needs every node. */
  async settle(): Promise<void> {
    await this.calm();
    await this.time.until('all is settled', () => attempt(this.up[0].call((node) => node.settlement.settleNow())));
  }

  /** Flushes and compacts every table on the nodes that are up. */
  async compact(): Promise<void> {
    await Promise.all(this.up.map((machine) => machine.call(compactAll)));
  }

  async found(): Promise<void> {
    const { nodes = 3, place, replication = "'class': 'SimpleStrategy', 'replication_factor': 3" } = this.options;
    const [first] = Array.from({ length: nodes }, (_, i) => this.add(place?.(i)));
    if (this.options.ready) {
      await this.prepareFolders();
      await Promise.all(this.machines.map((machine) => machine.start()));
    } else {
      for (const machine of this.machines) await machine.start();
    }
    await this.calm();
    await first.execute(`CREATE KEYSPACE ks WITH replication = {${replication}}`);
  }

  private async prepareFolders(): Promise<void> {
    const folders = [];
    let state = NO_CLUSTER;
    for (const machine of this.machines) {
      const env = machine.envOf({ host: machine.host, alive: true });
      const folder = await Folder.open(env, machine.settings.directory, true);
      state = withSelf(state, env, folder.hostId, machine.settings);
      folders.push(folder);
    }
    state = successor({ ...state, ready: folders.map(({ hostId }) => hostId) });
    await this.store.swap(undefined, encodeState(state));
    for (const folder of folders) await folder.writeState(state).then(() => folder.close());
  }
}

/** Founds a cluster with the keyspace `ks`, and plays a story on it. The story may await only simulated things. */
export async function simulate<T>(options: SimOptions, story: (cluster: SimCluster) => Promise<T>): Promise<T> {
  const cluster = new SimCluster(options);
  // It would end a real node.
  const onRejection = (error: unknown): void => void cluster.logged.push(`Unhandled: ${inspect(error)}`);
  process.on('unhandledRejection', onRejection);
  try {
    return await cluster.time.run(() => cluster.found().then(() => story(cluster)));
  } finally {
    await new Promise(setImmediate);
    process.off('unhandledRejection', onRejection);
    equal(cluster.logged.filter((line) => !options.mayLog?.test(line)).join('\n'), '');
  }
}

/** Nothing if the request fails in a way that a client has to expect. */
export function attempt<T>(request: Promise<T>): Promise<T | undefined> {
  return request.catch((error: unknown) => {
    if (error instanceof ClientError || error instanceof ConnectionLost) return undefined;
    throw error;
  });
}

export function compactAll({ store, local }: ClusterNode): Promise<void> {
  return store.compact([...local.topology.tables.values()]);
}
