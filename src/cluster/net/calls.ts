/** The requests that wait for an answer. One coarse timer serves all their timeouts. */
import { ClusterError } from '../../base/errors.ts';
import type { Clock } from '../../env/clock.ts';
import { formatAddress } from '../../env/network.ts';
import type { Member } from '../metadata/state.ts';
import { type Message, RefusalError, SilenceError } from './verb.ts';

const CHECK_EVERY_MS = 100;

interface Call {
  readonly member: Member;
  readonly deadlineMs: number;
  readonly resolve: (reply: Message<unknown>) => void;
  readonly reject: (error: Error) => void;
}

export class Calls {
  private readonly waiting = new Map<number, Call>();
  private lastId = 0;
  private checking = false;

  constructor(
    private readonly clock: Clock,
    private readonly onTimeout: (peer: string) => void,
  ) {}

  start(member: Member, timeoutMs: number, resolve: Call['resolve'], reject: Call['reject']): number {
    const id = (this.lastId = (this.lastId + 1) & 0x3fffffff);
    this.waiting.set(id, { member, deadlineMs: this.clock.elapsedMs() + timeoutMs, resolve, reject });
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
    for (const [id, { member }] of this.waiting) {
      if (member.id === peer) this.take(id)!.reject(new SilenceError(`${formatAddress(member)} cannot be reached`));
    }
  }

  private take(id: number): Call | undefined {
    const call = this.waiting.get(id);
    this.waiting.delete(id);
    return call;
  }

  private scheduleCheck(): void {
    if (this.checking) return;
    this.checking = true;
    this.clock.after(CHECK_EVERY_MS, () => {
      this.checking = false;
      const nowMs = this.clock.elapsedMs();
      for (const [id, { member, deadlineMs }] of this.waiting) {
        if (deadlineMs > nowMs) continue;
        this.take(id)!.reject(new SilenceError(`${formatAddress(member)} did not answer in time`));
        this.onTimeout(member.id);
      }
      if (this.waiting.size > 0) this.scheduleCheck();
    });
  }
}
