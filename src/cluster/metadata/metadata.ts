/**
 * A node's copy of the cluster's state. It is kept on disk and passed from peer to peer, so requests and restarts do
 * not depend on the metadata store. Only changes do.
 */
import { ClusterError } from '../../base/errors.ts';
import { Serial } from '../../base/serial.ts';
import { Topology } from '../ring/topology.ts';
import { seal, unseal } from './seal.ts';
import { type ClusterState, decodeState, encodeState, NO_CLUSTER } from './state.ts';
import type { MetadataStore } from './store.ts';
import { successor } from './transitions.ts';

export class ForeignClusterError extends ClusterError {}

export type StateListener = (before: ClusterState, after: ClusterState) => void;

export class Metadata {
  topology: Topology;
  private readonly updates = new Serial();
  private readonly adoptions = new Serial();
  private readonly listeners = new Set<StateListener>();
  /** One change is read and passed on several times, and with many tables each encoding takes milliseconds. */
  private lastSealed: { readonly epoch: number; readonly bytes: Buffer } | undefined = undefined;
  private lastStored: { readonly state: ClusterState; readonly bytes: Buffer } | undefined = undefined;

  /** Without a `store`, the node is the whole cluster and its copy is the only one. */
  constructor(
    public state: ClusterState,
    private readonly store: MetadataStore | undefined,
    /** Makes a state durable before it comes into force. */
    private readonly persist: (state: ClusterState) => Promise<void>,
  ) {
    this.topology = new Topology(state);
  }

  /** The state as peers are sent it: without the secret, and encrypted, since it holds the hashes of passwords. */
  get sealed(): Buffer {
    const { state } = this;
    if (this.lastSealed?.epoch !== state.epoch)
      this.lastSealed = { epoch: state.epoch, bytes: seal(encodeState({ ...state, secret: '' }), state.secret) };
    return this.lastSealed.bytes;
  }

  /** A listener runs as the state comes into force, before anything else can see it. */
  watch(listener: StateListener): () => void {
    this.listeners.add(listener);
    return () => void this.listeners.delete(listener);
  }

  /** Applies `change` to the latest state, again if another node comes between. Returning its argument does nothing. */
  update(change: (state: ClusterState) => ClusterState): Promise<void> {
    return this.updates.run(async () => {
      for (;;) {
        const stored = await this.store?.read();
        const latest = stored ? this.decoded(stored) : this.state;
        await this.adopt(latest);
        if (latest.epoch < this.state.epoch) {
          if (await this.isBehindUs(stored)) throw lostState();
          continue;
        }
        if (this.store && !stored && latest.members.length > 1) throw lostState();
        const changed = change(this.state);
        if (changed === this.state && (stored || !this.store)) return;
        const next = successor(changed);
        if (!this.store) return this.adopt(next);
        const { bytes } = (this.lastStored = { state: next, bytes: encodeState(next) });
        if (await this.store.swap(stored, bytes)) return this.adopt(next);
      }
    });
  }

  /** Takes whatever the store holds. */
  async refresh(): Promise<void> {
    const stored = await this.store?.read();
    if (stored) await this.receive(stored);
  }

  async receive(encoded: Buffer): Promise<void> {
    await this.adopt(this.decoded(encoded));
  }

  /** Takes what a peer's `sealed` gave in `epoch`. */
  receiveSealed(sealed: Buffer, epoch: number): Promise<void> | undefined {
    const { state } = this;
    const { secret } = state;
    if (epoch < state.epoch) return undefined;
    const encoded = unseal(sealed, secret);
    this.lastSealed = { epoch, bytes: Buffer.from(sealed) };
    return epoch > state.epoch ? this.adopt({ ...decodeState(encoded, state), secret }) : undefined;
  }

  async idle(): Promise<void> {
    await this.updates.idle();
    await this.adoptions.idle();
  }

  private adopt(state: ClusterState): Promise<void> {
    return this.adoptions.run(async () => {
      const before = this.state;
      if (state.epoch <= before.epoch) return;
      await this.persist(state);
      this.state = state;
      this.topology = new Topology(state, this.topology);
      for (const listener of this.listeners) listener(before, state);
    });
  }

  private decoded(bytes: Buffer): ClusterState {
    if (!this.lastStored?.bytes.equals(bytes)) this.lastStored = { state: decodeState(bytes, this.state), bytes };
    const { state } = this.lastStored;
    if (this.state === NO_CLUSTER || state.secret === this.state.secret) return state;
    throw new ForeignClusterError(
      'The metadata store belongs to another cluster than this data folder: to join that cluster, start with an empty folder. After restore --cluster, restore this node too',
    );
  }

  /** Whether the store still holds a state that this node knows to be old. */
  private async isBehindUs(stored: Buffer | undefined): Promise<boolean> {
    const again = await this.store?.read();
    return again === undefined || (stored !== undefined && again.equals(stored));
  }
}

function lostState(): ClusterError {
  return new ClusterError(
    "The metadata store has lost this cluster's latest state: check that it is the right one, and run nodetool rebuildetcd",
  );
}
