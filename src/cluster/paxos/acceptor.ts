/**
 * A replica's part in Paxos: one register for each partition. A ballot is a stamp, and a register that has accepted a
 * value keeps the marks below it until it learns of a decision, so a forgotten proposal cannot land after a purge.
 */
import { Slice } from '../../base/slice.ts';
import { nextTurn } from '../../env/clock.ts';
import { PARTITION_HEADER_BYTES } from '../../rows/keys.ts';
import type { SerialConsistency } from '../coordinator.ts';
import type { Local } from '../local.ts';
import { LocalTable } from '../local-table.ts';
import type { Unfinished } from '../marks.ts';
import { answer, DONE, type Message, NOTHING, type Verb } from '../net/verb.ts';
import { WRITE_TIMEOUT_MS } from '../timing.ts';
import type { Replica, Ticket } from '../write/replica.ts';
import { Turns } from './turns.ts';

/** A table's number, and a partition's key in base64. */
export type Subject = readonly [table: number, partition: string];

/** The value itself, which is changes and may be none, travels as the bytes beside it. */
export interface Proposal {
  readonly ballot: number;
  /** The first ballots of the latest values, this one first unless it is empty. By these a proposer finds its own. */
  readonly history: readonly number[];
  readonly serial: SerialConsistency;
}

export interface Register {
  readonly promised: number;
  readonly accepted: Proposal | undefined;
  /** The highest ballot whose decision was applied here. */
  readonly committed: number;
  /** The first ballot of the oldest value accepted since then, or 0. */
  readonly undecidedSince: number;
}

/** Refused, with the ballot to beat. */
export interface Refusal {
  readonly beat: number;
}

const timeoutMs = WRITE_TIMEOUT_MS;
export const PREPARE: Verb<[Subject, ballot: number], Register | Refusal> = {
  name: 'prepare',
  timeoutMs,
  fenced: true,
};
export const PROPOSE: Verb<[Subject, Proposal], Refusal | null> = { name: 'propose', timeoutMs, fenced: true };
export const COMMIT: Verb<[Subject, Proposal, Ticket], null> = { name: 'commit', timeoutMs, fenced: true };

const UNUSED: Message<Register> = answer({ promised: 0, accepted: undefined, committed: 0, undecidedSince: 0 });

export interface Undecided {
  readonly subject: Subject;
  readonly serial: SerialConsistency;
  readonly stamp: number;
  readonly sinceMs: number;
}

export class Acceptor implements Unfinished {
  readonly description = 'a conditional write whose outcome is not yet known';
  readonly undecided = new Map<string, Undecided>();
  /** Resolves once `undecided` has what the disk holds. */
  readonly loaded: Promise<void>;
  readonly turns: Turns;
  private isLoaded = false;
  private readonly table: LocalTable;
  /** The registers that are on their way to the disk. */
  private readonly writing = new Map<string, Message<Register>>();

  constructor(
    private readonly local: Local,
    private readonly replica: Replica,
  ) {
    this.table = new LocalTable(local, 'paxos');
    this.turns = new Turns(local);
    local.marks.track(this);
    local.peers.handle(PREPARE, ([subject, ballot], _, from) => this.prepare(subject, ballot, from));
    local.peers.handle(PROPOSE, ([subject, proposal], value) => this.propose(subject, proposal, value));
    local.peers.handle(COMMIT, ([subject, proposal, ticket], value, from) =>
      this.commit(subject, proposal, value, from, ticket),
    );
    this.loaded = this.visit(
      (subject, register) => this.note(subject, register),
      () => (this.isLoaded = true),
    );
    local.background.run(() => this.loaded);
  }

  oldestStamp(): number {
    let oldest = this.isLoaded ? Infinity : 0;
    for (const { stamp } of this.undecided.values()) oldest = Math.min(oldest, stamp);
    return oldest;
  }

  /** Deletes the registers that nothing can ask about any more, since every ballot up to theirs is refused. */
  async collect(): Promise<void> {
    const { marks } = this.local;
    await this.visit((subject, { promised, undecidedSince }) => {
      if (promised <= marks.at.settled && undecidedSince === 0) this.local.background.run(() => this.forget(subject));
    });
  }

  forget(subject: Subject): Promise<void> {
    return this.put(subject, UNUSED);
  }

  private prepare(
    subject: Subject,
    ballot: number,
    from: string,
  ): Promise<Message<Register | Refusal>> | Message<Refusal> {
    const { value: register, bytes } = this.get(subject);
    const beat = Math.max(register.promised, this.floor(subject));
    if (ballot <= beat) return answer({ beat });
    this.turns.begin(subject, ballot, from);
    const promised = answer({ ...register, promised: ballot }, bytes);
    return this.put(subject, promised).then(() => promised);
  }

