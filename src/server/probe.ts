/** Finds out whether a node takes clients, by asking as a client would. */
import { ClusterError } from '../base/errors.ts';
import { findMember } from '../cluster/membership.ts';
import { decodeState } from '../cluster/metadata/state.ts';
import type { MetadataStore } from '../cluster/metadata/store.ts';
import { PING_TIMEOUT_MS } from '../cluster/timing.ts';
import type { Clock } from '../env/clock.ts';
import { type Address, type Dialer, formatAddress } from '../env/network.ts';
import { Opcode } from '../protocol/envelope.ts';

const OPTIONS_V4 = Buffer.of(4, 0, 0, 0, Opcode.OPTIONS, 0, 0, 0, 0);

export function takesClients(address: Address, clock: Clock, dialer: Dialer): Promise<boolean> {
  return new Promise((resolve) => {
    const finish = (answered: boolean): void => {
      resolve(answered);
      cancel();
      socket.destroy();
    };
    const cancel = clock.after(PING_TIMEOUT_MS, () => finish(false));
    const socket = dialer.connect(address, { receive: () => finish(true), drained() {}, closed: () => finish(false) });
    socket.write([OPTIONS_V4]);
  });
}

/** A store that refuses to take in a new node, if the one that it is to replace still answers. */
export function sparingTheLiving(store: MetadataStore, replaced: string, clock: Clock, dialer: Dialer): MetadataStore {
  return {
    read: () => store.read(),
    watch: (listener) => store.watch(listener),
    async swap(expected, value) {
      const before = expected && decodeState(expected);
      const isNew = ({ id }: { id: string }): boolean => !before?.members.some((member) => member.id === id);
      if (before && decodeState(value).members.some(isNew)) {
        const member = findMember(before, replaced);
        if (await takesClients(member, clock, dialer)) {
          throw new ClusterError(`The node ${formatAddress(member)} is up, and only a dead node can be replaced`);
        }
      }
      return store.swap(expected, value);
    },
  };
}
