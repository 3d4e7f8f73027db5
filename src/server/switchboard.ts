/**
 * Drivers and peers share one port. The first byte of a connection says which it is. A caller that does not get as far
 * as logging in is hung up on.
 */
import { PEER_MAGIC } from '../cluster/net/link.ts';
import type { Clock } from '../env/clock.ts';
import type { Receiver, Socket } from '../env/network.ts';

type Accept = (socket: Socket) => Receiver;

/** Long enough to wait behind many others for a password to be checked. */
const GREETING_MS = 60_000;
const MAX_NEWCOMERS = 10_000;

export class Switchboard {
  /** Each is set once the node can serve such callers. Until then they are hung up on, and call again. */
  peers: Accept | undefined = undefined;
  clients: Accept | undefined = undefined;
  /** For each recent connection, oldest first, what ends its time. */
  private readonly newcomers = new Set<() => void>();

  constructor(private readonly clock: Clock) {}

  accept(socket: Socket): Receiver {
    let receiver: Receiver | undefined;
    const forget = (): void => {
      cancel();
      this.newcomers.delete(expire);
    };
    const expire = (): void => {
      forget();
      if (!receiver?.isOpen) socket.destroy();
    };
    const cancel = this.clock.after(GREETING_MS, expire);
    if (this.newcomers.add(expire).size > MAX_NEWCOMERS) this.newcomers.values().next().value!();
    return {
      receive: (chunk) => {
        receiver ??= (chunk[0] === PEER_MAGIC ? this.peers : this.clients)?.(socket);
        if (receiver) receiver.receive(chunk);
        else socket.destroy();
      },
      drained: () => receiver?.drained(),
      closed() {
        forget();
        receiver?.closed();
      },
    };
  }
}
