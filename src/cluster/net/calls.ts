/** The requests that wait for an answer. One coarse timer serves all their timeouts. */
import { ClusterError } from '../../base/errors.ts';
import type { Clock } from '../../env/clock.ts';
import { formatAddress } from '../../env/network.ts';
import type { Member } from '../metadata/state.ts';
import { type Message, RefusalError, SilenceError } from './verb.ts';

const CHECK_EVERY_MS = 100;
const MAX_ID = 0x3fffffff;
/** What a call holds besides its bytes: mostly the promises and closures of whoever waits for it. */
const CALL_OVERHEAD_BYTES = 3 * 1024;

interface Call {
  readonly id: number;
  readonly member: Member;
  readonly deadlineMs: number;
  readonly heldBytes: number;
  readonly resolve: (reply: Message<unknown>) => void;
  readonly reject: (error: Error) => void;
}

export class Calls {
  /** An estimate of the memory that they take. */
  heldBytes = 0;
  private readonly heldByPeer = new Map<string, number>();
  /**
   * By the low bits of their ids, and at most half full. A `Map` that churns keeps what it held alive until a full
   * garbage collection.
   */
  private slots = emptySlots(64);
  private count = 0;
  private lastId = 0;
  private checking = false;

  constructor(
    private readonly clock: Clock,
    private readonly onTimeout: (peer: string) => void,
  ) {}

  heldFor(peer: string): number {
    return this.heldByPeer.get(peer) ?? 0;
  }

  start(member: Member, timeoutMs: number, bytes: number, resolve: Call['resolve'], reject: Call['reject']): number {
    const heldBytes = bytes + CALL_OVERHEAD_BYTES;
    this.hold(member.id, heldBytes);
    if (++this.count > this.slots.length / 2) this.resize(2 * this.slots.length);
    let id = this.lastId;
    do id = (id + 1) & MAX_ID;
    while (this.slots[this.slotOf(id)] !== undefined);
    this.lastId = id;
    this.slots[this.slotOf(id)] = {
      id,
      member,
      deadlineMs: this.clock.elapsedMs() + timeoutMs,
      heldBytes,
      resolve,
      reject,
    };
    this.scheduleCheck();
    return id;
  }

  /** An answer that comes late, or twice, finds nobody waiting. */
  finish(id: number, reply: Message<unknown>): void {
    this.take(id)?.resolve(reply);
  }

  fail(id: number, [refusal, message]: readonly [boolean, string]): void {
    const call = this.take(id);
    call?.reject(new (refusal ? RefusalError : ClusterError)(`${formatAddress(call.member)}: ${message}`));
  }

  abandon(peer: string): void {
    for (const { id, member } of this.waiting()) {
      if (member.id === peer) this.take(id)!.reject(new SilenceError(`${formatAddress(member)} cannot be reached`));
    }
  }

  private take(id: number): Call | undefined {
    const call = this.slots[this.slotOf(id)];
    if (call?.id !== id) return undefined;
    this.slots[this.slotOf(id)] = undefined;
    this.count--;
    this.hold(call.member.id, -call.heldBytes);
    return call;
  }

  private slotOf(id: number): number {
    return id & (this.slots.length - 1);
  }

  private waiting(): Call[] {
    return this.slots.filter((call) => call !== undefined);
  }

  private resize(length: number): void {
    const calls = this.waiting();
    this.slots = emptySlots(length);
    for (const call of calls) this.slots[this.slotOf(call.id)] = call;
  }

  private hold(peer: string, change: number): void {
    this.heldBytes += change;
    this.heldByPeer.set(peer, this.heldFor(peer) + change);
  }

  private scheduleCheck(): void {
    if (this.checking) return;
    this.checking = true;
    // After a stall of this node's own, the answers that lie in its sockets are read first.
    this.clock.after(CHECK_EVERY_MS, () => this.clock.defer(() => this.check()));
  }

  private check(): void {
    this.checking = false;
    const nowMs = this.clock.elapsedMs();
    for (const { id, member, deadlineMs } of this.waiting()) {
      if (deadlineMs > nowMs) continue;
      this.take(id)?.reject(new SilenceError(`${formatAddress(member)} did not answer in time`));
      this.onTimeout(member.id);
    }
    if (this.count > 0) this.scheduleCheck();
  }
}

function emptySlots(length: number): (Call | undefined)[] {
  return Array.from({ length }, () => undefined);
}
