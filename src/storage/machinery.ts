/** The parts of a store, joined to one another and given their shares of the memory budget. */
import { join } from 'node:path';
import type { Env } from '../env/env.ts';
import type { Table } from '../schema/table.ts';
import { Catalog } from './catalog.ts';
import { Compactor } from './compactor.ts';
import type { DamageError } from './failures.ts';
import { Flusher } from './flusher.ts';
import { Health } from './health.ts';
import { Images } from './image/images.ts';
import { Indexes, isHidden } from './index/indexes.ts';
import { CommitLog } from './log/commit-log.ts';
import type { Manifest } from './manifest.ts';
import { Rewriter } from './rewrite/rewriter.ts';
import { BlockCache } from './sstable/block-cache.ts';
import { SectionCodec } from './sstable/section.ts';
import { Sweeper } from './sweeper.ts';
import type { TableStore } from './table-store.ts';
import { DEFAULT_TUNING, type Tuning } from './tuning.ts';

export interface StoreSettings {
  readonly directory: string;
  /** For memtables, cached blocks, indexes and Bloom filters together. */
  readonly memoryBudgetBytes: number;
  readonly tuning?: Tuning;
}

/** What storage asks of the cluster. */
export interface StoreHooks {
  /** Deletions stamped before this are past their grace, and on every replica. */
  purgeableBefore(table: Table, number: number): number;
  /** Every replica has every write stamped up to this, so those stamps need not be exact any more. */
  settledStamp(): number;
  /** A file of the table has failed a check. */
  damaged(number: number): void;
}

const MEMTABLE_SHARE = 0.35;
/** A memtable's addresses reach 4 GiB. */
const MAX_MEMTABLE_BYTES = 2 ** 30;
const MAX_SEGMENT_BYTES = 32 * 2 ** 20;

export class Machinery {
  readonly health: Health;
  readonly flusher: Flusher;
  readonly compactor: Compactor;
  readonly tuning: Tuning;
  readonly cache: BlockCache;
  readonly sweeper: Sweeper;
  readonly catalog: Catalog;
  readonly log: CommitLog;
  readonly indexes: Indexes;
  readonly images: Images;

  constructor(
    readonly env: Env,
    settings: StoreSettings,
    private readonly hooks: StoreHooks,
    readonly manifest: Manifest,
    /** Replaces the indexes that are spoiled, soon. */
    renew: () => void,
  ) {
    const { directory, memoryBudgetBytes, tuning = DEFAULT_TUNING } = settings;
    const { clock } = env;
    const budgetBytes = Math.min(MEMTABLE_SHARE * memoryBudgetBytes, MAX_MEMTABLE_BYTES);
    const health = (this.health = new Health(env, directory));
    this.tuning = tuning;
    this.cache = new BlockCache(memoryBudgetBytes - budgetBytes);
    const context = { env, tuning, cache: this.cache, codec: new SectionCodec(), onDamage: this.onDamage.bind(this) };
    this.sweeper = new Sweeper(env, tuning);
    this.catalog = new Catalog(context, join(directory, 'data'), manifest, this.sweeper);
    const tables = this.catalog.byNumber;
    const rewriter = new Rewriter(context, manifest, this.sweeper, {
      purgeableBefore: (store) =>
        isHidden(store) ? clock.nowMs() * 1000 : hooks.purgeableBefore(store.table, store.number),
      settledStamp: (store) => (isHidden(store) || store.number < 0 ? 0 : hooks.settledStamp()),
    });
    const log = new CommitLog(
      env,
      join(directory, 'commitlog'),
      manifest,
      Math.min(budgetBytes / 4, MAX_SEGMENT_BYTES),
    );
    this.log = log;
    this.compactor = new Compactor(clock, health, rewriter, tables);
    const onFlushed = (store: TableStore): void => this.compactor.compactWhatIsDue([store]);
    this.flusher = new Flusher({ clock, health, log, rewriter, tables, budgetBytes, onFlushed });
    const { flusher, sweeper, cache } = this;
    this.indexes = new Indexes({ env, tuning, manifest, flusher, sweeper, cache, renew }, this.catalog);
    this.images = new Images(context, this.catalog, flusher);
  }

  onDamage(generation: number, error: DamageError): void {
    const store = this.stores().find(({ sstables }) => sstables.some((sstable) => sstable.generation === generation));
    if (store === undefined || store.damage.has(generation)) return;
    store.damage.set(generation, error);
    this.env.log.error(error.message);
    if (isHidden(store)) this.indexes.spoil(store);
    else this.hooks.damaged(store.number);
  }

  stores(): TableStore[] {
    return [...this.catalog.byNumber.values()];
  }
}
