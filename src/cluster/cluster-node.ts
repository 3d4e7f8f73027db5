/** One node of a cluster, which may be the only one: its parts, the background work that drives them, and its end. */
import type { Consistency } from '../base/consistency.ts';
import { InvalidRequestError, type WriteType } from '../base/errors.ts';
import type { Eventually } from '../base/eventually.ts';
import type { Env } from '../env/env.ts';
import { type Dialer, formatAddress } from '../env/network.ts';
import { randomUuid } from '../env/random.ts';
import { isWithinPartition, partitionOf, sharesPartition } from '../rows/keys.ts';
import { type Mutation, MutationBuilder } from '../rows/mutation.ts';
import type { ReadCommand, ReadStats, RowSink } from '../rows/read.ts';
import type { Schema } from '../schema/schema.ts';
import { isCounterTable, type Table } from '../schema/table.ts';
import type { Store } from '../storage/store.ts';
import { UUID } from '../types/uuids.ts';
import { Background } from './background.ts';
import type { Conditional, Coordinator, Increment, SerialConsistency } from './coordinator.ts';
import type { Folder } from './folder.ts';
import { IndexReads } from './index/index-reads.ts';
import { Local } from './local.ts';
import { storedTables } from './local-table.ts';
import type { Marks } from './marks.ts';
import { Membership } from './membership.ts';
import type { Metadata } from './metadata/metadata.ts';
import type { ClusterState, Member } from './metadata/state.ts';
import { withSchema, withTruncation } from './metadata/transitions.ts';
import { Liveness, type Pong } from './net/liveness.ts';
import { Peers } from './net/peers.ts';
import type { NodeSettings } from './open.ts';
import { Acceptor } from './paxos/acceptor.ts';
import { Proposer, QUORUM_OF } from './paxos/proposer.ts';
import { Reads } from './read/reads.ts';
import { ReplicaReads } from './read/replica-reads.ts';
import { TombstoneCounts } from './read/tombstone-counts.ts';
import { Exchanges } from './repair/exchange.ts';
import { Rebuilder } from './repair/rebuilder.ts';
import { Repairs } from './repair/repairs.ts';
import { Settlement } from './repair/settlement.ts';
import { Quorum } from './ring/owners.ts';
import { ABANDONED_AFTER_MS, TICK_MS } from './timing.ts';
import { Views } from './views/views.ts';
import { BatchLog } from './write/batch-log.ts';
import { Counters } from './write/counters.ts';
import { Hints } from './write/hints.ts';
import { spreadLeftovers } from './write/leftovers.ts';
import { Replica } from './write/replica.ts';
import { unknownOutcome, Writes } from './write/writes.ts';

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

export class ClusterNode implements Coordinator {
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
  private readonly replica: Replica;
  private readonly batchLog: BatchLog;
  private readonly writes: Writes;
  private readonly counters: Counters;
  private readonly acceptor: Acceptor;
  private readonly proposer: Proposer;
  private readonly reads: Reads;
  private readonly indexReads: IndexReads;
  private readonly builder = new MutationBuilder();
  /** Resolves once the files of the tables that were last dropped are gone. */
  private buried = Promise.resolve();
  private stopWatching: (() => void) | undefined = undefined;

  constructor(private readonly parts: NodeParts) {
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

    peers.observer = {
      settledMark: () => marks.at.settled,
      heard: (settled) => this.hearSettled(settled),
      greetedBy: (peer) => liveness.downSinceMs.has(peer) && liveness.check(peer),
      answeredBy: (peer) => liveness.mark(peer, true),
      missed: (peer, lost) => (lost ? liveness.mark(peer, false) : liveness.check(peer)),
    };
    metadata.watch((before, after) => this.adopted(before, after));
  }

  /** Greets the peers, from whom it learns whatever it has missed, and starts the background work. */
  async start(): Promise<void> {
    const { settings, metadata } = this.parts;
    const { background, liveness, marks } = this.local;
    const { unconfirmed } = this.replica;
    await liveness.pingAll();
    const collectPaxos = (): Promise<void> => {
      if (this.local.isAlone) marks.settleAlone();
      return this.acceptor.collect();
    };
    background.every(settings.repairIntervalMs, collectPaxos);
    background.every(TICK_MS, () => this.proposer.finishAbandoned(ABANDONED_AFTER_MS));
    background.every(TICK_MS, () => this.batchLog.replay((changes) => this.writes.copy(changes, 'ONE')));
    background.run(() => this.repairs.catchUp());
    this.views.builder.start();
    if (settings.metadataStore === undefined) return;

    this.stopWatching = settings.metadataStore.watch(() => background.run(() => metadata.refresh()));
    background.run(() => metadata.refresh());
    background.run(() => this.rebuilder.step());
    liveness.start();
    for (const task of [
      () => this.rebuilder.step(),
      () => this.repairs.catchUp(),
      () => this.hints.deliver(),
      () => spreadLeftovers(this.local, unconfirmed),
      () => this.settlement.settleIfDue(settings.repairIntervalMs),
      () => (this.self.host !== settings.host || this.self.port !== settings.port) && this.parts.register(),
    ]) {
      background.every(TICK_MS, task);
    }
  }

  async close(): Promise<void> {
    const { background, peers, metadata } = this.local;
    this.stopWatching?.();
    const stopped = background.stop();
    peers.stop();
    await this.store.close();
    await stopped;
    await metadata.idle();
    this.parts.folder.unlock();
  }

