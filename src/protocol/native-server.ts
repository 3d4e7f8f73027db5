/** Serves Cassandra's native protocol, versions 3 to 5. */
import { OverloadedError } from '../base/errors.ts';
import type { Receiver, Socket } from '../env/network.ts';
import { Connection } from './connection.ts';
import type { ServerEvent } from './events.ts';
import { Load, type Work } from './load.ts';
import { ResultEncoder } from './results.ts';
import type { Services } from './session.ts';

const MAX_CONNECTIONS = 10_000;

export class NativeServer {
  private readonly services: Services;
  private readonly connections = new Set<Connection>();
  private readonly load: Load;

  constructor(services: Omit<Services, 'encoders' | 'resultBytes'>, work: Work) {
    const encoders = { 3: new ResultEncoder(3), 4: new ResultEncoder(4), 5: new ResultEncoder(5) };
    this.services = { ...services, encoders, resultBytes: new WeakMap() };
    this.load = new Load(services.env.clock, work);
    services.gate?.onClosing(() => this.connections.forEach((connection) => connection.dismissIfAnonymous()));
  }

  accept(socket: Socket): Receiver {
    const connection: Connection = new Connection(socket, this.services, this.load, () =>
      this.connections.delete(connection),
    );
    if (this.connections.size < MAX_CONNECTIONS) this.connections.add(connection);
    else connection.turnAway(new OverloadedError(`This node has ${MAX_CONNECTIONS} connections, which is its limit`));
    return connection;
  }

  get hasClients(): boolean {
    return this.connections.size > 0;
  }

  /** Whether a request is running. */
  get isBusy(): boolean {
    return this.load.runningBytes > 0;
  }

  dismissAll(): void {
    for (const connection of this.connections) connection.dismiss();
  }

  /** Tells every client that has registered for the event's type. */
  announce(event: ServerEvent): void {
    for (const connection of this.connections) connection.announce(event);
  }
}
