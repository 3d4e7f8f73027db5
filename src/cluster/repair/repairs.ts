/** Exchanges with every replica that shares a range with this one: to catch up, to settle, or because somebody asks. */
import { ClusterError } from '../../base/errors.ts';
import { Serial } from '../../base/serial.ts';
import { formatAddress } from '../../env/network.ts';
import { beforeToken, EVERYTHING, type Span } from '../../rows/keys.ts';
import type { Table } from '../../schema/table.ts';
import type { Local } from '../local.ts';
import type { Member } from '../metadata/state.ts';
import type { Range } from '../ring/topology.ts';
import { TICK_MS } from '../timing.ts';
import type { Unconfirmed } from '../write/unconfirmed.ts';
import { type Exchanges, FRESH, type Plan } from './exchange.ts';

export interface RepairRequest {
  readonly tables: readonly Table[];
  /** Compares all rows, not only those that are not yet synced. */
  readonly full: boolean;
  /** Only the ranges that end at this node's own tokens. */
  readonly primaryOnly: boolean;
  readonly onProgress: (step: { readonly table: Table; readonly done: number; readonly total: number }) => void;
}

export class Repairs {
  private readonly catchUps = new Serial();

  constructor(
    private readonly local: Local,
    private readonly exchanges: Exchanges,
    private readonly unconfirmed: Unconfirmed,
    private readonly purgeableBefore: (table: Table) => number,
  ) {}

  /** Pulls all that any replica of this node's ranges has. A throttled sync visits one peer a second. */
  async sync(closed: number, isThrottled: () => boolean): Promise<void> {
    const { local } = this;
    const afterStamp = local.marks.at.synced;
    for (const peer of this.neighbours()) {
      const { value: fresh } = await local.peers.ask(peer, FRESH, afterStamp);
      await this.exchangeAll(peer, fresh, { afterStamp, closed, throttled: isThrottled() });
      if (isThrottled()) await local.background.sleep(TICK_MS);
    }
  }

  /** Ends this replica's doubt about its deletions, if enough peers are up to make a quorum of every range. */
  catchUp(): Promise<void> {
    return this.catchUps.run(() => this.dispelDoubt());
  }

  private async dispelDoubt(): Promise<void> {
    const { local, unconfirmed, exchanges } = this;
    const { self, liveness, marks, store, topology } = local;
    const { doubts } = unconfirmed;
    if (!unconfirmed.inDoubt || marks.at.rebuilding.length > 0) return;
    const isEnough = (peers: readonly Member[]): boolean =>
      this.sharedRanges().every(({ owners }) => owners.isSafeWith([self, ...peers], self));
    const alive = this.neighbours().filter(liveness.isUp);
    if (!isEnough(alive)) return;

    await store.barrier();
    const plan = { afterStamp: marks.at.synced, bothWays: true };
    const reached = [];
    for (const peer of alive) {
      const meet = async (): Promise<void> => {
        const { value: fresh } = await local.peers.ask(peer, FRESH, plan.afterStamp);
        await this.exchangeAll(peer, new Set([...fresh, ...exchanges.freshTables(plan.afterStamp)]), plan);
      };
      if ((await Promise.allSettled([meet()]))[0].status === 'fulfilled') reached.push(peer);
    }
    if (local.topology.members === topology.members && isEnough(reached)) unconfirmed.dispelled = doubts;
  }

  /** Leaves every replica of the ranges with all that any of them had. */
  async repair({ tables, full, primaryOnly, onProgress }: RepairRequest): Promise<void> {
    const { local } = this;
    for (const [index, table] of tables.entries()) {
      const number = local.numberOf(table);
      const placement = local.placementOf(table);
      const ranges = primaryOnly ? this.primarySpans(table).flatMap((span) => placement.split(span)) : placement.ranges;
      // A node that is gaining a range may still hold rows of it from long ago, which only a full repair would take.
      const sharedWith = (peer: Member): Range[] =>
        ranges.filter(({ owners }) => this.isAmong(full ? owners.current.replicas : owners.all, peer));
      const peers = this.neighbours().filter((peer) => sharedWith(peer).length > 0);
      const down = peers.find((peer) => !local.liveness.isUp(peer));
      if (down) throw new ClusterError(`Repair needs every replica, and ${formatAddress(down)} is down`);
      const plan = full
        ? { afterStamp: 0, bothWays: true, heals: true, purgeableBefore: this.purgeableBefore(table) }
        : { afterStamp: local.marks.at.synced, bothWays: true };
      // What a later peer gives, the earlier ones lack.
      let stale = 0;
      for (const [i, peer] of peers.entries()) {
        const { receivedBytes } = this.exchanges.moved;
        await this.exchanges.run(peer, number, sharedWith(peer), plan);
        if (this.exchanges.moved.receivedBytes > receivedBytes) stale = i;
      }
      for (const peer of peers.slice(0, stale)) {
        await this.exchanges.run(peer, number, sharedWith(peer), plan);
      }
      onProgress({ table, done: index + 1, total: tables.length });
    }
  }

  private async exchangeAll(peer: Member, numbers: Iterable<number>, plan: Plan): Promise<void> {
    const { local } = this;
    for (const number of numbers) {
      const table = local.topology.tables.get(number);
      if (table === undefined) continue;
      const ranges = local.placementOf(table).where((owners) => this.isAmong(owners.all, peer));
      await this.exchanges.run(peer, number, ranges, plan);
    }
  }

  private isAmong(replicas: readonly Member[], peer: Member): boolean {
    return replicas.includes(this.local.self) && replicas.includes(peer);
  }

  private sharedRanges(): Range[] {
    const { topology, self } = this.local;
    const placements = new Set([...topology.state.schema.keyspaces.keys()].map((name) => topology.placementOf(name)));
    return [...placements].flatMap((placement) => placement.where((owners) => owners.all.includes(self)));
  }

  private neighbours(): Member[] {
    const members = new Set(this.sharedRanges().flatMap(({ owners }) => owners.all));
    return [...members].filter((member) => member !== this.local.self && member.status !== 'removing');
  }

  /** The ranges whose first replica this node is. */
  private primarySpans({ keyspace }: Table): Span[] {
    const { topology, self } = this.local;
    const { ring } = topology;
    const { replication } = topology.state.schema.keyspaces.get(keyspace)!;
    const ends = [...ring.tokens.map(({ token }) => token), 2n ** 63n];
    return ends
      .map((token, i) => ({
        token,
        from: i === 0 ? EVERYTHING.from : beforeToken(ends[i - 1] + 1n),
        to: beforeToken(token + 1n),
      }))
      .filter(({ token }) => ring.replicas(token, replication)[0] === self);
  }
}
