/** A TCP proxy that can be cut. Like a real partition, a cut refuses nothing: bytes just stop arriving. */
import { once } from 'node:events';
import { connect, createServer, type Socket } from 'node:net';
import type { Address } from '../../src/env/network.ts';

interface Route {
  /** The first bytes, in which a node names itself. */
  readonly greeting: string;
  readonly ends: readonly [Socket, Socket];
}

export class Proxy {
  private readonly routes = new Set<Route>();
  private readonly server = createServer({ noDelay: true }, (socket) => {
    socket.on('error', () => {}).once('data', (first: Buffer) => this.forward(socket, first));
  });
  private isCut: (route: Route) => boolean = () => false;

  constructor(
    readonly address: Address,
    private readonly target: Address,
  ) {}

  async listen(): Promise<void> {
    await once(this.server.listen(this.address.port, this.address.host).unref(), 'listening');
  }

  /** Stops the connections, old and new, of the node with this host id, or everybody's. */
  cut(caller = ''): void {
    this.isCut = ({ greeting }) => greeting.includes(caller);
    for (const route of this.routes) this.steer(route);
  }

  /** What was held back arrives late, or is lost with its connection. */
  mend(deliver: boolean): void {
    const held = [...this.routes].filter(this.isCut);
    this.isCut = () => false;
    for (const route of held) {
      if (deliver) this.steer(route);
      else route.ends[0].destroy();
    }
  }

  private forward(caller: Socket, first: Buffer): void {
    const callee = connect({ ...this.target, noDelay: true }).on('error', () => {});
    const route: Route = { greeting: first.toString('latin1'), ends: [caller, callee] };
    this.routes.add(route);
    caller.pause().unshift(first);
    for (const end of route.ends) {
      end.on('close', () => {
        this.routes.delete(route);
        for (const each of route.ends) each.destroy();
      });
    }
    this.steer(route);
  }

  private steer(route: Route): void {
    const [caller, callee] = route.ends;
    for (const end of route.ends) end.unpipe().pause();
    if (!this.isCut(route)) caller.pipe(callee).pipe(caller);
  }
}
