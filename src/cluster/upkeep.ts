/** What a node does unasked: its background work, its answers to news of the cluster, and its end. */
import { storedTables } from './local-table.ts';
import type { ClusterState } from './metadata/state.ts';
import type { Protocols } from './protocols.ts';
import { ABANDONED_AFTER_MS, TICK_MS } from './timing.ts';
import { spreadLeftovers } from './write/leftovers.ts';

export class Upkeep {
  /** Resolves once the files of the tables that were last dropped are gone. */
  buried = Promise.resolve();
  private stopWatching: (() => void) | undefined = undefined;

  /** `leaving` are the peers that have said farewell. */
  constructor(
    private readonly node: Protocols,
    leaving: Set<string>,
  ) {
    const { peers, marks, liveness, metadata } = node.local;
    peers.observer = {
      settledMark: () => marks.at.settled,
      heard: (settled) => this.hearSettled(settled),
      greetedBy(peer) {
        leaving.delete(peer);
        if (liveness.downSinceMs.has(peer)) liveness.check(peer);
      },
      answeredBy: (peer) => (leaving.size > 0 && leaving.has(peer)) || liveness.mark(peer, true),
      missed: (peer, lost) => (lost ? liveness.mark(peer, false) : liveness.check(peer)),
    };
    metadata.watch((before, after) => this.adopted(before, after));
  }

  /** Greets the peers, from whom it learns whatever it has missed, and starts the background work. */
  async start(): Promise<void> {
    const { settings, metadata } = this.node.parts;
    const { background, liveness, marks } = this.node.local;
    const { unconfirmed } = this.node.replica;
    await liveness.pingAll();
    const collectPaxos = (): Promise<void> => {
      if (this.node.local.isAlone) marks.settleAlone();
      return this.node.acceptor.collect();
    };
    background.every(settings.repairIntervalMs, collectPaxos);
    background.every(TICK_MS, () => this.node.proposer.finishAbandoned(ABANDONED_AFTER_MS));
    background.every(TICK_MS, () => this.node.batchLog.replay((changes) => this.node.writes.copy(changes, 'ONE')));
    background.run(() => this.node.repairs.catchUp());
    this.node.views.builder.start();
    if (settings.metadataStore === undefined) return;

    this.stopWatching = settings.metadataStore.watch(() => background.run(() => metadata.refresh()));
    background.run(() => metadata.refresh());
    background.run(() => this.node.rebuilder.step());
    liveness.start();
    for (const task of [
      () => this.node.rebuilder.step(),
      () => this.node.repairs.catchUp(),
      () => this.node.hints.deliver(),
      () => spreadLeftovers(this.node.local, unconfirmed),
      () => this.node.settlement.settleIfDue(settings.repairIntervalMs),
      () =>
        (this.node.self.host !== settings.host || this.node.self.port !== settings.port) && this.node.parts.register(),
    ]) {
      background.every(TICK_MS, task);
    }
  }

  async close(): Promise<void> {
    const { background, peers, metadata } = this.node.local;
    this.stopWatching?.();
    const stopped = background.stop();
    peers.stop();
    await this.node.store.close();
    await stopped;
    await metadata.idle();
    await this.node.parts.folder.close();
  }

  /** Starts to rebuild a damaged table, unless some of it is held nowhere else. */
  heal(number: number): boolean {
    if (!this.node.rebuilder.canHeal(number)) return false;
    const { keyspace, name } = this.node.local.tableOf(number);
    this.node.local.env.log.warn(
      `A file of ${keyspace}.${name} is damaged, so the table is being copied again from the other replicas`,
    );
    this.markLost([number]);
    return true;
  }

  private adopted(before: ClusterState, after: ClusterState): void {
    const { background, topology, peers, liveness } = this.node.local;
    if (before.schema !== after.schema || before.nextNumber !== after.nextNumber)
      this.buried = this.node.store.setTables(storedTables(topology));
    for (const old of before.members) {
      const now = topology.member(old.id);
      if (now === undefined || (now.host === old.host && now.port === old.port)) continue;
      peers.disconnect(old.id);
      liveness.check(old.id);
    }
    if (topology.moving) background.run(() => this.node.rebuilder.step());
  }

  private hearSettled(settled: number): void {
    const { marks, topology } = this.node.local;
    if (settled <= marks.at.settled) return;
    const isBehind = settled > marks.at.synced;
    for (const mark of ['promised', 'closed', 'synced', 'settled'] as const) marks.raise(mark, settled);
    if (isBehind) this.markLost(topology.tables.keys());
  }

  private markLost(numbers: Iterable<number>): void {
    this.node.rebuilder.markLost(numbers);
    this.node.views.builder.noticeLoss();
  }
}
