/**
 * Raises the marks of the whole cluster. One node polls all, down a tree so that none talks to more than a few, and
 * each poll tells the nodes the least that the last one found:
 *
 *     clocks → each promises → each closes → each syncs → settled
 *
 * So nothing settles while a node is down or a range moves. That costs disk, and never a deleted row.
 */
import { ClientError, ClusterError } from '../../base/errors.ts';
import { Serial } from '../../base/serial.ts';
import type { Local } from '../local.ts';
import type { Unfinished } from '../marks.ts';
import type { Member } from '../metadata/state.ts';
import { answer, RefusalError, type Verb } from '../net/verb.ts';
import { TICK_MS } from '../timing.ts';
import type { Repairs } from './repairs.ts';

interface Poll {
  readonly root: string;
  readonly move: number;
  /** Somebody waits: clocks are to pass this stamp, and syncs are not throttled. */
  readonly urgentUpTo?: number;
  readonly promise?: number;
  readonly close?: number;
  readonly sync?: { readonly upTo: number; readonly newest: number };
}

/** The least of each over some nodes, but for `newest`, the greatest stamp that any stores. */
interface Report {
  readonly clock: number;
  readonly promised: number;
  readonly closed: number;
  readonly synced: number;
  readonly newest: number;
}

const POLL: Verb<Poll, Report> = { name: 'poll', timeoutMs: 20_000, fenced: false };
const TREE_BRANCHES = 4;
const FIRST_SYNC_WAIT_MS = 5;

export class Settlement {
  private readonly rounds = new Serial();
  private syncing = false;
  private urgent = false;
  /** Why the last sync failed, until a poll has been told. */
  private syncFailure: ClientError | undefined = undefined;
  private settledAtMs: number;

  constructor(
    private readonly local: Local,
    private readonly repairs: Repairs,
    private readonly ownWrites: Unfinished,
  ) {
    this.settledAtMs = local.env.clock.elapsedMs();
    local.peers.handle(POLL, async (poll) => answer(await this.answer(poll)));
  }

  /** The first member starts a round whenever the last is `intervalMs` old. */
  async settleIfDue(intervalMs: number): Promise<void> {
    const { topology, self, liveness, env, isAlone } = this.local;
    const isDue = env.clock.elapsedMs() >= this.settledAtMs + intervalMs && topology.members[0] === self;
    if (isDue && !isAlone && !topology.moving && topology.members.every(liveness.isUp)) await this.round(false);
  }

  /** Tries at once to settle all that was written before now, and says whether it did. */
  async settleNow(): Promise<boolean> {
    return this.local.isAlone || this.round(true);
  }

  private round(urgent: boolean): Promise<boolean> {
    const { local } = this;
    this.urgent ||= urgent;
    return this.rounds.run(async () => {
      const { move } = local.metadata.state;
      // Another node's clock may be ahead of this one's.
      const urgentUpTo = urgent
        ? Math.max((await this.answer({ root: local.id, move })).newest, local.marks.nextStamp())
        : undefined;
      const poll = (orders: Partial<Poll>): Promise<Report> =>
        this.answer({ root: local.id, move, urgentUpTo, ...orders });
      const { clock } = await poll({});
      const { promised } = await poll({ promise: clock });
      const { closed, newest } = await poll({ close: promised });
      const sync = { upTo: closed, newest };
      for (
        let waitMs = FIRST_SYNC_WAIT_MS;
        (await poll({ sync })).synced < closed;
        waitMs = Math.min(2 * waitMs, TICK_MS)
      ) {
        await local.background.sleep(waitMs);
      }
      local.marks.raise('settled', closed);
      this.settledAtMs = local.env.clock.elapsedMs();
      // Every message carries the mark.
      await poll({});
      return closed >= (urgentUpTo ?? 0);
    });
  }

  private async answer(poll: Poll): Promise<Report> {
    const { peers, topology } = this.local;
    if (topology.moving || topology.state.move !== poll.move)
      throw new RefusalError('Nothing settles while ranges move');
    const below = this.childrenUnder(poll.root).map(async (child) => (await peers.ask(child, POLL, poll)).value);
    const reports = await Promise.all([this.obey(poll), ...below]);
    const least = (mark: keyof Report): number => Math.min(...reports.map((report) => report[mark]));
    const newest = Math.max(...reports.map((report) => report.newest));
    return {
      clock: least('clock'),
      promised: least('promised'),
      closed: least('closed'),
      synced: least('synced'),
      newest,
    };
  }

  private async obey({ urgentUpTo, promise = 0, close = 0, sync }: Poll): Promise<Report> {
    const { marks, store } = this.local;
    const failure = this.syncFailure;
    this.syncFailure = undefined;
    if (failure && sync) throw failure;
    marks.pass(Math.max(urgentUpTo ?? 0, promise));
    marks.promise(promise);
    marks.raise('closed', close);
    this.urgent = urgentUpTo !== undefined || (this.urgent && this.syncing);
    if (sync && sync.upTo > marks.at.synced) this.startSync(sync);
    await store.barrier();
    const { promised, closed, synced } = await marks.save();
    const clock = Math.min(marks.nextStamp(), this.ownWrites.oldestStamp()) - 1;
    return { clock, promised, closed, synced, newest: store.newestStamp };
  }

  private startSync({ upTo, newest }: NonNullable<Poll['sync']>): void {
    const { local } = this;
    const { marks } = local;
    const { move } = local.metadata.state;
    const isWhole = (): boolean => marks.at.rebuilding.length === 0 && local.metadata.state.move === move;
    if (!isWhole()) throw new RefusalError('The node is being rebuilt from other replicas');
    if (newest <= marks.at.synced) return marks.raise('synced', upTo);
    if (this.syncing) return;
    this.syncing = true;
    const { cleared } = marks.at;
    local.background.run(async () => {
      try {
        await this.repairs.sync(upTo, () => !this.urgent);
        if (!isWhole() || marks.at.cleared !== cleared)
          throw new ClusterError('The node or the ring changed during the repair');
        marks.raise('synced', upTo);
      } catch (error) {
        if (!(error instanceof ClientError)) throw error;
        this.syncFailure = error;
      } finally {
        this.syncing = false;
      }
    });
  }

  private childrenUnder(root: string): Member[] {
    const { members } = this.local.topology;
    const first = members.findIndex(({ id }) => id === root);
    const order = [...members.slice(first), ...members.slice(0, first)];
    const start = order.indexOf(this.local.self) * TREE_BRANCHES + 1;
    return order.slice(start, start + TREE_BRANCHES);
  }
}
