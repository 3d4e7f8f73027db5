/**
 * Copies ranges from other replicas: those that a move gives this node, and those of which it lost data to a backup or
 * to damage. Whatever it holds of them that is synced may lack deletions that were since purged, so that goes first.
 * What is not synced cannot, and stays. Every step can be repeated, which is how it resumes after a crash.
 */
import { ClusterError } from '../../base/errors.ts';
import type { Eventually } from '../../base/eventually.ts';
import { Serial } from '../../base/serial.ts';
import { formatAddress } from '../../env/network.ts';
import type { Table } from '../../schema/table.ts';
import type { Local } from '../local.ts';
import { NO_MARKS } from '../marks.ts';
import type { Member } from '../metadata/state.ts';
import { withoutReady, withReady } from '../metadata/transitions.ts';
import { answer, RefusalError, type Verb } from '../net/verb.ts';
import type { Owners } from '../ring/owners.ts';
import type { Range } from '../ring/topology.ts';
import { LONG_TIMEOUT_MS, READ_TIMEOUT_MS } from '../timing.ts';
import type { Exchanges } from './exchange.ts';

interface Standing {
  readonly synced: number;
  readonly closed: number;
  /** Above every stamp that it stores and every ballot that it has promised. */
  readonly clock: number;
  readonly rebuilding: readonly number[];
}

/**
 * Once a replica has answered, it refuses coordinators that do not write to the asker too, and holds all that it took
 * from them. With `true`, it has also finished the conditional writes that it knew of.
 */
const FENCE: Verb<boolean, Standing> = { name: 'fence', timeoutMs: LONG_TIMEOUT_MS, fenced: true };

const CLEAR_POLL_MS = 20;

export class Rebuilder {
  private readonly steps = new Serial();
  /** Counts the times that data was found lost, each of which voids the copy under way. */
  private losses = 0;
  /** Above the stamps of the work that it had taken on when it began to leave. */
  private leavingStamp: number | undefined = undefined;

  constructor(
    private readonly local: Local,
    private readonly exchanges: Exchanges,
    private readonly finishConditionals: () => Promise<void>,
  ) {
    const { peers, marks, store } = local;
    peers.handle(FENCE, async (finishes) => {
      if (finishes) await finishConditionals();
      await store.barrier();
      const { synced, closed, rebuilding } = await marks.save();
      return answer({ synced, closed, rebuilding, clock: Math.max(marks.nextStamp(), store.newestStamp) });
    });
  }

  /** Takes tables out of service until they are copied again. */
  markLost(numbers: Iterable<number>): void {
    const { marks, background } = this.local;
    this.losses++;
    marks.at.rebuilding = [...new Set([...marks.at.rebuilding, ...numbers])];
    marks.at.cleared = { ...NO_MARKS.cleared };
    background.run(() => this.step());
  }

  /** Whether other nodes hold all that this one should of a table. */
  canHeal(number: number): boolean {
    return (
      this.local.topology.tables.has(number) &&
      this.rangesOf(number, this.holds).every(({ owners }) => this.sourcesOf(owners).length > 0)
    );
  }

  /** A node that is gaining ranges may show a table only once it has discarded what it had of them from long ago. */
  readable(number: number): Eventually<void> {
    if (
      !this.local.topology.moving ||
      this.isCleared(this.moveAttempt, number) ||
      this.rangesOf(number, this.gains).length === 0
    )
      return;
    return this.untilCleared(number);
  }

  /** Does whatever is due, or throws if a source cannot be reached. */
  step(): Promise<void> {
    return this.steps.run(async () => {
      const { local } = this;
      if (local.marks.at.rebuilding.length > 0) await this.rebuild();
      if (local.topology.moving && local.topology.member(local.id)) await this.move();
    });
  }

  /** Frees the disk that holds ranges which this node has given up. A move that gives one back waits for it. */
  cleanup(table: Table): Promise<void> {
    const { local } = this;
    return this.steps.run(() => {
      const spans = local.placementOf(table).where((owners) => !owners.all.includes(local.self));
      return local.store.discard(table, { spans, upToStamp: local.store.newestStamp });
    });
  }

  private async rebuild(): Promise<void> {
    const { local } = this;
    const { marks, metadata, id } = local;
    const check = this.watchForChange();
    await marks.save();
    if (metadata.state.ready.includes(id)) await metadata.update((state) => withoutReady(state, id));
    for (const number of marks.at.rebuilding) {
      const ranges = this.rangesOf(number, (owners) => this.holds(owners) && this.sourcesOf(owners).length > 0);
      if (ranges.length > 0) {
        const standings = await this.fence(ranges, false);
        const whole = new Map([...standings].filter(([, { rebuilding }]) => !rebuilding.includes(number)));
        if (!ranges.every(({ owners }) => this.sourcesOf(owners).some((source) => whole.has(source)))) {
          throw new ClusterError('Every other replica of some range is being rebuilt too');
        }
        await this.clear(`rebuild in ${this.moveAttempt}`, number, ranges, check);
        await this.copy(number, ranges, ranges, whole);
      }
      check();
      marks.at.rebuilding = marks.at.rebuilding.filter((other) => other !== number);
      await marks.save();
    }
  }

