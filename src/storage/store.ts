/**
 * A node's data. A write goes to the commit log, is synced with its group, and only then enters a memtable, so nothing
 * that a read can see is ever lost.
 */
import { join } from 'node:path';
import { InvalidRequestError } from '../base/errors.ts';
import type { Eventually } from '../base/eventually.ts';
import { Serial } from '../base/serial.ts';
import { Slice } from '../base/slice.ts';
import { nextTurn } from '../env/clock.ts';
import type { Env } from '../env/env.ts';
import { EVERYTHING, type Span } from '../rows/keys.ts';
import { Changes } from '../rows/changes.ts';
import type { Candidates, Lookup } from '../rows/lookup.ts';
import type { ReadCommand, ReadStats, RowSink } from '../rows/read.ts';
import type { Table } from '../schema/table.ts';
import { Catalog } from './catalog.ts';
import { Compactor } from './compactor.ts';
import { Document } from './document.ts';
import { damaged, type DamageError, shuttingDown } from './failures.ts';
import { Flusher } from './flusher.ts';
import { Health } from './health.ts';
import { Images, type StoreImage } from './image/images.ts';
import { Indexes, isHidden } from './index/indexes.ts';
import type { Search } from './index/search.ts';
import { TermIndex } from './index/term-index.ts';
import { CommitLog } from './log/commit-log.ts';
import { GroupCommit } from './log/group-commit.ts';
import { GROUP_HEADER_BYTES } from './log/segment.ts';
import { EMPTY_MANIFEST, Manifest, type ManifestState } from './manifest.ts';
import { MergedScan } from './read/merged-scan.ts';
import { Read } from './read/reader.ts';
import type { Discard } from './rewrite/purge.ts';
import { Rewriter } from './rewrite/rewriter.ts';
import { BlockCache } from './sstable/block-cache.ts';
import { SectionCodec } from './sstable/section.ts';
import type { Source } from './source.ts';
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

export class Store {
  readonly health: Health;
  readonly flusher: Flusher;
  readonly compactor: Compactor;
  private readonly tuning: Tuning;
  private readonly cache: BlockCache;
  private readonly sweeper: Sweeper;
  private readonly catalog: Catalog;
  private readonly log: CommitLog;
  private readonly groups: GroupCommit;
  private readonly indexes: Indexes;
  private readonly images: Images;
  private readonly burials = new Serial();
  private rebuilding: Promise<unknown> = Promise.resolve();
  private closing = false;

  private constructor(
    private readonly env: Env,
    settings: StoreSettings,
    private readonly hooks: StoreHooks,
    private readonly manifest: Manifest,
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
    this.groups = new GroupCommit(clock, (group) => health.guard(() => this.commit(group)));
    this.compactor = new Compactor(clock, health, rewriter, tables);
    const onFlushed = (store: TableStore): void => this.compactor.compactWhatIsDue([store]);
    this.flusher = new Flusher({ clock, health, log, rewriter, tables, budgetBytes, onFlushed });
    const { flusher, sweeper, cache } = this;
    const renew = (): void => clock.defer(() => void this.renewIndexes());
    this.indexes = new Indexes({ env, tuning, manifest, flusher, sweeper, cache, renew }, this.catalog);
    this.images = new Images(context, this.catalog, flusher);
  }

  /** Whether a folder holds a store. */
  static existsIn(env: Env, directory: string): boolean {
    return ['manifest', 'data', 'commitlog'].some((name) => env.files.exists(join(directory, name)));
  }

  /** Opens the store of these tables, in a folder that the caller has locked, and drops the data of any other. */
  static async open(
    env: Env,
    settings: StoreSettings,
    hooks: StoreHooks,
    tables: ReadonlyMap<number, Table>,
  ): Promise<Store> {
    const document = new Document<ManifestState>(env.files, join(settings.directory, 'manifest'));
    const state = document.read();
    if (state === undefined && Store.existsIn(env, settings.directory)) throw damaged(document.path, 'it is missing');
    if (state === undefined) await document.write(EMPTY_MANIFEST);
    const store = new Store(env, settings, hooks, new Manifest(document, state ?? EMPTY_MANIFEST));
    try {
      await store.recover(tables);
      return store;
    } catch (error) {
      await store.abandon();
      throw error;
    }
  }

  get diskBytes(): number {
    return this.stores()
      .flatMap(({ sstables }) => sstables)
      .reduce((sum, { sizeBytes }) => sum + sizeBytes, 0);
  }

  /** What counts against the memory budget. */
  get memoryBytes(): number {
    return this.flusher.sizeBytes + this.cache.sizeBytes + this.cache.pinnedBytes;
  }

  /** The latest stamp of any stored write. */
  get newestStamp(): number {
    return this.tableStores()
      .flatMap(({ sources }) => sources)
      .reduce((newest, { stats }) => Math.max(newest, stats.newestStamp), 0);
  }

