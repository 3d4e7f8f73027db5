/** Coordinates writes: sends each range's changes to all its replicas, and answers once enough have them. */
import type { Consistency } from '../../base/consistency.ts';
import { ShortfallError, UnavailableError, type WriteType } from '../../base/errors.ts';
import type { Slice } from '../../base/slice.ts';
import { ChangeReader, Changes } from '../../rows/changes.ts';
import type { Mutation } from '../../rows/mutation.ts';
import type { Local } from '../local.ts';
import type { Unfinished } from '../marks.ts';
import type { Member } from '../metadata/state.ts';
import { gather } from '../net/gather.ts';
import type { BatchLog } from './batch-log.ts';
import { Delivery, type Part, splitByOwners } from './delivery.ts';
import type { Hints } from './hints.ts';
import { COPY, type Ticket, WRITE } from './replica.ts';

/** The request that carries a part to one replica. */
export type Carrier = (member: Member, ticket: Ticket, changes: Slice) => Promise<unknown>;

/** What a write that is coordinated holds besides its calls. */
const WRITE_OVERHEAD_BYTES = 2 * 1024;

export class Writes implements Unfinished {
  readonly description = 'a write that is under way';
  private readonly running = new Set<number>();
  private readonly reader = new ChangeReader();

  constructor(
    private readonly local: Local,
    private readonly hints: Hints,
    private readonly batchLog: BatchLog,
  ) {
    local.marks.track(this);
  }

  get heldBytes(): number {
    return this.running.size * WRITE_OVERHEAD_BYTES;
  }

  oldestStamp(): number {
    let oldest = Infinity;
    for (const stamp of this.running) oldest = Math.min(oldest, stamp);
    return oldest;
  }

  /** Keeps the marks below a stamp that was just taken, for as long as `task` runs. */
  async holding<T>(stamp: number, task: () => Promise<T>): Promise<T> {
    this.running.add(stamp);
    try {
      return await task();
    } finally {
      this.running.delete(stamp);
    }
  }

  /** Gives a mutation's changes the cluster's table numbers. Once only. */
  number({ tables, changes }: Mutation): Slice {
    for (const change = new Changes(changes); change.next();) {
      change.tableNumber = this.local.numberOf(tables[change.tableNumber]);
    }
    return changes;
  }

  write(mutation: Mutation, consistency: Consistency, type: WriteType): Promise<void> {
    const { local } = this;
    this.number(mutation);
    if (!local.isAlone) return this.holding(mutation.stamp, () => this.coordinate(mutation, consistency, type));
    for (const table of mutation.tables) local.reach(local.placementOf(table).ranges[0].owners, consistency);
    return local.store.write(mutation.changes);
  }

  /** For a numbered mutation whose stamp is held. */
  async coordinate(mutation: Mutation, consistency: Consistency, type: WriteType): Promise<void> {
    const { local } = this;
    const { stamp, changes } = mutation;
    const carrier: Carrier = (member, ticket, part) => local.peers.ask(member, WRITE, [stamp, ticket], part);
    let release: (() => void) | undefined;
    let sent = false;
    try {
      for (;;) {
        const { fence } = local.metadata.state;
        const parts = splitByOwners(local, changes);
        for (const { owners } of parts) local.reach(owners, consistency);
        if (sent && !this.isCurrent(changes))
          throw unknownOutcome('The table was truncated or dropped meanwhile', type, consistency);
        sent = true;
        try {
          if (type === 'BATCH' && parts.length > 1) release ??= await this.batchLog.entrust(mutation);
          if (fence !== local.metadata.state.fence) continue;
          await (parts.length === 1
            ? this.send(parts[0], consistency, type, carrier)
            : Promise.all(parts.map(async (part) => this.send(part, consistency, type, carrier))));
          return release?.();
        } catch (error) {
          // Replicas that know of a newer placement refuse, and have sent it along with their refusal.
          if (!(error instanceof ShortfallError) || fence === local.metadata.state.fence) throw error;
        }
      }
    } catch (error) {
      if (consistency === 'ANY' && (error instanceof ShortfallError || error instanceof UnavailableError)) {
        await this.batchLog.hold(local.id, stamp, changes);
        return;
      }
      // Unavailable tells a client that nothing was written.
      throw sent && error instanceof UnavailableError ? unknownOutcome(error.message, type, consistency) : error;
    }
  }

  /** Brings changes that are held here to their replicas, at least to `consistency`. */
  async copy(changes: Slice, consistency: Consistency): Promise<void> {
    const carrier: Carrier = (member, ticket, part) => this.local.peers.ask(member, COPY, ticket, part);
    await Promise.all(
      splitByOwners(this.local, changes).map(async (part) => this.send(part, consistency, 'SIMPLE', carrier)),
    );
  }

  /** Leaves a hint for each replica that does not take the part. */
  send(part: Part, consistency: Consistency, type: WriteType, carrier: Carrier): Promise<unknown> {
    const { local, hints } = this;
    const { owners, changes } = part;
    const { quorum, alive } = local.reach(owners, consistency);
    for (const member of owners.all) if (!alive.includes(member)) hints.add(member, changes);
    const delivery = new Delivery(local, part, this.reader.hasMortal(changes));
    return gather(alive, quorum, type, (member) => {
      const sending = delivery.send(member, (ticket) => carrier(member, ticket, changes));
      sending.catch(() => hints.add(member, changes));
      return sending;
    });
  }

  private isCurrent(bytes: Slice): boolean {
    const { tables } = this.local.topology;
    for (const changes = new Changes(bytes); changes.next();) if (!tables.has(changes.tableNumber)) return false;
    return true;
  }
}

/** A timeout, which is how a client is told that a write may or may not take effect. */
export function unknownOutcome(cause: string, type: WriteType, consistency: Consistency): ShortfallError {
  return new ShortfallError(`Operation timed out - its outcome is unknown: ${cause}`, type, consistency, 0, 1);
}
