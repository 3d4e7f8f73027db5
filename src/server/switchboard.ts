/** Drivers and peers share one port. The first byte of a connection says which it is. */
import { PEER_MAGIC } from '../cluster/net/link.ts';
import type { Receiver, Socket } from '../env/network.ts';

type Accept = (socket: Socket) => Receiver;

export class Switchboard {
  /** Each is set once the node can serve such callers. Until then they are hung up on, and call again. */
  peers: Accept | undefined = undefined;
  clients: Accept | undefined = undefined;

  accept(socket: Socket): Receiver {
    let receiver: Receiver | undefined;
    return {
      receive: (chunk) => {
        receiver ??= (chunk[0] === PEER_MAGIC ? this.peers : this.clients)?.(socket);
        if (receiver) receiver.receive(chunk);
        else socket.destroy();
      },
      drained: () => receiver?.drained(),
      closed: () => receiver?.closed(),
    };
  }
}
