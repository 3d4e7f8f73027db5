/** Runs compactions in the background, a few at a time so that a long one does not let small files pile up. */
import { Signal } from '../base/signal.ts';
import type { Clock } from '../env/clock.ts';
import { shuttingDown } from './failures.ts';
import type { Health } from './health.ts';
import { planCompaction } from './rewrite/compaction-plan.ts';
import { Cancelled } from './rewrite/pace.ts';
import type { Discard } from './rewrite/purge.ts';
import type { Rewriter } from './rewrite/rewriter.ts';
import type { SSTable } from './sstable/sstable.ts';
import type { TableStore } from './table-store.ts';

const CONCURRENCY = 3;
/** Expiry and the end of a grace make work without any write, and a failed compaction is tried again this much later. */
const CHECK_EVERY_MS = 60_000;

export class Compactor {
  private running = 0;
  /** Until `start`, and from a failure until the next check. */
  private resting = true;
  private stopped = false;
  /** Tables that wait for a compaction of all their files. */
  private readonly reserved = new Set<TableStore>();
  private readonly progress = new Signal();
  private cancelTimer: (() => void) | undefined = undefined;

  constructor(
    private readonly clock: Clock,
    private readonly health: Health,
    private readonly rewriter: Rewriter,
    private readonly tables: ReadonlyMap<number, TableStore>,
  ) {}

  start(): void {
    this.resting = false;
    this.cancelTimer = this.clock.after(CHECK_EVERY_MS, () => this.start());
    this.compactWhatIsDue();
  }

  compactWhatIsDue(stores: Iterable<TableStore> = this.tables.values()): void {
    if (this.stopped || this.resting || !this.health.isSound) return;
    for (const store of stores) {
      if (this.running >= CONCURRENCY) return;
      const inputs = this.plan(store);
      // `run` has logged the failure.
      if (inputs) this.run(store, inputs).catch(() => {});
    }
  }

  /** Merges all of a table's files into one, once no other compaction has any and `prepare` has run. */
  async compactAll(store: TableStore, discard?: Discard, prepare?: () => Promise<void>): Promise<void> {
    while (this.reserved.has(store)) await this.progress.wait();
    this.reserved.add(store);
    try {
      while (store.sstables.some(({ rewriting }) => rewriting)) await this.progress.wait();
      await prepare?.();
    } finally {
      this.reserved.delete(store);
      this.progress.notify();
    }
    if (store.sstables.length > 0) await this.run(store, store.sstables, discard);
    if (this.stopped) throw shuttingDown();
  }

  async idle(): Promise<void> {
    while (this.running > 0) await this.progress.wait();
  }

  stop(): Promise<void> {
    this.stopped = true;
    this.cancelTimer?.();
    return this.idle();
  }

  private plan(store: TableStore): SSTable[] | undefined {
    const { compaction } = store.table.options;
    if (this.reserved.has(store) || store.damage.size > 0 || compaction.enabled?.toLowerCase() === 'false')
      return undefined;
    return planCompaction(store, this.clock.nowMs(), this.rewriter.dueBeforeStamp(store));
  }

  private async run(store: TableStore, inputs: readonly SSTable[], discard?: Discard): Promise<void> {
    this.health.check();
    this.running++;
    try {
      await this.rewriter.rewrite(store, inputs, () => this.stopped, discard);
    } catch (cause) {
      if (cause instanceof Cancelled) return;
      this.resting = true;
      throw this.health.report(cause);
    } finally {
      this.running--;
      this.compactWhatIsDue();
      this.progress.notify();
    }
  }
}
