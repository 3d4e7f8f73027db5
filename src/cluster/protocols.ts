/** A node's part in each of the cluster's protocols, joined to one another. */
import type { Env } from '../env/env.ts';
import type { Dialer } from '../env/network.ts';
import { isCounterTable, type Table } from '../schema/table.ts';
import type { Store } from '../storage/store.ts';
import { Background } from './background.ts';
import type { Folder } from './folder.ts';
import { IndexReads } from './index/index-reads.ts';
import { Local } from './local.ts';
import type { Marks } from './marks.ts';
import { Membership } from './membership.ts';
import type { Metadata } from './metadata/metadata.ts';
import type { Member } from './metadata/state.ts';
import { Liveness, type Pong } from './net/liveness.ts';
import { Peers } from './net/peers.ts';
import type { NodeSettings } from './open.ts';
import { Acceptor } from './paxos/acceptor.ts';
import { Proposer } from './paxos/proposer.ts';
import { Reads } from './read/reads.ts';
import { ReplicaReads } from './read/replica-reads.ts';
import { TombstoneCounts } from './read/tombstone-counts.ts';
import { Exchanges } from './repair/exchange.ts';
import { Rebuilder } from './repair/rebuilder.ts';
import { Repairs } from './repair/repairs.ts';
import { Settlement } from './repair/settlement.ts';
import { ABANDONED_AFTER_MS } from './timing.ts';
import { Views } from './views/views.ts';
import { BatchLog } from './write/batch-log.ts';
import { Counters } from './write/counters.ts';
import { Hints } from './write/hints.ts';
import { Replica } from './write/replica.ts';
import { Writes } from './write/writes.ts';

export interface NodeParts {
  readonly env: Env;
  readonly dialer: Dialer;
  readonly settings: NodeSettings;
  readonly folder: Folder;
  readonly store: Store;
  readonly metadata: Metadata;
  readonly marks: Marks;
  /** Tells the cluster this node's address. */
  readonly register: () => Promise<void>;
}

export class Protocols {
  readonly local: Local;
  readonly store: Store;
  readonly hints: Hints;
  readonly exchanges: Exchanges;
  readonly rebuilder: Rebuilder;
  readonly repairs: Repairs;
  readonly settlement: Settlement;
  readonly membership: Membership;
  readonly views: Views;
  readonly tombstones: TombstoneCounts;
  readonly replica: Replica;
  readonly batchLog: BatchLog;
  readonly writes: Writes;
  readonly counters: Counters;
  readonly acceptor: Acceptor;
  readonly proposer: Proposer;
  readonly reads: Reads;
  readonly indexReads: IndexReads;

  constructor(readonly parts: NodeParts) {
    const { env, dialer, folder, store, metadata, marks } = parts;
    const id = folder.hostId;
    const background = new Background(env);
    const peers = new Peers(env, dialer, id, metadata);
    const liveness = new Liveness(env.clock, id, metadata, peers, background, () => this.report());
    const local = (this.local = new Local(env, id, store, metadata, marks, peers, liveness, background));
    this.store = store;
    this.replica = new Replica(local);
    const { unconfirmed } = this.replica;
    this.hints = new Hints(local);
    this.batchLog = new BatchLog(local);
    this.writes = new Writes(local, this.hints, this.batchLog);
    this.counters = new Counters(local, this.writes);
    this.acceptor = new Acceptor(local, this.replica);
    this.proposer = new Proposer(local, this.writes, this.acceptor);
    this.exchanges = new Exchanges(local, this.replica);
    this.rebuilder = new Rebuilder(local, this.exchanges, () => this.proposer.finishAbandoned(0));
    this.repairs = new Repairs(local, this.exchanges, unconfirmed, (table) => this.purgeableBefore(table));
    this.settlement = new Settlement(local, this.repairs, this.writes);
    this.membership = new Membership(local);
    this.reads = new Reads(local, (member) => this.lags(member));
    this.indexReads = new IndexReads(local, this.reads, this.rebuilder);
    this.views = new Views(local, this.reads, this.writes);
    this.tombstones = new TombstoneCounts(local);
    new ReplicaReads(local, unconfirmed, this.rebuilder).serve();
  }

  get self(): Member {
    return this.local.self;
  }

  /** An estimate of the memory that the work which this node coordinates takes. Clients are held back by it. */
  get heldBytes(): number {
    const { local, writes, reads, proposer, hints } = this;
    return local.peers.heldBytes + writes.heldBytes + reads.heldBytes + proposer.heldBytes + hints.heldBytes;
  }

  /** The stamp before which a table's deletions are on every replica and past their grace. */
  purgeableBefore(table: Table): number {
    return isCounterTable(table) ? 0 : this.settledStamp() - this.graceSeconds(table) * 1e6;
  }

  graceSeconds(table: Table): number {
    return Math.max(table.options.gc_grace_seconds, this.parts.settings.minGraceSeconds);
  }

  settledStamp(): number {
    const { marks, env } = this.local;
    if (this.local.isAlone) marks.settleAlone();
    return Math.min(marks.at.settled, env.clock.nowMs() * 1000);
  }

  /** What this node tells a peer that pings it. */
  report(): Pong {
    const { marks, env } = this.local;
    const work = marks.oldestUnfinished();
    const isStuck = work && work.oldestStamp() < (env.clock.nowMs() - 2 * ABANDONED_AFTER_MS) * 1000;
    const holdsBack =
      marks.at.rebuilding.length > 0
        ? 'tables that it is copying from other replicas'
        : isStuck
          ? work.description
          : undefined;
    return { lagging: this.lags(this.self), diskBytes: this.store.diskBytes, holdsBack };
  }

  private lags(member: Member): boolean {
    const { self, marks, liveness } = this.local;
    if (member === self) return this.replica.unconfirmed.inDoubt || marks.at.rebuilding.length > 0;
    return this.hints.targets.has(member.id) || (liveness.reports.get(member.id)?.lagging ?? false);
  }
}
