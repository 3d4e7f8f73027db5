/**
 * Runs conditional writes by Paxos, one decision after another for each partition: prepare, finish whatever an earlier
 * proposer left, read and check the condition, propose, commit. A write that changes nothing still proposes, an empty
 * value, so that no half-finished proposal can overtake what it saw.
 */
import type { Consistency } from '../../base/consistency.ts';
import { messageOf, ShortfallError, UnavailableError } from '../../base/errors.ts';
import { Serial } from '../../base/serial.ts';
import { Slice } from '../../base/slice.ts';
import type { Table } from '../../schema/table.ts';
import type { Conditional, SerialConsistency } from '../coordinator.ts';
import type { Local } from '../local.ts';
import type { Member } from '../metadata/state.ts';
import { gather } from '../net/gather.ts';
import { type Message, NOTHING, RefusalError } from '../net/verb.ts';
import type { Owners } from '../ring/owners.ts';
import { CONTENTION_TIMEOUT_MS } from '../timing.ts';
import { unknownOutcome, type Writes } from '../write/writes.ts';
import {
  type Acceptor,
  COMMIT,
  PREPARE,
  type Proposal,
  PROPOSE,
  type Refusal,
  type Register,
  type Subject,
} from './acceptor.ts';
import type { Turns } from './turns.ts';

const HISTORY_LENGTH = 16;
const MAX_BACKOFF_MS = 64;
/** What a request holds from the time that it waits for its turn. */
const CONTEST_BYTES = 8 * 1024;

export const QUORUM_OF = { SERIAL: 'QUORUM', LOCAL_SERIAL: 'LOCAL_QUORUM' } as const;

interface Request<T> extends Conditional<T> {
  /** Commits even an empty value, so that every register learns that nothing is undecided. */
  readonly announces?: boolean;
}

export class Proposer {
  heldBytes = 0;
  /** This node's own requests for a partition take turns instead of outbidding each other. */
  private readonly queues = new Map<string, { readonly serial: Serial; waiting: number }>();

  constructor(
    private readonly local: Local,
    private readonly writes: Writes,
    private readonly acceptor: Acceptor,
  ) {}

  async run<T>(request: Request<T>): Promise<T> {
    const { local, writes, queues } = this;
    const subject: Subject = [local.numberOf(request.table), request.partition.toBuffer().toString('base64')];
    const deadlineMs = local.env.clock.elapsedMs() + CONTENTION_TIMEOUT_MS;
    const name = String(subject);
    const queue = queues.get(name) ?? { serial: new Serial(), waiting: 0 };
    queues.set(name, queue);
    queue.waiting++;
    this.heldBytes += CONTEST_BYTES;
    try {
      const contest = new Contest(local, writes, request, subject);
      const result = await queue.serial.run(() =>
        writes.holding(local.marks.nextStamp(), () => contest.run(this.acceptor.turns, deadlineMs)),
      );
      if (this.isOfThisMillisecond(contest.lastOffer)) await this.outwait(contest.lastOffer);
      return result;
    } finally {
      this.heldBytes -= CONTEST_BYTES;
      if (--queue.waiting === 0) queues.delete(name);
    }
  }

  /** Resolves once every conditional write that a partition has decided is on a quorum, and no earlier one can follow. */
  settle(table: Table, partition: Slice, serial: SerialConsistency, announces = false): Promise<void> {
    const decide = (): Promise<{ result: void }> => Promise.resolve({ result: undefined });
    return this.run({ table, partition, serial, consistency: QUORUM_OF[serial], decide, announces });
  }

  /** Brings to an end the proposals that this replica accepted at least `ageMs` ago. */
  async finishAbandoned(ageMs: number): Promise<void> {
    const { local, acceptor } = this;
    await acceptor.loaded;
    const due = [...acceptor.undecided.values()].filter(
      ({ sinceMs }) => sinceMs + ageMs <= local.env.clock.elapsedMs(),
    );
    let failure: PromiseRejectedResult | undefined;
    for (const { subject, serial } of due) {
      const table = local.topology.tables.get(subject[0]);
      const partition = Slice.of(Buffer.from(subject[1], 'base64'));
      const isOwned = table && local.ownersOf(table, partition).all.includes(local.self);
      const [outcome] = await Promise.allSettled([
        isOwned ? this.settle(table, partition, serial, true) : acceptor.forget(subject),
      ]);
      if (outcome.status === 'rejected') failure = outcome;
    }
    if (failure) throw failure.reason;
  }

  /**
   * Some drivers number their timestamps from the start of each millisecond, so a plain write that followed the answer
   * within the ballot's millisecond would lose to it. The tries are limited for a clock that has stepped back.
   */
  private async outwait(ballot: number): Promise<void> {
    for (let tries = 0; tries < 3 && this.isOfThisMillisecond(ballot); tries++) {
      await new Promise<void>((resolve) => this.local.env.clock.after(1, resolve));
    }
  }

  private isOfThisMillisecond(ballot: number): boolean {
    return Math.floor(ballot / 1000) === this.local.env.clock.nowMs();
  }
}

/** One request's attempts. */
class Contest<T> {
  /** The ballot of the last value that it offered. */
  lastOffer = 0;
  /** Its values that some replica may have accepted, by their first ballots. */
  private readonly offers = new Map<number, { readonly value: Slice; readonly result: T }>();
  private offeredUnderFence = 0;