  private propose(subject: Subject, proposal: Proposal, value: Slice): Promise<Message<null>> | Message<Refusal> {
    const { ballot, history } = proposal;
    const register = this.get(subject).value;
    const floor = this.floor(subject);
    if (ballot < register.promised || ballot <= floor) return answer({ beat: Math.max(register.promised, floor) });
    if (ballot <= register.committed) return this.local.store.barrier().then(() => DONE);
    if (value.length === 0) this.turns.end(subject, ballot);
    const undecidedSince =
      value.length > 0 ? Math.min(register.undecidedSince || Infinity, history[0]) : register.undecidedSince;
    return this.put(subject, answer({ ...register, promised: ballot, accepted: proposal, undecidedSince }, value)).then(
      () => DONE,
    );
  }

  /** The register learns of the decision only after the changes are durable, since it vouches for them. */
  private async commit(
    subject: Subject,
    proposal: Proposal,
    value: Slice,
    from: string,
    ticket: Ticket,
  ): Promise<Message<null>> {
    const { ballot } = proposal;
    await this.replica.copy(value, from, ticket);
    this.turns.end(subject, ballot);
    const { value: register, bytes } = this.get(subject);
    if (ballot <= register.committed || ballot <= this.local.marks.at.settled) return DONE;
    const decided = { ...register, promised: Math.max(register.promised, ballot), committed: ballot };
    const isLatest = ballot >= (register.accepted?.ballot ?? 0);
    // If this is lost, the value is merely decided again.
    this.local.background.run(() =>
      this.put(
        subject,
        isLatest ? answer({ ...decided, accepted: proposal, undecidedSince: 0 }, value) : answer(decided, bytes),
      ),
    );
    return DONE;
  }

  /** No ballot up to this is taken, whatever the register says. */
  private floor([number]: Subject): number {
    const { at } = this.local.marks;
    this.local.wholeTableOf(number);
    return Math.max(at.promised, at.ballots);
  }

  private get(subject: Subject): Message<Register> {
    const stored = this.writing.get(String(subject)) ?? this.table.get(keyOf(subject), subject[0]);
    return stored instanceof Buffer ? decode(stored)[1] : ((stored as Message<Register> | undefined) ?? UNUSED);
  }

  private async put(subject: Subject, register: Message<Register>): Promise<void> {
    const name = String(subject);
    this.local.marks.pass(register.value.promised);
    this.writing.set(name, register);
    if (register.value.undecidedSince !== 0) this.note(subject, register.value);
    try {
      await this.local.store.write(
        this.table.putting(keyOf(subject), subject[0], register === UNUSED ? null : encode(subject, register)),
      );
    } finally {
      if (this.writing.get(name) === register) this.writing.delete(name);
    }
    if (
      this.undecided.has(name) &&
      register.value.undecidedSince === 0 &&
      !this.writing.get(name)?.value.undecidedSince
    ) {
      this.undecided.delete(name);
    }
  }

  private note(subject: Subject, { undecidedSince, accepted }: Register): void {
    if (undecidedSince === 0) return;
    const sinceMs = this.local.env.clock.elapsedMs();
    this.undecided.set(String(subject), { subject, serial: accepted!.serial, stamp: undecidedSince, sinceMs });
  }

  private async visit(each: (subject: Subject, register: Register) => void, end?: () => void): Promise<void> {
    for (const page of this.table.pages()) {
      for (const { value } of page) {
        const [subject, stored] = decode(value);
        each(subject, (this.writing.get(String(subject)) ?? stored).value);
      }
      await nextTurn(this.local.env.clock);
      this.local.background.checkRunning();
    }
    end?.();
  }
}

function keyOf([, partition]: Subject): Buffer {
  return Buffer.from(partition, 'base64').subarray(PARTITION_HEADER_BYTES);
}

/** A line of JSON, then the accepted value. */
function encode(subject: Subject, { value, bytes }: Message<Register>): Buffer {
  return Buffer.concat([Buffer.from(`${JSON.stringify([subject, value])}\n`), bytes.toBuffer()]);
}

function decode(stored: Buffer): [Subject, Message<Register>] {
  const end = stored.indexOf(0x0a);
  const [subject, register]: [Subject, Register] = JSON.parse(stored.toString('latin1', 0, end));
  return [subject, answer(register, end + 1 < stored.length ? Slice.of(stored.subarray(end + 1)) : NOTHING)];
}
