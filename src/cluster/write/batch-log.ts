/**
 * Mutations that must reach their replicas even if their coordinator dies: logged batches, and writes at `ANY` that no
 * replica took. Whoever holds one keeps the marks below its stamp, so it cannot arrive after a purge.
 */
import { Slice } from '../../base/slice.ts';
import type { Mutation } from '../../rows/mutation.ts';
import type { Local } from '../local.ts';
import { LocalTable } from '../local-table.ts';
import type { Unfinished } from '../marks.ts';
import type { Member } from '../metadata/state.ts';
import { gather } from '../net/gather.ts';
import { DONE, type Message, RefusalError, type Verb } from '../net/verb.ts';
import { Quorum } from '../ring/owners.ts';
import { ABANDONED_AFTER_MS, WRITE_TIMEOUT_MS } from '../timing.ts';

/** Each names a mutation by its stamp. */
const HOLD: Verb<number, null> = { name: 'hold-batch', timeoutMs: WRITE_TIMEOUT_MS, fenced: false };
const RELEASE: Verb<number, null> = { name: 'release-batch', timeoutMs: WRITE_TIMEOUT_MS, fenced: false };

const HOLDERS = 2;

interface Held {
  readonly coordinator: string;
  readonly stamp: number;
  readonly sinceMs: number;
}

export class BatchLog implements Unfinished {
  readonly description = 'a logged batch, or a write at ANY, that has not reached its replicas';
  private readonly table: LocalTable;
  private readonly held = new Map<string, Held>();
  private turn = 0;

  constructor(private readonly local: Local) {
    this.table = new LocalTable(local, 'batches');
    for (const page of this.table.pages()) for (const { key, sequence } of page) this.note(key.toString(), sequence);
    local.marks.track(this);
    local.peers.handle(HOLD, (stamp, changes, from) => this.hold(from, stamp, changes));
    local.peers.handle(RELEASE, (stamp, _, from) => this.release(from, stamp));
  }

  oldestStamp(): number {
    let oldest = Infinity;
    for (const { stamp } of this.held.values()) oldest = Math.min(oldest, stamp);
    return oldest;
  }

  /** Stores a batch on other nodes, and returns the function to call once its replicas have it. */
  async entrust({ stamp, changes }: Mutation): Promise<() => void> {
    const { peers } = this.local;
    const members = this.chooseHolders();
    const quorum = new Quorum(members.length > 1 ? 'TWO' : 'ONE', [{ members, needed: members.length }]);
    await gather(members, quorum, 'BATCH_LOG', (member) => peers.ask(member, HOLD, stamp, changes));
    return () => members.forEach((member) => peers.tell(member, RELEASE, stamp));
  }

  async hold(coordinator: string, stamp: number, changes: Slice): Promise<Message<null>> {
    const { marks, store, self } = this.local;
    if (stamp <= marks.at.promised) throw new RefusalError('The batch came too late');
    if (self.status !== 'normal' && self.status !== 'joining') throw new RefusalError('The node is leaving');
    this.note(coordinator, stamp);
    await store.write(this.table.putting(Buffer.from(coordinator), stamp, changes.toBuffer()));
    return DONE;
  }

  /** Gives `deliver` each mutation that its coordinator has abandoned. Those that fail stay. */
  async replay(deliver: (changes: Slice) => Promise<void>): Promise<void> {
    const { env, background } = this.local;
    for (const { coordinator, stamp, sinceMs } of this.held.values()) {
      if (env.clock.elapsedMs() < sinceMs + ABANDONED_AFTER_MS || background.stopped) continue;
      await this.local.store.barrier();
      const changes = this.table.get(Buffer.from(coordinator), stamp);
      const [outcome] = await Promise.allSettled([changes && deliver(Slice.of(changes))]);
      if (outcome.status === 'fulfilled') await this.release(coordinator, stamp);
    }
  }

  private note(coordinator: string, stamp: number): void {
    this.local.marks.pass(stamp);
    this.held.set(`${coordinator} ${stamp}`, { coordinator, stamp, sinceMs: this.local.env.clock.elapsedMs() });
  }

  private async release(coordinator: string, stamp: number): Promise<Message<null>> {
    await this.local.store.write(this.table.putting(Buffer.from(coordinator), stamp, null));
    this.held.delete(`${coordinator} ${stamp}`);
    return DONE;
  }

  /** Neighbours in this data centre, from other racks if there are any, and taking turns. */
  private chooseHolders(): Member[] {
    const { self, topology, liveness } = this.local;
    const near = topology.members.filter(
      (member) =>
        member !== self && member.datacenter === self.datacenter && member.status === 'normal' && liveness.isUp(member),
    );
    const elsewhere = near.filter(({ rack }) => rack !== self.rack);
    const pool = elsewhere.length >= HOLDERS ? elsewhere : near;
    this.turn++;
    const chosen = pool.slice(0, HOLDERS).map((_, i) => pool[(this.turn + i) % pool.length]);
    return chosen.length > 0 ? chosen : [self];
  }
}
