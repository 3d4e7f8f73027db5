/** A node's data: all that the cluster can ask of it, from its opening to its close. */
import { join } from 'node:path';
import { InvalidRequestError } from '../base/errors.ts';
import type { Eventually } from '../base/eventually.ts';
import { Serial } from '../base/serial.ts';
import type { Slice } from '../base/slice.ts';
import type { Env } from '../env/env.ts';
import type { Span } from '../rows/keys.ts';
import type { Candidates, Lookup } from '../rows/lookup.ts';
import type { ReadCommand, ReadStats, RowSink } from '../rows/read.ts';
import type { Table } from '../schema/table.ts';
import { Document } from './document.ts';
import { damaged, type DamageError, shuttingDown } from './failures.ts';
import type { StoreImage } from './image/images.ts';
import { isHidden } from './index/indexes.ts';
import type { Search } from './index/search.ts';
import { TermIndex } from './index/term-index.ts';
import { Intake } from './intake.ts';
import { Machinery, type StoreHooks, type StoreSettings } from './machinery.ts';
import { EMPTY_MANIFEST, Manifest, type ManifestState } from './manifest.ts';
import { MergedScan } from './read/merged-scan.ts';
import { Read } from './read/reader.ts';
import type { Discard } from './rewrite/purge.ts';
import { bytesOf, type Source } from './source.ts';
import type { TableStore } from './table-store.ts';

export type { StoreHooks, StoreSettings };

export class Store extends Machinery {
  /** Not worth it if the files are about to be lost. */
  flushesAtClose = true;
  private readonly intake = new Intake(this);
  private readonly burials = new Serial();
  private closing = false;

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
    const renew = (): void => env.clock.defer(() => void store.renewIndexes());
    const store: Store = new Store(env, settings, hooks, new Manifest(document, state ?? EMPTY_MANIFEST), renew);
    try {
      await store.intake.recover(tables);
      return store;
    } catch (error) {
      await store.abandon();
      throw error;
    }
  }

  get diskBytes(): number {
    return bytesOf(this.stores().flatMap(({ sstables }) => sstables));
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
    return {
      partitions: sources.reduce((sum, { partitions }) => sum + partitions, 0),
      diskBytes: bytesOf(sstables),
      memoryBytes: bytesOf(active ? [active, ...frozen] : frozen),
      readyIndexes: indexes.filter(({ ready }) => ready).map(({ index }) => index.id),
    };
  }

  /** Resolves once the changes are durable and visible. Those of tables that are gone are ignored. */
  write(changes: Slice): Promise<void> {
    return this.closing ? Promise.reject(shuttingDown()) : this.intake.groups.add(changes);
  }

  /** Resolves once every write so far has been applied or has failed. */
  barrier(): Promise<void> {
    return this.intake.groups.idle();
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
    await this.intake.groups.idle();
    await this.intake.rebuilding;
    await this.indexes.idle();
    await this.sweeper.drain();
    await this.flusher.idle();
    this.compactor.compactWhatIsDue();
    await this.compactor.idle();
  }

  /** Flushes everything, so that the next start has no log to replay. If that fails, the log stays. */
  async close(): Promise<void> {
    this.closing = true;
    await this.intake.groups.idle();
    this.indexes.close();
    await this.burials.idle();
    await this.compactor.stop();
    if (!this.flushesAtClose) return this.abandon();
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

  private sourcesAfter(table: Table, afterStamp: number): Source[] {
    return this.storeOf(table)
      .wholeSources()
      .filter(({ stats }) => stats.newestStamp > afterStamp);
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
