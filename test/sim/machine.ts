/** One simulated machine: a disk, a clock that strays, and the real node code, which can lose its power at any moment. */
import { ClusterError } from '../../src/base/errors.ts';
import type { ClusterNode } from '../../src/cluster/cluster-node.ts';
import type { MetadataStore } from '../../src/cluster/metadata/store.ts';
import { type NodeSettings, openNode } from '../../src/cluster/open.ts';
import type { Env } from '../../src/env/env.ts';
import { MemoryFiles } from '../../src/env/memory-files.ts';
import type { Engine, QueryOptions } from '../../src/query/api.ts';
import { createEngine } from '../../src/query/engine.ts';
import { createSystem } from '../../src/system/system.ts';
import { splitFields } from '../../src/types/packing.ts';
import { OPTIONS } from '../query/options.ts';
import type { SimCluster } from './cluster.ts';
import type { Endpoint } from './network.ts';

export type Row = (Buffer | null)[];

/** The name by which the network's cuts know the metadata store. */
export const STORE_HOST = 'store';

/** What a client sees of a node that is down, or goes down before it answers. */
export class ConnectionLost extends Error {}

export class Machine {
  files = new MemoryFiles();
  skewMs = 0;
  /** The most that a sync takes. */
  syncMs = 2;
  /** Both are set while it serves clients. */
  private running: { readonly node: ClusterNode; readonly engine: Engine } | undefined;
  private process: Endpoint | undefined;
  private readonly clients = new Set<(error: Error) => void>();

  constructor(
    private readonly cluster: SimCluster,
    public settings: NodeSettings,
  ) {}

  get host(): string {
    return this.settings.host;
  }

  get isUp(): boolean {
    return this.running !== undefined;
  }

  /** It is up, or starting. */
  get hasPower(): boolean {
    return this.process !== undefined;
  }

  get node(): ClusterNode {
    if (!this.running) throw new ConnectionLost(`${this.host} is down`);
    return this.running.node;
  }

  async start(): Promise<void> {
    const { time, network } = this.cluster;
    const process: Endpoint = (this.process = { host: this.host, alive: true });
    const env = this.envOf(process);
    this.files.syncDelay = () =>
      new Promise((resolve) => env.clock.after(0.2 + (this.syncMs * time.choose(20)) / 20, resolve));
    const open = async (): Promise<void> => {
      const settings = { ...this.settings, metadataStore: this.storeOf(process, env) };
      const node = await openNode(env, network.attach(process), settings);
      this.cluster.onOpen(node);
      process.accept = (socket) => node.local.peers.accept(socket);
      await node.start();
      const system = createSystem({ coordinator: node, env, endpoint: () => ({ address: this.host, port: 9042 }) });
      if (process.alive) this.running = { node, engine: createEngine({ coordinator: node, system, env }) };
    };
    await this.whileAlive(open()).catch((error: unknown) => {
      if (process.alive) this.crash();
      throw error;
    });
  }

  /** Loses whatever was not synced. */
  crash(silently = false): void {
    if (!this.process) return;
    this.cluster.network.detach(this.process, silently);
    this.process = this.running = undefined;
    this.files = this.files.afterPowerCut(this.cluster.time.choose);
    for (const fail of this.clients) fail(new ConnectionLost(`${this.host} went down`));
    this.clients.clear();
  }

  async stop(): Promise<void> {
    const { node } = this;
    this.running = undefined;
    await this.whileAlive(node.close());
    this.crash();
  }

  /** A copy of the disk, as a snapshot of the volume would take it. Assign it to `files` to restore it. */
  backup(): MemoryFiles {
    return this.files.afterPowerCut(this.cluster.time.choose);
  }

  /** Asks something of the node, and fails if it goes down first. */
  async call<T>(action: (node: ClusterNode) => Promise<T>): Promise<T> {
    return this.whileAlive(action(this.node));
  }

  /** Runs a statement in the keyspace `ks`, at QUORUM unless told otherwise, and fetches every page. */
  execute(cql: string, options: Partial<QueryOptions> = {}): Promise<Row[]> {
    return this.call(async () => {
      const statement = this.running!.engine.plan(cql, 'ks');
      const rows: Row[] = [];
      let pagingState: Buffer | undefined;
      do {
        const result = await statement.execute({ ...OPTIONS, consistency: 'QUORUM', ...options, pagingState });
        if (result.kind !== 'rows') break;
        const values = splitFields(result.rows.toBuffer());
        while (values.length > 0) rows.push(values.splice(0, result.columns.length));
        ({ pagingState } = result);
      } while (pagingState);
      return rows;
    });
  }

  private whileAlive<T>(work: Promise<T>): Promise<T> {
    return new Promise((resolve, reject) => {
      this.clients.add(reject);
      void work.then(resolve, reject).finally(() => this.clients.delete(reject));
    });
  }

  envOf(process: Endpoint): Env {
    const { time, logged } = this.cluster;
    const after = (delayMs: number, task: () => void) => time.after(delayMs, () => process.alive && task());
    const log = (level: string) => (message: string) => {
      if (process.alive) logged.push(`${this.host} ${level}: ${message}`);
    };
    return {
      clock: {
        nowMs: () => time.nowMs + this.skewMs,
        elapsedMs: () => time.elapsedMs,
        defer: (task) => void after(0.01, task),
        after,
      },
      random: { bytes: (count) => Buffer.from(Array.from({ length: count }, () => time.choose(256))) },
      files: this.files,
      log: { warn: log('warn'), error: log('error') },
    };
  }

  /** The request or its answer may be lost, so a swap that fails may have happened. */
  private storeOf(process: Endpoint, { clock }: Env): MetadataStore {
    const { cluster, host } = this;
    const { network, store } = cluster;
    const travel = async (from: string, to: string): Promise<void> => {
      await new Promise<void>((resolve) => clock.after(network.latency(), resolve));
      if (cluster.storeIsDown || network.isCut(from, to))
        throw new ClusterError('The metadata store cannot be reached');
    };
    const call = async <T>(request: () => Promise<T>): Promise<T> => {
      await travel(host, STORE_HOST);
      const reply = await request();
      await travel(STORE_HOST, host);
      return reply;
    };
    return {
      read: () => call(() => store.read()),
      swap: (expected, value) => call(() => store.swap(expected, value)),
      watch(listener) {
        const tell = (): void => {
          if (cluster.storeIsDown || network.isCut(STORE_HOST, host) || network.isCut(host, STORE_HOST))
            clock.after(1000, tell);
          else listener();
        };
        return store.watch(() => process.alive && clock.after(network.latency(), tell));
      },
    };
  }
}
