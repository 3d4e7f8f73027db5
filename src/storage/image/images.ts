/** Takes an image of a store's tables, and gives it to empty tables, any number of times. No entry is copied. */
import type { Table } from '../../schema/table.ts';
import type { Catalog } from '../catalog.ts';
import type { Flusher } from '../flusher.ts';
import { TermIndex } from '../index/term-index.ts';
import { BlockCache } from '../sstable/block-cache.ts';
import { SSTable, type SSTableContext } from '../sstable/sstable.ts';
import { type Source, SourceStats } from '../source.ts';
import type { TableStore } from '../table-store.ts';
import { freezeTree } from './copied-run.ts';
import { Fork, type SourceImage } from './fork.ts';

interface TableImage {
  readonly sources: readonly SourceImage[];
  /** By id, the postings of the indexes that were whole. */
  readonly indexes: ReadonlyMap<string, readonly SourceImage[]>;
}

export interface StoreImage {
  /** By id, those that hold anything. */
  readonly tables: ReadonlyMap<string, TableImage>;
  /** Lets go of its files, which stay readable till then even if a compaction removes them. */
  close(): void;
}

/** Every read merges every source, so a table that inherits more than this many is flushed. */
const MAX_FORKS = 8;

export class Images {
  constructor(
    private readonly context: SSTableContext,
    private readonly catalog: Catalog,
    private readonly flusher: Flusher,
  ) {}

  /** Nothing may be written until it resolves. */
  async take(tables: Iterable<Table>): Promise<StoreImage> {
    const context = { ...this.context, cache: new BlockCache(0), onDamage() {} };
    const twins: SSTable[] = [];
    const opening: Promise<void>[] = [];
    const close = (): void => twins.splice(0).forEach((twin) => twin.close());

    const openTwin = async (sstable: SSTable, images: SourceImage[]): Promise<void> => {
      sstable.storeMask();
      const twin = await SSTable.open(context, sstable.generation, sstable.path);
      twins.push(twin);
      images.push(twin);
      twin.loadMask();
    };
    const imagesOf = (store: TableStore): SourceImage[] => {
      const images: SourceImage[] = [];
      for (const source of store.wholeSources()) {
        if (source instanceof SSTable) opening.push(openTwin(source, images));
        else images.push(source instanceof Fork ? source.freeze() : freezeMemtable(source));
      }
      return images;
    };

    const taken = new Map<string, TableImage>();
    for (const { id } of tables) {
      const store = this.catalog.byId.get(id)!;
      if (store.wholeSources().length === 0) continue;
      const whole = store.indexes.filter((index) => index instanceof TermIndex).filter(({ ready }) => ready);
      const indexes = new Map(whole.map((local) => [local.index.id, imagesOf(local.store)]));
      taken.set(id, { sources: imagesOf(store), indexes });
    }
    const failure = (await Promise.allSettled(opening)).find((outcome) => outcome.status === 'rejected');
    if (failure === undefined) return { tables: taken, close };
    close();
    throw failure.reason;
  }

  /** The tables must be empty, and their indexes built. Says whether it spoiled any, for want of an image of it. */
  give(image: StoreImage, ids: Iterable<string>): boolean {
    let spoils = false;
    for (const id of ids) {
      const taken = image.tables.get(id);
      if (taken === undefined) continue;
      const store = this.catalog.byId.get(id)!;
      this.fill(store, taken.sources);
      for (const local of store.indexes) {
        const postings = taken.indexes.get(local.index.id);
        if (postings && local instanceof TermIndex) this.fill(local.store, postings);
        else spoils = local.spoiled = true;
      }
    }
    return spoils;
  }

  private fill(store: TableStore, images: readonly SourceImage[]): void {
    store.inherit(images.map((image) => new Fork(image, this.flusher.appliedGroup + 1)));
    // The flusher logs a failure, and the forks serve meanwhile.
    if (images.length > MAX_FORKS) this.flusher.flush(store).catch(() => {});
  }
}

function freezeMemtable({ entries, fragments, stats, partitions }: Source): SourceImage {
  return {
    entries: freezeTree(entries),
    fragments: freezeTree(fragments),
    stats: Object.assign(new SourceStats(), stats),
    partitions,
    clusterings: undefined,
    mayHold: always,
  };
}

function always(): boolean {
  return true;
}
