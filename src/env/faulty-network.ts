/** Cuts and slows the connections that the nodes of one process dial to each other. */
import type { Clock } from './clock.ts';
import type { Address, Dialer, Receiver, Socket } from './network.ts';

/** What lies between two nodes: so many milliseconds each way, or a cut. */
export type Obstacle = (from: number, to: Address) => number | 'cut';

interface Line {
  readonly from: number;
  readonly to: Address;
  readonly socket: Socket;
  readonly lanes: readonly Lane[];
}

export class FaultyNetwork {
  private readonly lines = new Set<Line>();

  constructor(
    private readonly clock: Clock,
    private readonly obstacle: Obstacle,
  ) {}

  /** Call it when the obstacles have changed. */
  review(): void {
    for (const { from, to, socket, lanes } of this.lines) {
      const obstacle = this.obstacle(from, to);
      if (obstacle === 'cut') socket.destroy();
      else if (obstacle === 0) for (const lane of lanes) lane.release(Infinity);
    }
  }

  connect(dialer: Dialer, from: number, to: Address, receiver: Receiver): Socket {
    if (this.obstacle(from, to) === 'cut') return this.refuse(to, receiver);
    const obstacle = () => this.obstacle(from, to);
    const outward = new Lane(this.clock, obstacle, (chunks) => socket.write(chunks));
    const inward = new Lane(this.clock, obstacle, ([chunk]) => receiver.receive(chunk));
    const socket = dialer.connect(to, {
      receive: (chunk) => inward.send([chunk]),
      drained: () => receiver.drained(),
      closed: () => {
        this.lines.delete(line);
        for (const lane of line.lanes) lane.clear();
        receiver.closed();
      },
    });
    const line = { from, to, socket, lanes: [outward, inward] };
    this.lines.add(line);
    return {
      ...socket,
      get unsentBytes() {
        return socket.unsentBytes + outward.sizeBytes;
      },
      write: (chunks) => outward.send(chunks),
    };
  }

  private refuse({ host }: Address, receiver: Receiver): Socket {
    this.clock.defer(() => receiver.closed());
    return { remoteHost: host, unsentBytes: 0, write() {}, pause() {}, resume() {}, end() {}, destroy() {} };
  }
}

/** One direction of a connection. It keeps the order of what it holds back. */
class Lane {
  sizeBytes = 0;
  private readonly held: { readonly chunks: readonly Buffer[]; readonly bytes: number; readonly dueMs: number }[] = [];
  private cancel: (() => void) | undefined = undefined;

  constructor(
    private readonly clock: Clock,
    private readonly obstacle: () => ReturnType<Obstacle>,
    private readonly deliver: (chunks: readonly Buffer[]) => void,
  ) {}

  send(chunks: readonly Buffer[]): void {
    const delayMs = this.obstacle();
    if (delayMs === 'cut') return;
    if (delayMs === 0 && this.held.length === 0) return this.deliver(chunks);
    const bytes = chunks.reduce((sum, { length }) => sum + length, 0);
    this.sizeBytes += bytes;
    if (this.held.push({ chunks, bytes, dueMs: this.clock.elapsedMs() + delayMs }) === 1) this.schedule();
  }

  release(untilMs: number): void {
    while (this.held.length > 0 && this.held[0].dueMs <= untilMs) {
      const { chunks, bytes } = this.held.shift()!;
      this.sizeBytes -= bytes;
      this.deliver(chunks);
    }
    this.schedule();
  }

  clear(): void {
    this.held.length = this.sizeBytes = 0;
    this.schedule();
  }

  private schedule(): void {
    const { clock, held } = this;
    this.cancel?.();
    this.cancel =
      held.length > 0
        ? clock.after(held[0].dueMs - clock.elapsedMs(), () => this.release(clock.elapsedMs()))
        : undefined;
  }
}
