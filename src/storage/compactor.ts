/** Runs compactions in the background, a few at a time so that a long one does not let small files pile up. */
import { Signal } from '../base/signal.ts';
import type { Clock } from '../env/clock.ts';
import type { Table } from '../schema/table.ts';
import { shuttingDown } from './failures.ts';
import type { Health } from './health.ts';
import { planCompaction } from './rewrite/compaction-plan.ts';
import { Cancelled, type Progress } from './rewrite/pace.ts';
import type { Discard } from './rewrite/purge.ts';
import type { Rewriter } from './rewrite/rewriter.ts';
import { bytesOf } from './source.ts';
import type { SSTable } from './sstable/sstable.ts';
import type { TableStore } from './table-store.ts';

const CONCURRENCY = 3;
/** Expiry and the end of a grace make work without any write, and a failed compaction is tried again this much later. */
const CHECK_EVERY_MS = 60_000;
const MAX_HISTORY = 1000;

interface Inputs {
  /** Counts from the node's start. */
  readonly id: number;
  readonly keyspace: string;
  readonly table: string;
  readonly sstables: number;
  readonly bytesIn: number;
}

export interface Compaction extends Inputs {
  readonly entries: number;
  readonly progress: Progress;
}

export interface FinishedCompaction extends Inputs {
  readonly atMs: number;
  readonly bytesOut: number;
}

export class Compactor {
  readonly concurrency = CONCURRENCY;
  readonly active = new Set<Compaction>();
  /** The latest, oldest first. */
  readonly history: FinishedCompaction[] = [];
  readonly totals = { completed: 0, aborted: 0, bytesIn: 0 };
  private lastId = 0;
  /** The ids of the tables that an operator has exempted. */
  private readonly paused = new Set<string>();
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
    readonly rewriter: Rewriter,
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
      if (this.active.size >= CONCURRENCY) return;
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

  /** Rewrites each of a table's files by itself, without what is dead or may be purged. */
  async compactEach(store: TableStore): Promise<void> {
    // Oldest first, since a deletion stays while another file holds what it shadows.
    for (const sstable of store.sstables.toSorted((a, b) => a.stats.oldestTimestamp - b.stats.oldestTimestamp)) {
      while (sstable.rewriting || this.reserved.has(store)) await this.progress.wait();
      if (store.sstables.includes(sstable)) await this.run(store, [sstable]);
      if (this.stopped) throw shuttingDown();
    }
  }

  /** It lasts until a restart, and leaves the compactions that are under way alone. */
  setPaused(tables: readonly Table[], paused: boolean): void {
    for (const { id } of tables) this.paused[paused ? 'add' : 'delete'](id);
    this.compactWhatIsDue();
  }

  isAutomatic({ id, options }: Table): boolean {
    return !this.paused.has(id) && options.compaction.enabled?.toLowerCase() !== 'false';
  }

  /** The tables that have a compaction due. */
  waiting(): TableStore[] {
    return this.stopped ? [] : [...this.tables.values()].filter((store) => this.plan(store));
  }

  async idle(): Promise<void> {
    while (this.active.size > 0) await this.progress.wait();
  }

  stop(): Promise<void> {
    this.stopped = true;
    this.cancelTimer?.();
    return this.idle();
  }

  private plan(store: TableStore): SSTable[] | undefined {
    if (this.reserved.has(store) || store.damage.size > 0 || !this.isAutomatic(store.table)) return undefined;
    return planCompaction(store, this.clock.nowMs(), this.rewriter.dueBeforeStamp(store));
  }

  private async run(store: TableStore, inputs: readonly SSTable[], discard?: Discard): Promise<void> {
    this.health.check();
    const { keyspace, name: table } = store.table;
    const known = { id: ++this.lastId, keyspace, table, sstables: inputs.length, bytesIn: bytesOf(inputs) };
    const entries = inputs.reduce((sum, { stats }) => sum + stats.entries, 0);
    const compaction = { ...known, entries, progress: { entries: 0 } };
    this.active.add(compaction);
    try {
      const outputs = await this.rewriter.rewrite(store, inputs, () => this.stopped, discard, compaction.progress);
      this.totals.completed++;
      this.totals.bytesIn += known.bytesIn;
      this.history.push({ ...known, atMs: this.clock.nowMs(), bytesOut: bytesOf(outputs) });
      if (this.history.length > MAX_HISTORY) this.history.shift();
    } catch (cause) {
      this.totals.aborted++;
      if (cause instanceof Cancelled) return;
      this.resting = true;
      throw this.health.report(cause);
    } finally {
      this.active.delete(compaction);
      this.compactWhatIsDue();
      this.progress.notify();
    }
  }
}