  /** The first damage found in each table that has some, by table number. */
  get damage(): ReadonlyMap<number, DamageError> {
    return new Map(
      this.tableStores().flatMap(({ number, damage }) => [...damage.values()].map((error) => [number, error] as const)),
    );
  }

  /** What this node holds of a table. A partition counts once for each source that has some of it. */
  usage(table: Table): { partitions: number; diskBytes: number; memoryBytes: number; readyIndexes: string[] } {
    const { sources, sstables, active, frozen, indexes } = this.storeOf(table);
    const bytes = (parts: readonly { sizeBytes: number }[]) => parts.reduce((sum, { sizeBytes }) => sum + sizeBytes, 0);
    return {
      partitions: sources.reduce((sum, { partitions }) => sum + partitions, 0),
      diskBytes: bytes(sstables),
      memoryBytes: bytes(active ? [active, ...frozen] : frozen),
      readyIndexes: indexes.filter(({ ready }) => ready).map(({ index }) => index.id),
    };
  }

  /** Resolves once the changes are durable and visible. Those of tables that are gone are ignored. */
  write(changes: Slice): Promise<void> {
    return this.closing ? Promise.reject(shuttingDown()) : this.groups.add(changes);
  }

  /** Resolves once every write so far has been applied or has failed. */
  barrier(): Promise<void> {
    return this.groups.idle();
  }

  read(command: ReadCommand, sink: RowSink): Eventually<ReadStats> {
    return new Read(command, sink).run(this.storeOf(command.table), this.env.clock);
  }

  /** Where the rows that a lookup wants may be, by this node's indexes. */
  find(table: Table, lookup: Lookup, search: Search): Eventually<Candidates> {
    return this.indexes.find(this.storeOf(table), lookup, search);
  }

  /** Reads without a pause, for a few rows that must not change meanwhile. */
  readAtOnce(command: ReadCommand, sink: RowSink): void {
    const { reader } = this.storeOf(command.table);
    for (const read = new Read(command, sink); !reader.resume(read););
  }

  /** A scan, good until anything is awaited, of the sources that hold something stamped after `afterStamp`. */
  scan(table: Table, afterStamp: number): MergedScan {
    return new MergedScan(this.sourcesAfter(table, afterStamp), this.storeOf(table).layout);
  }

  /** At most how many entries and fragments hold something stamped within a window. */
  countStamped(table: Table, afterStamp: number, upToStamp = Infinity): number {
    return this.sourcesAfter(table, afterStamp)
      .filter(({ stats }) => stats.oldestStamp <= upToStamp)
      .reduce((sum, { stats }) => sum + stats.entries + stats.deletions, 0);
  }

  /** Creates, alters and drops tables to match, at once. Resolves when the files of the dropped are gone. */
  setTables(tables: ReadonlyMap<number, Table>): Promise<void> {
    const gone = this.indexes.setTables(tables);
    this.flusher.recount();
    // A failure is logged, and the next start removes what is left.
    return this.burials.run(() => this.health.guard(() => this.catalog.bury(gone))).catch(() => {});
  }

  /** Gives up part of a table, and any damaged file of it. */
  async discard(table: Table, discard: Discard): Promise<void> {
    const store = this.storeOf(table);
    await this.barrier();
    const holds = (span: Span): boolean => {
      const scan = this.scan(table, -Infinity);
      scan.open(span);
      return scan.nextEntry() > 0 || scan.nextFragment() !== undefined;
    };
    if (
      store.damage.size === 0 &&
      (this.countStamped(table, -Infinity, discard.upToStamp) === 0 || !discard.spans.some(holds))
    )
      return;
    await this.flusher.flush(store);
    // Values that the discarded ones had hidden come to light without a write, so the indexes start afresh.
    const { indexes } = store;
    await this.health.guard(() => Promise.all(indexes.map((index) => index.disown())));
    try {
      await this.compactor.compactAll(store, discard, () => this.health.guard(() => this.catalog.dropDamaged(store)));
    } finally {
      for (const index of store.indexes) index.spoiled = true;
      if (store.indexes.length > 0) await this.renewIndexes();
    }
  }

  async flush(tables: readonly Table[]): Promise<void> {
    await Promise.all(this.withIndexes(tables).map((store) => this.flusher.flush(store)));
  }

  /** Flushes each table and merges its files into one, purging what may go. */
  async compact(tables: readonly Table[]): Promise<void> {
    await this.flush(tables);
    for (const store of this.withIndexes(tables)) await this.compactor.compactAll(store);
  }

  /** The tables as they are, masks and indexes included. Nothing may be written until it resolves. */
  async takeImage(tables: Iterable<Table>): Promise<StoreImage> {
    await this.indexes.idle();
    await this.sweeper.drain();
    return this.images.take(tables);
  }

