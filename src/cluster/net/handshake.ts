/**
 * How two nodes prove to each other that they know the cluster's secret, without sending it.
 *
 *     dialler   { from, to, nonce }
 *     acceptor  { nonce, proof }
 *     dialler   { proof }
 *
 * A proof is an HMAC of who gives it, both ids, both nonces and the TLS session, so it serves on no other connection.
 */
import { createHmac, timingSafeEqual } from 'node:crypto';
import { ClusterError } from '../../base/errors.ts';
import type { Random } from '../../env/random.ts';
import { keyFor } from '../metadata/seal.ts';

type Greeting = Partial<Record<'from' | 'to' | 'nonce' | 'proof', string>>;
type Side = 'dialler' | 'acceptor';

const NONCE_BYTES = 16;

export class Handshake {
  isDone = false;
  private readonly dials: boolean;
  private readonly nonce: string;
  private peerNonce: string | undefined = undefined;

  /** The dialler knows its `peer`, and the acceptor learns it. */
  constructor(
    private readonly secret: string,
    random: Random,
    private readonly self: string,
    public peer?: string,
  ) {
    this.dials = peer !== undefined;
    this.nonce = random.bytes(NONCE_BYTES).toString('base64');
  }

  hello(): Greeting {
    return { from: this.self, to: this.peer, nonce: this.nonce };
  }

  /** Returns the reply, if one is due. Throws if the other end is a stranger. */
  hear(json: unknown, binding: Buffer | undefined): Greeting | undefined {
    const { from, to, nonce, proof = '' } = json as Greeting;
    if (!this.dials && this.peerNonce === undefined) {
      if (to !== this.self || typeof from !== 'string' || typeof nonce !== 'string') throw stranger();
      [this.peer, this.peerNonce] = [from, nonce];
      return { nonce: this.nonce, proof: this.proofBy('acceptor', binding) };
    }
    this.peerNonce ??= nonce;
    const [given, due] = [Buffer.from(proof), Buffer.from(this.proofBy(this.dials ? 'acceptor' : 'dialler', binding))];
    if (given.length !== due.length || !timingSafeEqual(given, due)) throw stranger();
    this.isDone = true;
    return this.dials ? { proof: this.proofBy('dialler', binding) } : undefined;
  }

  private proofBy(side: Side, binding: Buffer | undefined): string {
    const ends = [
      [this.self, this.nonce],
      [this.peer, this.peerNonce],
    ];
    return createHmac('sha256', keyFor('handshake', this.secret))
      .update(JSON.stringify([side, this.dials ? ends : ends.toReversed(), binding?.toString('base64')]))
      .digest('base64');
  }
}

function stranger(): ClusterError {
  return new ClusterError('The other end does not belong to this cluster');
}
