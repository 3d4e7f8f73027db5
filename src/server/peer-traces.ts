/** A trace stays on the node that coordinated its request, but a driver asks any node for it. */
import type { Local } from '../cluster/local.ts';
import { answer, type Verb } from '../cluster/net/verb.ts';
import { PING_TIMEOUT_MS } from '../cluster/timing.ts';
import type { PeerTrace } from '../system/system.ts';
import type { EndedTrace, Traces } from '../system/traces.ts';

/** Takes the trace's id in hex. */
const TRACE: Verb<string, Omit<EndedTrace, 'id'> | null> = { name: 'trace', timeoutMs: PING_TIMEOUT_MS, fenced: false };

export function shareTraces({ peers }: Local, traces: Traces): void {
  peers.handle(TRACE, (hex) => {
    const found = traces.ended.find(({ id }) => id.toString('hex') === hex);
    return answer(found ? { ...found, id: undefined } : null);
  });
}

export function findPeerTrace(local: Local, id: Buffer): Promise<PeerTrace | undefined> {
  const { topology, liveness, peers } = local;
  const others = topology.members.filter((member) => member.id !== local.id && liveness.isUp(member));
  const asked = others.map(async (peer) => {
    const { value } = await peers.ask(peer, TRACE, id.toString('hex'));
    if (value === null) throw new Error('The peer has no such trace');
    return { trace: { ...value, id }, coordinator: { address: peer.host, port: peer.port } };
  });
  return Promise.any(asked).catch(() => undefined);
}