  /** Gives empty, settled tables what they held in an image, at once. It is durable only when they are flushed. */
  async inherit(image: StoreImage, ids: Iterable<string>): Promise<void> {
    if (this.images.give(image, ids)) await this.renewIndexes();
  }

  /** Lets compactions run. Call it once the hooks can answer. */
  start(): void {
    this.compactor.start();
  }

  /** Resolves once the sweeps, flushes and compactions that are due have run. */
  async settle(): Promise<void> {
    await this.groups.idle();
    await this.rebuilding;
    await this.indexes.idle();
    await this.sweeper.drain();
    await this.flusher.idle();
    this.compactor.compactWhatIsDue();
    await this.compactor.idle();
  }

  /** Flushes everything, so that the next start has no log to replay. If that fails, the log stays. */
  async close(): Promise<void> {
    this.closing = true;
    await this.groups.idle();
    this.indexes.close();
    await this.burials.idle();
    await this.compactor.stop();
    try {
      await this.flush(this.tableStores().map(({ table }) => table));
      await this.health.guard(async () => {
        for (const sstable of this.stores().flatMap(({ sstables }) => sstables)) sstable.storeMask();
        this.log.close();
        await this.flusher.releaseLog();
      });
    } catch {
      // `health` has logged the cause.
    }
    await this.abandon();
  }

  private async abandon(): Promise<void> {
    this.closing = true;
    this.indexes.close();
    await this.compactor.stop();
    await this.flusher.idle();
    this.log.close();
    for (const store of this.stores()) store.close();
  }

  private async recover(tables: ReadonlyMap<number, Table>): Promise<void> {
    this.indexes.setTables(tables);
    const unmasked = await this.catalog.openFiles();
    await this.catalog.bury([]);
    await this.catalog.removeLeftovers();
    const flushed = this.manifest.state.tables;
    await this.log.recover(async (changes, group) => {
      await this.sweeper.catchUp();
      // With a full disk there is no room to be had, and reads matter more than the budget.
      await this.flusher.makeRoom().catch(() => {});
      this.apply(changes, group, flushed);
    });
    await this.sweeper.drain();
    this.indexes.start();
    this.rebuilding = Promise.all(unmasked.map((store) => this.rebuildMasks(store)));
  }

  private async rebuildMasks(store: TableStore): Promise<void> {
    for (let rest: Span | undefined = EVERYTHING; rest; await nextTurn(this.env.clock)) {
      rest = this.sweeper.sweep(store, rest, this.tuning.sliceWork);
    }
  }

  private async commit(group: Buffer): Promise<void> {
    if (this.sweeper.isBehind) await this.sweeper.catchUp();
    if (this.indexes.isBehind) await this.indexes.catchUp();
    if (this.flusher.isFull) await this.flusher.makeRoom();
    const number = await this.log.append(group);
    this.apply(Slice.of(group.subarray(GROUP_HEADER_BYTES)), number);
  }

  /** Skips the changes of tables that were dropped, truncated, or have `flushed` this group. */
  private apply(bytes: Slice, group: number, flushed?: ManifestState['tables']): void {
    let grownBytes = 0;
    for (const changes = new Changes(bytes); changes.next();) {
      const store = this.catalog.byNumber.get(changes.tableNumber);
      if (store === undefined) continue;
      for (const index of store.indexes) index.prepare(changes, group);
      if (group > (flushed?.[store.number]?.flushedGroup ?? 0)) grownBytes += store.apply(changes, group);
      for (const index of store.indexes) index.follow();
    }
    this.flusher.applied(group, grownBytes);
  }

  private onDamage(generation: number, error: DamageError): void {
    const store = this.stores().find(({ sstables }) => sstables.some((sstable) => sstable.generation === generation));
    if (store === undefined || store.damage.has(generation)) return;
    store.damage.set(generation, error);
    this.env.log.error(error.message);
    if (isHidden(store)) this.indexes.spoil(store);
    else this.hooks.damaged(store.number);
  }

  private sourcesAfter(table: Table, afterStamp: number): Source[] {
    return this.storeOf(table)
      .wholeSources()
      .filter(({ stats }) => stats.newestStamp > afterStamp);
  }

  private stores(): TableStore[] {
    return [...this.catalog.byNumber.values()];
  }

  private tableStores(): TableStore[] {
    return this.stores().filter((store) => !isHidden(store));
  }

  private withIndexes(tables: readonly Table[]): TableStore[] {
    return tables
      .map((table) => this.storeOf(table))
      .flatMap((store) => [
        store,
        ...store.indexes.flatMap((index) => (index instanceof TermIndex ? index.store : [])),
      ]);
  }

  private async renewIndexes(): Promise<void> {
    if (!this.closing) await this.setTables(new Map(this.tableStores().map(({ number, table }) => [number, table])));
  }

  storeOf(table: Table): TableStore {
    const store = this.catalog.byId.get(table.id);
    if (store === undefined) throw new InvalidRequestError(`table ${table.name} does not exist`);
    return store;
  }
}
