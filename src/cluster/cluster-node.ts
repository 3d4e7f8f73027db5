/** One node of a cluster, which may be the only one. It sends each request to the protocol that serves it. */
import type { Consistency } from '../base/consistency.ts';
import { InvalidRequestError, type WriteType } from '../base/errors.ts';
import type { Eventually } from '../base/eventually.ts';
import { formatAddress } from '../env/network.ts';
import { randomUuid } from '../env/random.ts';
import { isWithinPartition, partitionOf, sharesPartition } from '../rows/keys.ts';
import { type Mutation, MutationBuilder } from '../rows/mutation.ts';
import type { ReadCommand, ReadStats, RowSink } from '../rows/read.ts';
import type { Schema } from '../schema/schema.ts';
import type { Table } from '../schema/table.ts';
import { UUID } from '../types/uuids.ts';
import { Recovery } from './backup/recovery.ts';
import { Snapshots } from './backup/snapshots.ts';
import type { Conditional, Coordinator, Increment, SerialConsistency } from './coordinator.ts';
import { Farewell } from './farewell.ts';
import type { ClusterState, Member } from './metadata/state.ts';
import { withSchema, withTruncation } from './metadata/transitions.ts';
import { QUORUM_OF } from './paxos/proposer.ts';
import { Protocols } from './protocols.ts';
import { Quorum } from './ring/owners.ts';
import { Upkeep } from './upkeep.ts';
import { unknownOutcome } from './write/writes.ts';

export class ClusterNode extends Protocols implements Coordinator {
  readonly farewell = new Farewell(this.local, this.writes);
  readonly upkeep = new Upkeep(this, this.farewell.leaving);
  readonly snapshots = new Snapshots(this.local, this.parts.settings);
  readonly recovery = new Recovery(this, this.snapshots);
  private readonly builder = new MutationBuilder();

  /** Greets the peers, and starts the background work. */
  start(): Promise<void> {
    this.snapshots.start();
    return this.upkeep.start();
  }

  close(): Promise<void> {
    return this.upkeep.close();
  }

  get clusterName(): string {
    return this.parts.settings.clusterName;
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
    await Promise.all([this.upkeep.buried, this.local.liveness.pingAll(true)]);
  }
}
