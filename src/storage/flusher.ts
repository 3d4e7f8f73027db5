/**
 * Keeps memtables within their budget and the commit log short, by flushing one memtable at a time. When flushes fall
 * behind, writes wait: a little at a time, as room is handed out in step with the flush.
 */
import { Serial } from '../base/serial.ts';
import { Signal } from '../base/signal.ts';
import type { Clock } from '../env/clock.ts';
import type { Health } from './health.ts';
import type { CommitLog } from './log/commit-log.ts';
import { Memtable } from './memtable.ts';
import { Cancelled, type Progress } from './rewrite/pace.ts';
import type { Rewriter } from './rewrite/rewriter.ts';
import { bytesOf, type Source } from './source.ts';
import type { TableStore } from './table-store.ts';

/** A table that is seldom written is flushed once it holds back this many segments. */
const MAX_SEGMENTS = 8;
const RETRY_MS = 1000;
/** Of the room that is left when a flush starts: what writes may take at once, and what only as it proceeds. */
const FREE_SHARE = 0.3;
const EARNED_SHARE = 0.6;

export interface FlusherParts {
  readonly clock: Clock;
  readonly health: Health;
  readonly log: CommitLog;
  readonly rewriter: Rewriter;
  readonly tables: ReadonlyMap<number, TableStore>;
  readonly budgetBytes: number;
  readonly onFlushed: (store: TableStore) => void;
}

export class Flusher {
  /** Of all memtables, active and frozen. */
  sizeBytes = 0;
  /** The last group that is in the memtables. */
  appliedGroup = 0;
  /** Flushes that are under way or queued. */
  running = 0;
  completed = 0;
  /** How often writes have had to wait for room. */
  stalls = 0;
  private readonly flushes = new WeakMap<TableStore, number>();
  /** Why the last flush failed, and when. */
  private failure: { readonly error: Error; readonly atMs: number } | undefined = undefined;
  private current: (Progress & { readonly allEntries: number; readonly roomBytes: number }) | undefined = undefined;
  private readonly queue = new Serial();
  private readonly progress = new Signal();

  constructor(private readonly parts: FlusherParts) {}

  /** Counts a group that has been applied, and starts the flushes that are due. */
  applied(group: number, grownBytes: number): void {
    this.appliedGroup = group;
    this.sizeBytes += grownBytes;
    this.flushWhatIsDue();
  }

  get isFull(): boolean {
    const { current } = this;
    if (current === undefined || current.entries >= current.allEntries) return this.sizeBytes > this.parts.budgetBytes;
    const share = FREE_SHARE + (EARNED_SHARE * current.entries) / current.allEntries;
    return this.sizeBytes > this.parts.budgetBytes - (1 - share) * current.roomBytes;
  }

  /** Waits for room in the memtables. Throws if flushes are failing, since then there will be none. */
  async makeRoom(): Promise<void> {
    if (this.isFull) this.stalls++;
    while (this.isFull) {
      this.flushWhatIsDue();
      if (this.running === 0 && this.failure) throw this.failure.error;
      await this.progress.wait();
    }
  }

  /** Resolves once all that the table holds now is in SSTables. */
  flush(store: TableStore): Promise<void> {
    store.freeze();
    this.running++;
    return this.queue.run(async () => {
      // Tidying looks at every table, so of many that have nothing to flush only the last does it.
      const tidies = store.frozen.length > 0 || this.running === 1;
      try {
        await this.flushFrozen(store, tidies);
        this.failure = undefined;
      } catch (cause) {
        if (cause instanceof Cancelled) return;
        this.failure = { error: this.parts.health.report(cause), atMs: this.parts.clock.elapsedMs() };
        throw this.failure.error;
      } finally {
        this.running--;
        this.current = undefined;
        if (tidies) this.recount();
      }
    });
  }

  /** Removes the commit log segments that no memtable needs. */
  releaseLog(): Promise<void> {
    const needed = this.stores().reduce((first, store) => Math.min(first, firstGroupOf(store)), this.appliedGroup + 1);
    return this.parts.log.release(needed);
  }

  /** Call it when memtables go. */
  recount(): void {
    const memtables = this.stores().flatMap(({ active, frozen }) => frozen.concat(active ?? []));
    this.sizeBytes = bytesOf(memtables);
    this.progress.notify();
  }

  flushesOf(store: TableStore): number {
    return this.flushes.get(store) ?? 0;
  }

  idle(): Promise<void> {
    return this.queue.idle();
  }

  private async flushFrozen(store: TableStore, tidies: boolean): Promise<void> {
    this.parts.health.check();
    if (store.frozen.length > 0) {
      this.current = {
        entries: 0,
        allEntries: store.frozen.reduce((sum, source) => sum + entriesOf(source), 0),
        roomBytes: Math.max(this.parts.budgetBytes - this.sizeBytes, 0),
        onSlice: () => this.progress.notify(),
      };
      await this.parts.rewriter.rewrite(store, store.frozen, undefined, undefined, this.current);
      this.completed++;
      this.flushes.set(store, this.flushesOf(store) + 1);
    }
    if (tidies) await this.releaseLog();
    this.parts.onFlushed(store);
  }

  private flushWhatIsDue(): void {
    const { budgetBytes, clock, log } = this.parts;
    if (this.running > 0 || (this.failure && clock.elapsedMs() < this.failure.atMs + RETRY_MS)) return;
    const overdueGroup = log.overdueBefore(MAX_SEGMENTS);
    if (this.sizeBytes <= budgetBytes / 2 && overdueGroup === 0) return;
    const stores = this.stores();
    const overdue = stores.filter((store) => store.frozen.length > 0 || firstGroupOf(store) < overdueGroup);
    const largest = stores.toSorted((a, b) => (b.active?.sizeBytes ?? 0) - (a.active?.sizeBytes ?? 0)).slice(0, 1);
    // The failure is logged, and writers hear of it when the memtables fill.
    for (const store of overdue.length > 0 ? overdue : largest) this.flush(store).catch(() => {});
  }

  private stores(): TableStore[] {
    return [...this.parts.tables.values()];
  }
}

/** A memtable's statistics count every overwrite. */
function entriesOf(source: Source): number {
  return source instanceof Memtable ? source.entries.size : source.stats.entries;
}

function firstGroupOf({ frozen, active }: TableStore): number {
  return (frozen.at(0) ?? active)?.firstGroup ?? Infinity;
}