  constructor(
    private readonly local: Local,
    private readonly writes: Writes,
    private readonly request: Request<T>,
    private readonly subject: Subject,
  ) {}

  async run(turns: Turns, deadlineMs: number): Promise<T> {
    const { local, request } = this;
    const { clock, random } = local.env;
    let cause = 'other conditional writes to the partition came first';
    for (let attempt = 0; clock.elapsedMs() < deadlineMs; attempt++) {
      if (turns.isTaken(this.subject)) await turns.wait(this.subject);
      try {
        const outcome = await this.attempt();
        if (outcome) return outcome.result;
      } catch (error) {
        if (error instanceof UnavailableError && this.offers.size > 0)
          throw unknownOutcome(error.message, 'CAS', request.serial);
        if (!(error instanceof ShortfallError) || error instanceof Untraceable || error.failures.length > 0)
          throw error;
        cause = messageOf(error);
        await local.background.sleep((random.bytes(1)[0] / 256) * Math.min(2 ** (attempt + 1), MAX_BACKOFF_MS));
      }
    }
    throw unknownOutcome(cause, 'CAS', request.serial);
  }

  /** Nothing if the round went to finishing another's proposal. */
  private async attempt(): Promise<{ readonly result: T } | undefined> {
    const { local, request, subject, offers } = this;
    const { serial, consistency } = request;
    const { fence } = local.metadata.state;
    // A new owner has no registers, and a truncated table has other ones.
    if ((offers.size > 0 && fence !== this.offeredUnderFence) || local.numberOf(request.table) !== subject[0]) {
      throw new Untraceable(serial);
    }
    local.reach(this.owners, consistency);
    const ballot = local.marks.nextStamp();
    const promises = await this.poll<Register>((member) => local.peers.ask(member, PREPARE, [subject, ballot]));
    const latest = promises.reduce((a, b) =>
      (b.value.accepted?.ballot ?? 0) > (a.value.accepted?.ballot ?? 0) ? b : a,
    );
    const { accepted } = latest.value;
    const committers = promises.filter(({ value }) => value.committed >= (accepted?.ballot ?? 0));
    if (accepted && latest.bytes.length > 0 && committers.length < promises.length) {
      const proposal = committers.length > 0 ? accepted : await this.propose({ ...accepted, ballot }, latest.bytes);
      await this.commit(proposal, latest.bytes, serial);
      if (committers.length === 0) return undefined;
    }

    const history = accepted?.history ?? [];
    for (const [first, offer] of offers) {
      if (history.includes(first)) return this.writes.copy(offer.value, consistency).then(() => offer);
      if (history.length === HISTORY_LENGTH && history[HISTORY_LENGTH - 1] > first) throw new Untraceable(serial);
    }

    const { mutation, result } = await request.decide(QUORUM_OF[serial], ballot);
    if (fence !== local.metadata.state.fence) return undefined;
    const value = mutation ? this.writes.number(mutation) : NOTHING;
    if (value.length > 0) {
      offers.set(ballot, { value, result });
      this.offeredUnderFence = fence;
      this.lastOffer = ballot;
    }
    const own = { ballot, serial, history: value.length > 0 ? [ballot, ...history].slice(0, HISTORY_LENGTH) : history };
    await this.propose(own, value);
    if (value.length > 0 || request.announces) await this.commit(own, value, consistency);
    return { result };
  }

  private get owners(): Owners {
    const owners = this.local.ownersOf(this.request.table, this.request.partition);
    // A removal waits for abandoned proposals, so they must not wait for the node that it removes.
    return this.request.announces ? owners.remnant() : owners;
  }

  private async propose(proposal: Proposal, value: Slice): Promise<Proposal> {
    await this.poll<null>((member) => this.local.peers.ask(member, PROPOSE, [this.subject, proposal], value));
    return proposal;
  }

  private commit(proposal: Proposal, changes: Slice, consistency: Consistency): Promise<unknown> {
    return this.writes.send({ owners: this.owners, changes }, consistency, 'CAS', (member, ticket) =>
      this.local.peers.ask(member, COMMIT, [this.subject, proposal, ticket], changes),
    );
  }

  /** The answers of a quorum that did not refuse. */
  private async poll<R extends object | null>(
    ask: (member: Member) => Promise<Message<R | Refusal>>,
  ): Promise<readonly Message<R>[]> {
    const { quorum, alive } = this.local.reach(this.owners, this.request.serial);
    const voters = alive.filter((member) => quorum.demands.some(({ members }) => members.includes(member)));
    const { replies } = await gather(voters, quorum, 'CAS', async (member) => {
      const reply = await ask(member);
      if (reply.value === null || !('beat' in reply.value)) return reply as Message<R>;
      this.local.marks.pass(reply.value.beat);
      throw new RefusalError('another conditional write to the partition came between');
    });
    return replies;
  }
}

/** The proposer can no longer tell whether a value that it offered was decided. */
class Untraceable extends ShortfallError {
  constructor(serial: SerialConsistency) {
    super(
      'Operation timed out - its outcome is unknown: too much has happened to the partition since',
      'CAS',
      serial,
      0,
      1,
    );
  }
}
