/** Where one node of a testbed runs. Its files, its addresses and its admin port outlast the node. */
import type { MetadataStore } from '../../cluster/metadata/store.ts';
import type { Env } from '../../env/env.ts';
import type { HttpHandler, Listener, Network } from '../../env/network.ts';
import { type NodeOptions, type RunningNode, type Served, startNode } from '../node.ts';

export class Machine {
  /** The latest, which may have stopped. */
  node!: RunningNode;
  private admin: Listener | undefined = undefined;
  private routes!: () => Promise<HttpHandler>;
  private readonly network: Network;

  constructor(
    private readonly options: NodeOptions,
    private readonly env: Env,
    network: Network,
    private readonly store: MetadataStore | undefined,
  ) {
    this.network = {
      ...network,
      serveHttp: async (address, load) => {
        let loading: Promise<HttpHandler> | undefined;
        this.routes = () => (loading ??= load());
        this.admin ??= await network.serveHttp(address, async () => async (request) => (await this.routes())(request));
        return { ...this.admin, close: () => Promise.resolve() };
      },
    };
  }

  /** False also after `nodetool drain`. */
  get isUp(): boolean {
    return !this.node.coordinator.local.background.stopped;
  }

  async launch(): Promise<Served> {
    const { host, port, adminHost, adminPort, ready, dismissed } = (this.node = await this.startNode(this.options));
    const stop = async (): Promise<void> => {
      await this.node.stop().finally(() => this.admin?.close());
    };
    return { host, port, adminHost, adminPort, ready, dismissed, stop };
  }

  /** Starts it again if it is down. */
  async revive(): Promise<void> {
    if (this.isUp) return;
    await this.node.stop();
    this.node = await this.startNode({ ...this.options, port: this.node.port, first: undefined });
    await this.node.ready;
  }

  private startNode(options: NodeOptions): Promise<RunningNode> {
    return startNode(options, this.env, this.network, this.store);
  }
}