  get clusterName(): string {
    return this.parts.settings.clusterName;
  }

  get self(): Member {
    return this.local.self;
  }

  get members(): readonly Member[] {
    return this.local.topology.members;
  }

  get schema(): Schema {
    return this.local.metadata.state.schema;
  }

  get isLenient(): boolean {
    return this.local.metadata.state.lenient ?? false;
  }

  changeSchema(change: (current: Schema) => Schema, creator?: string): Promise<void> {
    return this.changeState((state) => {
      const changed = change(state.schema);
      return changed === state.schema
        ? state
        : withSchema(state, { ...changed, version: UUID.decode(randomUuid(this.local.env.random)) }, creator);
    });
  }

  /** Needs every node, since one that had not heard would go on showing the rows, and taking writes that are lost. */
  async truncate(table: Table): Promise<void> {
    const { liveness } = this.local;
    const members = this.members.filter(({ status }) => status !== 'removing');
    new Quorum('ALL', [{ members, needed: members.length }]).checkAvailable(members.filter(liveness.isUp));
    await this.changeState((state) => this.views.family(table).reduce(withTruncation, state));
    const missed = this.members.find((member) => member.status !== 'removing' && !liveness.isUp(member));
    if (missed)
      throw unknownOutcome(`${formatAddress(missed)} will truncate the table when it is back`, 'SIMPLE', 'ALL');
  }

  nextTimestamp(): number {
    return this.local.marks.nextStamp() - this.local.marks.aheadMicros;
  }

  nextStamp(): number {
    return this.local.marks.nextStamp();
  }

  beginMutation(nowSeconds: number): MutationBuilder {
    return this.builder.begin(this.local.marks.nextStamp(), nowSeconds);
  }

  write(mutation: Mutation, consistency: Consistency, type: WriteType = 'SIMPLE'): Promise<void> {
    return (this.views.follow(mutation.tables) ? this.views : this.writes).write(mutation, consistency, type);
  }

  writeIf<T>(asked: Conditional<T>): Promise<T> {
    const { aheadMicros } = this.local.marks;
    const conditional: Conditional<T> =
      aheadMicros === 0 ? asked : { ...asked, decide: (level, ballot) => asked.decide(level, ballot - aheadMicros) };
    const after = Number(conditional.after ?? 0) + aheadMicros;
    if (after < (this.local.env.clock.nowMs() + 1) * 1000) this.local.marks.pass(after);
    if (this.views.follow([conditional.table])) return this.views.writeIf(conditional, this.proposer);
    return this.proposer.run(conditional);
  }

  increment(increments: readonly Increment[], consistency: Consistency): Promise<void> {
    return this.counters.increment(increments, consistency);
  }

  read(command: ReadCommand, consistency: Consistency, sink: RowSink): Eventually<ReadStats> {
    if (command.table.view) return this.views.read(command, consistency, sink);
    if (consistency === 'SERIAL' || consistency === 'LOCAL_SERIAL')
      return this.readSerially(command, consistency, sink);
    if (command.lookup) return this.indexReads.read(command, command.lookup, consistency, sink);
    return this.reads.read(command, consistency, sink);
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

  /** Starts to rebuild a damaged table, unless some of it is held nowhere else. */
  heal(number: number): boolean {
    if (!this.rebuilder.canHeal(number)) return false;
    const { keyspace, name } = this.local.tableOf(number);
    this.local.env.log.warn(
      `A file of ${keyspace}.${name} is damaged, so the table is being copied again from the other replicas`,
    );
    this.markLost([number]);
    return true;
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

  private async readSerially(command: ReadCommand, serial: SerialConsistency, sink: RowSink): Promise<ReadStats> {
    const { table, spans } = command;
    if (!spans.every((span) => isWithinPartition(span) && sharesPartition(spans[0].from, span.from))) {
      throw new InvalidRequestError(
        'SERIAL/LOCAL_SERIAL consistency may only be requested for one partition at a time',
      );
    }
    if (spans.length > 0) await this.proposer.settle(table, partitionOf(spans[0].from), serial);
    return this.reads.read(command, QUORUM_OF[serial], sink);
  }

  /** Resolves once the change is in force on every node that is up. */
  async changeState(change: (state: ClusterState) => ClusterState): Promise<void> {
    await this.local.metadata.update(change);
    await Promise.all([this.buried, this.local.liveness.pingAll(true)]);
  }

  private adopted(before: ClusterState, after: ClusterState): void {
    const { background, topology, peers, liveness } = this.local;
    if (before.schema !== after.schema || before.nextNumber !== after.nextNumber)
      this.buried = this.store.setTables(storedTables(topology));
    for (const old of before.members) {
      const now = topology.member(old.id);
      if (now === undefined || (now.host === old.host && now.port === old.port)) continue;
      peers.disconnect(old.id);
      liveness.check(old.id);
    }
    if (topology.moving) background.run(() => this.rebuilder.step());
  }

  private hearSettled(settled: number): void {
    const { marks, topology } = this.local;
    if (settled <= marks.at.settled) return;
    const isBehind = settled > marks.at.synced;
    for (const mark of ['promised', 'closed', 'synced', 'settled'] as const) marks.raise(mark, settled);
    if (isBehind) this.markLost(topology.tables.keys());
  }

  private markLost(numbers: Iterable<number>): void {
    this.rebuilder.markLost(numbers);
    this.views.builder.noticeLoss();
  }
}
