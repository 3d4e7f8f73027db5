/** Gives a metadata store that has lost the cluster's state the latest one that the nodes hold. */
import { ClusterError } from '../../base/errors.ts';
import { formatAddress } from '../../env/network.ts';
import type { Local } from '../local.ts';
import { decodeState, encodeState } from '../metadata/state.ts';
import type { MetadataStore } from '../metadata/store.ts';

/** Past any epoch or table number that only an absent node has seen. */
const LEAP = 100_000;

/** Returns whether the store needed it. With `forced`, whatever only the nodes that are down know is given up. */
export async function reseed(local: Local, store: MetadataStore, forced: boolean): Promise<boolean> {
  const { metadata, liveness } = local;
  for (;;) {
    const { epoch } = metadata.state;
    // Each peer sends its state ahead of its answer, if that is the newer.
    await liveness.pingAll();
    const stored = await store.read();
    const { state } = metadata;
    // It may name further nodes.
    if (state.epoch !== epoch) continue;
    const held = stored && decodeState(stored);
    if (held && held.secret !== state.secret) {
      throw new ClusterError('etcd holds another cluster under this name: stop that, and delete its key');
    }
    if (held && held.epoch >= epoch) return false;
    const down = state.members.filter((member) => member.status !== 'removing' && !liveness.isUp(member));
    if (down.length > 0 && !forced) {
      throw new ClusterError(
        `${down.map(formatAddress).join(', ')} may know of a later change: start every node, or add --force to go on without`,
      );
    }
    const leapt = { ...state, epoch: epoch + LEAP, fence: epoch + LEAP, nextNumber: state.nextNumber + LEAP };
    if (!(await store.swap(stored, encodeState(down.length > 0 ? leapt : state)))) continue;
    await metadata.refresh();
    return true;
  }
}
