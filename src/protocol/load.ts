/** What all of a node's connections hold together, and how much that may be. */
import type { Clock } from '../env/clock.ts';
import type { Socket } from '../env/network.ts';

const MIB = 1024 * 1024;
const MAX_RUNNING_BYTES = 32 * MIB;
const MAX_ARRIVING_BYTES = 128 * MIB;
const MAX_UNSENT_BYTES = 128 * MIB;
const MAX_BEHIND_MS = 10_000;
/** A turn that took on more than this of new requests would make those under way, and pings, miss their timeouts. */
const TURN_MS = 4;

/** The work that requests have started elsewhere in the node, some of which outlasts their answers. */
export interface Work {
  readonly heldBytes: number;
}

export class Load {
  runningBytes = 0;
  arrivingBytes = 0;
  unsentBytes = 0;
  /** How many connections have used up their share of this turn. */
  yielded = 0;
  /** Since when each client that has a backlog has had it, the earliest first. */
  private readonly behindSinceMs = new Map<Socket, number>();

  constructor(
    private readonly clock: Clock,
    private readonly work: Work,
  ) {}

  get mayRun(): boolean {
    return this.runningBytes + this.work.heldBytes < MAX_RUNNING_BYTES;
  }

  /** For how long a connection may begin requests before it yields to the next turn. */
  get shareMs(): number {
    return TURN_MS / (1 + this.yielded);
  }

  get mayArrive(): boolean {
    return this.arrivingBytes < MAX_ARRIVING_BYTES;
  }

  get maySend(): boolean {
    return this.unsentBytes < MAX_UNSENT_BYTES;
  }

  noteBacklog(socket: Socket, isBehind: boolean): void {
    if (!isBehind) this.behindSinceMs.delete(socket);
    else if (!this.behindSinceMs.has(socket)) this.behindSinceMs.set(socket, this.clock.elapsedMs());
  }

  /** Clients that have stopped reading must not keep the room for good. */
  dropStalled(): void {
    for (const [socket, sinceMs] of this.behindSinceMs) {
      if (sinceMs > this.clock.elapsedMs() - MAX_BEHIND_MS) return;
      this.behindSinceMs.delete(socket);
      socket.destroy();
    }
  }
}
