/**
 * The rounds that this replica sees other nodes running. Its own proposer lets them finish, since two that keep
 * outbidding each other both lose. This is only a courtesy: Paxos is right without it.
 */
import { LRUCache } from 'lru-cache';
import type { Local } from '../local.ts';

/** A round that has taken longer than this is given up for dead. */
const ROUND_MS = 100;
/** A proposer that has waited this long for a gap takes its turn by force. */
const PATIENCE_MS = 500;
const MAX_ROUNDS = 10_000;

export class Turns {
  private readonly rounds = new LRUCache<string, { ballot: number; startedMs: number }>({
    maxSize: MAX_ROUNDS,
    sizeCalculation: () => 1,
  });

  constructor(private readonly local: Local) {}

  begin(subject: readonly unknown[], ballot: number, proposer: string): void {
    if (proposer === this.local.id) this.rounds.delete(String(subject));
    else this.rounds.set(String(subject), { ballot, startedMs: this.local.env.clock.elapsedMs() });
  }

  end(subject: readonly unknown[], ballot: number): void {
    const name = String(subject);
    if ((this.rounds.peek(name)?.ballot ?? Infinity) <= ballot) this.rounds.delete(name);
  }

  isTaken(subject: readonly unknown[]): boolean {
    const round = this.rounds.peek(String(subject));
    return round !== undefined && this.local.env.clock.elapsedMs() < round.startedMs + ROUND_MS;
  }

  async wait(subject: readonly unknown[]): Promise<void> {
    const { env, background } = this.local;
    const untilMs = env.clock.elapsedMs() + PATIENCE_MS;
    while (this.isTaken(subject) && env.clock.elapsedMs() < untilMs) await background.sleep(1);
  }
}
