/**
 * Connections between simulated hosts. Each delivers in order, as TCP does. What is sent across a cut waits for it to
 * heal, and may then arrive long after its sender gave up.
 */
import type { Dialer, Receiver, Socket } from '../../src/env/network.ts';
import type { Scheduler } from './scheduler.ts';

/** A running process. */
export interface Endpoint {
  readonly host: string;
  alive: boolean;
  accept?: (socket: Socket) => Receiver;
}

const END = Buffer.alloc(0);

/** One direction of a connection. */
class Pipe {
  receiver: Receiver | undefined;
  paused = false;
  /** The receiving end has closed. */
  deaf = false;
  readonly queue: { readonly chunk: Buffer; readonly atMs: number }[] = [];
  writes = 0;
  reverse!: Pipe;

  constructor(
    readonly from: Pick<Endpoint, 'host' | 'alive'>,
    readonly to: Pick<Endpoint, 'host' | 'alive'>,
  ) {}
}

export class SimNetwork {
  /** The chance in a thousand that a write is held up for as much as three seconds, and that it arrives twice. */
  delaysPerMille = 0;
  duplicatesPerMille = 0;
  /** The most that any other write takes. */
  usualMs = 1;
  /** Sees every write, and may cut the link before it. */
  onWrite: (from: string, to: string, chunk: Buffer) => void = () => {};
  private readonly listening = new Map<string, Endpoint>();
  private readonly cuts = new Set<string>();
  private readonly pipes = new Set<Pipe>();

  constructor(private readonly time: Scheduler) {}

  attach(endpoint: Endpoint): Dialer {
    this.listening.set(endpoint.host, endpoint);
    return { connect: ({ host }, receiver) => this.connect(endpoint, host, receiver) };
  }

  /** Peers notice a process that dies, but not a machine that loses power, until it answers again. */
  detach(endpoint: Endpoint, silently: boolean): void {
    endpoint.alive = false;
    for (const pipe of this.pipes) {
      if (pipe.to === endpoint) this.pipes.delete(pipe);
      else if (pipe.from === endpoint) this.enqueue(pipe, END, silently ? 6000 : 0);
    }
  }

  /** Stops what `from` sends to `to`, and not the other way. */
  cut(from: string, to: string): void {
    this.cuts.add(`${from} ${to}`);
  }

  isCut(from: string, to: string): boolean {
    return this.cuts.size > 0 && this.cuts.has(`${from} ${to}`);
  }

  /** Cuts both ways between two groups. */
  partition(some: readonly string[], others: readonly string[]): void {
    for (const a of some) for (const b of others) if (a !== b) this.cuts.add(`${a} ${b}`).add(`${b} ${a}`);
  }

  heal(): void {
    this.cuts.clear();
    for (const pipe of this.pipes) if (pipe.queue.length > 0) this.time.after(this.latency(), () => this.deliver(pipe));
  }

  /** Loses whatever waits behind a cut, and resets those connections. */
  dropHeld(): void {
    for (const pipe of this.pipes) {
      if (!this.isCut(pipe.from.host, pipe.to.host) || pipe.queue.length === 0) continue;
      pipe.queue.length = 0;
      this.enqueue(pipe, END, 0);
    }
  }

  latency(): number {
    const { choose } = this.time;
    return choose(1000) < this.delaysPerMille ? choose(3000) : 0.1 + (this.usualMs * choose(100)) / 100;
  }

  private connect(from: Endpoint, host: string, receiver: Receiver): Socket {
    const found = this.listening.get(host);
    const to = found?.alive && found.accept ? found : undefined;
    const out = new Pipe(from, to ?? { host, alive: false });
    const back = new Pipe(out.to, from);
    [out.reverse, back.reverse] = [back, out];
    back.receiver = receiver;
    this.pipes.add(back);
    if (to) {
      this.pipes.add(out);
      out.receiver = to.accept!(this.socket(back, out));
    } else {
      this.enqueue(back, END, 0);
    }
    return this.socket(out, back);
  }

  private socket(out: Pipe, incoming: Pipe): Socket {
    const close = (): void => {
      incoming.deaf = true;
      this.pipes.delete(incoming);
      if (out.from.alive) this.enqueue(out, END, 0);
    };
    return {
      remoteHost: out.to.host,
      unsentBytes: 0,
      write: (chunks) => out.from.alive && this.write(out, Buffer.concat(chunks)),
      pause: () => void (incoming.paused = true),
      resume: () => {
        incoming.paused = false;
        this.time.after(0, () => this.deliver(incoming));
      },
      end: close,
      destroy: close,
    };
  }

  private write(pipe: Pipe, chunk: Buffer): void {
    this.onWrite(pipe.from.host, pipe.to.host, chunk);
    if (!pipe.from.alive) return;
    this.enqueue(pipe, chunk, 0);
    // A greeting comes once, and an increment is the one request that is not the same when done twice.
    const repeats = pipe.writes++ > 0 && this.time.choose(1000) < this.duplicatesPerMille;
    if (!repeats || chunk.includes('["increment"')) return;
    const copy = Buffer.from(chunk);
    this.time.after(this.time.pick([0, 5, 3000]), () => pipe.from.alive && this.enqueue(pipe, copy, 0));
  }

  private enqueue(pipe: Pipe, chunk: Buffer, extraMs: number): void {
    if (pipe.deaf || !pipe.to.alive) return;
    const delayMs = this.latency() + extraMs;
    pipe.queue.push({ chunk, atMs: this.time.elapsedMs + delayMs });
    this.time.after(delayMs, () => this.deliver(pipe));
  }

  private deliver(pipe: Pipe): void {
    const { queue, from, to } = pipe;
    while (queue.length > 0 && queue[0].atMs <= this.time.elapsedMs) {
      if (pipe.paused || pipe.deaf || !to.alive || this.isCut(from.host, to.host)) return;
      const { chunk } = queue.shift()!;
      if (chunk !== END) {
        pipe.receiver!.receive(chunk);
        continue;
      }
      pipe.deaf = true;
      this.pipes.delete(pipe);
      this.enqueue(pipe.reverse, END, 0);
      pipe.receiver!.closed();
    }
  }
}