  private async move(): Promise<void> {
    const { local } = this;
    const { marks, metadata, topology, self } = local;
    const check = this.watchForChange();
    const numbers = [...topology.tables.keys()];
    const clearAll = async (): Promise<void> => {
      for (const number of numbers)
        await this.clear(this.moveAttempt, number, this.rangesOf(number, this.gains), check);
    };
    await clearAll();
    if (topology.state.ready.includes(self.id) || !topology.movers.includes(self)) return;

    if (self.status === 'leaving') {
      await this.finishConditionals();
      // Clients may keep it busy to the end, but what they begin now reaches the next owners too.
      this.leavingStamp ??= marks.nextStamp();
      if ((marks.oldestUnfinished()?.oldestStamp() ?? Infinity) < this.leavingStamp) return;
    } else {
      const standings = await this.fence(
        numbers.flatMap((number) => this.rangesOf(number, this.receives)),
        true,
      );
      const busy = [...standings].find(([, { rebuilding }]) => rebuilding.length > 0);
      if (busy) throw new ClusterError(`${formatAddress(busy[0])} is being rebuilt`);
      const synced = Math.min(...[...standings.values()].map((standing) => standing.synced));
      // The settled mark can still reach this, and a joiner that lagged it would take itself for restored.
      if (self.status === 'joining' && synced > marks.at.synced) {
        marks.raise('synced', synced);
        marks.at.cleared = { ...NO_MARKS.cleared };
        await clearAll();
      }
      for (const number of numbers) {
        await this.copy(number, this.rangesOf(number, this.gains), this.rangesOf(number, this.receives), standings);
      }
      await marks.save();
    }
    await metadata.update((state) => {
      check();
      return withReady(state, self.id, topology.state.move);
    });
  }

  /** Asks every live replica of the ranges, and a joiner asks somebody in any case. */
  private async fence(ranges: readonly Range[], finishes: boolean): Promise<Map<Member, Standing>> {
    const { peers, marks, topology, self } = this.local;
    const sources = new Set(ranges.flatMap(({ owners }) => this.sourcesOf(owners)));
    if (self.status === 'joining') sources.add(topology.members.find(({ status }) => status === 'normal')!);
    const asked = [...sources].map(
      async (source) => [source, (await peers.ask(source, FENCE, finishes)).value] as const,
    );
    const standings = new Map(await Promise.all(asked));
    for (const { closed, clock } of standings.values()) {
      marks.raise('closed', closed);
      marks.raise('ballots', clock);
    }
    return standings;
  }

  private async clear(attempt: string, number: number, ranges: readonly Range[], check: () => void): Promise<void> {
    const { marks, store } = this.local;
    if (ranges.length === 0 || this.isCleared(attempt, number)) return;
    await store.discard(this.local.tableOf(number), { spans: ranges, upToStamp: marks.at.synced });
    check();
    const { cleared } = marks.at;
    marks.at.cleared = { attempt, tables: [...(cleared.attempt === attempt ? cleared.tables : []), number] };
    await marks.save();
  }

  /** What is synced comes from one source, and only for the `emptied` ranges. The rest comes from every source. */
  private async copy(
    number: number,
    emptied: readonly Range[],
    ranges: readonly Range[],
    standings: ReadonlyMap<Member, Standing>,
  ): Promise<void> {
    const { marks, self } = this.local;
    const synced = Math.min(marks.at.synced, ...[...standings.values()].map((standing) => standing.synced));
    const firstOf = ({ owners }: Range): Member | undefined => {
      const sources = this.sourcesOf(owners).filter((source) => standings.has(source));
      return sources.find(({ datacenter }) => datacenter === self.datacenter) ?? sources.at(0);
    };
    for (const source of standings.keys()) {
      const own = emptied.filter((range) => firstOf(range) === source);
      await this.exchanges.run(source, number, own, { afterStamp: 0, upToStamp: synced, heals: true });
    }
    for (const source of standings.keys()) {
      const shared = ranges.filter(({ owners }) => owners.current.replicas.includes(source));
      await this.exchanges.run(source, number, shared, { afterStamp: synced, heals: true });
    }
  }

  private async untilCleared(number: number): Promise<void> {
    const { background, topology } = this.local;
    for (let waitedMs = 0; waitedMs < READ_TIMEOUT_MS / 2; waitedMs += CLEAR_POLL_MS) {
      await background.sleep(CLEAR_POLL_MS);
      if (this.local.metadata.state.fence !== topology.state.fence) break;
      if (this.isCleared(this.moveAttempt, number)) return;
    }
    throw new RefusalError('The node is not yet ready for the ranges that it is gaining');
  }

  /** Returns a function that throws if what is being copied, or from whom, has changed since. */
  private watchForChange(): () => void {
    const { metadata } = this.local;
    const { losses } = this;
    const { move } = metadata.state;
    return () => {
      if (losses !== this.losses || move !== metadata.state.move) throw new ClusterError('The copy has to start again');
    };
  }

  private get moveAttempt(): string {
    return `move ${this.local.metadata.state.move}`;
  }

  private isCleared(attempt: string, number: number): boolean {
    const { cleared } = this.local.marks.at;
    return cleared.attempt === attempt && cleared.tables.includes(number);
  }

  private rangesOf(number: number, test: (owners: Owners) => boolean): Range[] {
    const table = this.local.topology.tables.get(number);
    return table ? this.local.placementOf(table).where(test) : [];
  }

  private sourcesOf({ current }: Owners): Member[] {
    return current.replicas.filter((member) => member !== this.local.self && member.status !== 'removing');
  }

  private readonly holds = ({ current }: Owners): boolean => current.replicas.includes(this.local.self);
  private readonly receives = ({ next }: Owners): boolean => next?.replicas.includes(this.local.self) ?? false;
  private readonly gains = (owners: Owners): boolean => this.receives(owners) && !this.holds(owners);
}
