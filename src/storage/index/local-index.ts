/**
 * One index of one table on this node. It follows each write by comparing the postings that the written entries had
 * before with those that they have after. Once built, it holds every posting of the table, and perhaps stale ones.
 */
import { messageOf } from '../../base/errors.ts';
import { type Clock, nextTurn, nowSeconds } from '../../env/clock.ts';
import type { Env } from '../../env/env.ts';
import type { Changes } from '../../rows/changes.ts';
import { EVERYTHING, type Span } from '../../rows/keys.ts';
import type { Index } from '../../schema/indexes.ts';
import type { BlockCache } from '../sstable/block-cache.ts';
import type { Flusher } from '../flusher.ts';
import type { Manifest } from '../manifest.ts';
import { Cancelled } from '../rewrite/pace.ts';
import type { Sweeper } from '../sweeper.ts';
import type { TableStore } from '../table-store.ts';
import type { Tuning } from '../tuning.ts';
import { type Posting, Postings, type Reach } from './postings.ts';

export interface IndexParts {
  readonly env: Env;
  readonly tuning: Tuning;
  readonly manifest: Manifest;
  readonly flusher: Flusher;
  readonly sweeper: Sweeper;
  readonly cache: BlockCache;
  /** Replaces the indexes that are `spoiled`, soon. */
  readonly renew: () => void;
}

/** A range deletion may read this many entries even after others in its group have used up a slice of work. */
const MIN_DELETION_WORK = 32;
/** The audit rests this many times as long as it ran. */
const AUDIT_REST_FACTOR = 9;
const NO_POSTINGS: readonly Posting[] = [];

export abstract class LocalIndex {
  readonly postings: Postings;
  /** Whether lookups may rely on it. */
  ready = false;
  /** Set once it may lack a posting for good. */
  spoiled = false;
  closed = false;
  /** The build and the audits, one after another. */
  work: Promise<void> = Promise.resolve();
  protected readonly clock: Clock;
  /** From a doubt until an audit has dispelled it. */
  protected inDoubt = false;
  private reach: Reach | undefined = undefined;
  private reachSeconds = 0;
  private before = NO_POSTINGS;
  private group = 0;
  private allowance = 0;
  protected started = false;
  private auditDue = false;
  private restUntilMs = 0;

  constructor(
    protected readonly parts: IndexParts,
    readonly table: TableStore,
    readonly index: Index,
  ) {
    this.clock = parts.env.clock;
    this.postings = new Postings(table, index);
  }

  /** Whether writers should wait for `catchUp`. */
  abstract get isBehind(): boolean;
  abstract catchUp(): Promise<void>;
  /** Makes sure that a restart builds it again. */
  abstract disown(): Promise<void>;
  protected abstract post(posting: Posting, group: number): void;
  protected abstract kill(posting: Posting, group: number): void;
  /** Runs once every row has been posted. */
  protected abstract complete(): Promise<void>;
  /** Kills the stale postings, pausing between slices. */
  protected abstract audit(): Promise<void>;

  /** Builds it unless it is built. The commit log must have been replayed. */
  start(): void {
    if (this.started) return;
    this.started = true;
    if (!this.ready) this.enqueue('built', () => this.build());
    if (this.auditDue) this.scheduleAudit();
  }

  close(): void {
    this.closed = true;
    this.ready = false;
  }

  spoil(): void {
    this.spoiled = true;
    this.parts.renew();
    this.ready = false;
  }

  /** Call it just before the table takes the current change. */
  prepare(changes: Changes, group: number): void {
    this.reach = this.spoiled ? undefined : this.postings.reachOf(changes);
    if (this.reach === undefined) return;
    if (group !== this.group) this.allowance = this.parts.tuning.sliceWork;
    this.group = group;
    this.reachSeconds = changes.deletesSpan ? nowSeconds(this.clock) : 0;
    const work = changes.deletesSpan ? Math.max(this.allowance, MIN_DELETION_WORK) : Infinity;
    try {
      this.before = this.postings.within(this.reach, this.reachSeconds, work);
    } catch (error) {
      // The write is durable, and must go on.
      return this.fail('kept up', error);
    }
    if (changes.deletesSpan) this.allowance = this.table.sweepScanner.work;
    const { rest } = this.postings;
    if (rest === undefined) return;
    this.reach = { from: this.reach.from, to: rest.from };
    this.doubt();
  }

  /** Call it just after. In a replay the table may have had the change already, so that nothing seems to be new. */
  follow(): void {
    const { reach, before } = this;
    this.reach = undefined;
    this.before = NO_POSTINGS;
    if (reach === undefined || this.spoiled) return;
    try {
      this.replace(before, this.postings.within(reach, this.reachSeconds));
    } catch (error) {
      this.fail('kept up', error);
    }
  }

  /** Notes that some postings may have gone stale unseen. */
  doubt(): void {
    if (this.auditDue) return;
    this.auditDue = this.inDoubt = true;
    if (this.started) this.scheduleAudit();
  }

  /** Lets other work run, and throws `Cancelled` if the index is gone. */
  protected async pause(): Promise<void> {
    await nextTurn(this.clock);
    if (!this.closed) await this.catchUp();
    if (this.closed || this.spoiled) throw new Cancelled();
  }

  protected warn(problem: string): void {
    const { keyspace } = this.table.table;
    this.parts.env.log.warn(`Index ${keyspace}.${this.index.name} ${problem}. Its queries scan the table instead.`);
  }

  /** Both lists are in the order of their entries. */
  private replace(before: readonly Posting[], after: readonly Posting[]): void {
    const { group } = this;
    let next = 0;
    for (const posting of after) {
      while (next < before.length && before[next].entry < posting.entry) this.kill(before[next++], group);
      const old = next < before.length && before[next].entry === posting.entry ? before[next++] : undefined;
      if (old && old.term !== posting.term) this.kill(old, group);
      if (!this.started || old?.term !== posting.term || old.liveUntil !== posting.liveUntil) this.post(posting, group);
    }
    while (next < before.length) this.kill(before[next++], group);
  }

  /** While the table stays damaged a new index would fail too, so it waits for the repair or a restart. */
  private fail(done: string, cause: unknown): void {
    this.warn(`could not be ${done}: ${messageOf(cause)}`);
    this.spoiled = true;
    this.ready = false;
    this.disown().catch((error: unknown) => this.warn(`could not be given up: ${messageOf(error)}`));
  }

  private async build(): Promise<void> {
    const { postings, parts } = this;
    for (let rest: Span | undefined = EVERYTHING; rest; await this.pause()) {
      const found = postings.within(rest, 0, parts.tuning.sliceWork / 2);
      rest = postings.rest;
      for (const posting of found) this.post(posting, parts.flusher.appliedGroup);
    }
    this.ready = true;
    await this.complete();
  }

  private scheduleAudit(): void {
    const run = (): void =>
      this.enqueue('checked', async () => {
        const startMs = this.clock.elapsedMs();
        await this.pause();
        this.auditDue = false;
        await this.audit();
        this.inDoubt = this.auditDue;
        const endMs = this.clock.elapsedMs();
        this.restUntilMs = endMs + AUDIT_REST_FACTOR * (endMs - startMs);
      });
    void this.work.then(() => {
      const restMs = this.restUntilMs - this.clock.elapsedMs();
      return restMs > 0 ? this.clock.after(restMs, run) : run();
    });
  }

  private enqueue(done: string, job: () => Promise<void>): void {
    this.work = this.work.then(job).catch((error: unknown) => {
      if (!(error instanceof Cancelled) && !this.closed) this.fail(done, error);
    });
  }
}
