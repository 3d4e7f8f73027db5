/**
 * What a node knows and has promised about stamps. Each mark only rises:
 *
 * - `promised`: it holds no unfinished work stamped up to here, and will take on none.
 * - `closed`: every node has promised this, so it accepts no new write stamped up to here.
 * - `synced`: it has everything that any replica of its ranges has up to here. What still arrives is a duplicate.
 * - `settled`: every node has synced this. Only now may a deletion's grace run out.
 *
 * A node that hears of a `settled` above its own `synced` has lost data that it once had: it was restored from a backup.
 */
import { Serial } from '../base/serial.ts';
import type { Clock } from '../env/clock.ts';

export interface StoredMarks {
  promised: number;
  closed: number;
  synced: number;
  settled: number;
  /** Paxos ballots up to here may have been promised by earlier owners of this node's ranges. */
  ballots: number;
  /** The numbers of the tables that must be copied from other replicas before they are served. */
  rebuilding: readonly number[];
  /** The tables whose stale data has been discarded in a move or a rebuild, so that their copy can resume. */
  cleared: { readonly attempt: string; readonly tables: readonly number[] };
}

const MARKS = ['promised', 'closed', 'synced', 'settled', 'ballots'] as const;

export const NO_MARKS: StoredMarks = {
  promised: 0,
  closed: 0,
  synced: 0,
  settled: 0,
  ballots: 0,
  rebuilding: [],
  cleared: { attempt: '', tables: [] },
};

/** Work that may yet write under an old stamp. */
export interface Unfinished {
  readonly description: string;
  /** `Infinity` if there is none. */
  oldestStamp(): number;
}

export class Marks {
  /** Raising one takes effect at once, but may be told to others only after `save`. */
  readonly at: StoredMarks;
  private readonly unfinished: Unfinished[] = [];
  private readonly saves = new Serial();
  private saved: string;
  private lastStamp: number;

  constructor(
    stored: StoredMarks,
    private readonly clock: Clock,
    private readonly write: (marks: StoredMarks) => Promise<void>,
  ) {
    this.at = { ...stored };
    this.saved = JSON.stringify(stored);
    this.lastStamp = Math.max(stored.promised, stored.closed, stored.synced, stored.ballots);
  }

  /** Microseconds, from a clock that never goes back past a promise, even across restarts. */
  nextStamp(): number {
    return (this.lastStamp = Math.max(this.lastStamp + 1, this.clock.nowMs() * 1000));
  }

  /** How far stamps are ahead of write timestamps, which stay with the drivers' clock when a test moves this one. */
  get aheadMicros(): number {
    return (this.clock.aheadMs ?? 0) * 1000;
  }

  /** Follows a test's step of the clock, so that write timestamps go on rising. */
  stepAhead(ms: number): void {
    this.lastStamp += ms * 1000;
  }

  /** Takes back every promise above `ceiling`. All nodes must do so together, and hold nothing that is stamped later. */
  stepBack(ms: number, ceiling: number): void {
    this.lastStamp = Math.max(this.lastStamp - ms * 1000, ceiling);
    for (const mark of MARKS) this.at[mark] = Math.min(this.at[mark], ceiling);
  }

  /** Makes later stamps greater than `stamp`. */
  pass(stamp: number): void {
    this.lastStamp = Math.max(this.lastStamp, stamp);
  }

  track(work: Unfinished): void {
    this.unfinished.push(work);
  }

  /** The work that holds the marks back most. */
  oldestUnfinished(): Unfinished | undefined {
    const waiting = this.unfinished.filter((work) => work.oldestStamp() !== Infinity);
    return waiting.toSorted((a, b) => a.oldestStamp() - b.oldestStamp()).at(0);
  }

  /** Promises as much of `horizon` as unfinished work allows. */
  promise(horizon: number): void {
    const limit = (this.oldestUnfinished()?.oldestStamp() ?? Infinity) - 1;
    this.raise('promised', Math.min(horizon, limit));
  }

  /** With no other replica, all that is finished is settled. */
  settleAlone(): void {
    this.promise(this.nextStamp());
    for (const mark of ['closed', 'synced', 'settled'] as const) this.raise(mark, this.at.promised);
  }

  raise(mark: (typeof MARKS)[number], stamp: number): void {
    this.at[mark] = Math.max(this.at[mark], stamp);
    this.pass(stamp);
  }

  /** Resolves with marks that are durable, and no older than those at the call. */
  save(): Promise<StoredMarks> {
    return this.saves.run(async () => {
      const marks = { ...this.at };
      const text = JSON.stringify(marks);
      if (text !== this.saved) await this.write(marks);
      this.saved = text;
      return marks;
    });
  }
}
