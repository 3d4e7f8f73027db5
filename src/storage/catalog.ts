/**
 * Which tables have data here. Each is known by a number that is never used again, so to truncate one is to give it a
 * new number, which disowns its files and all that was logged for it.
 */
import { join } from 'node:path';
import type { Table } from '../schema/table.ts';
import { DamageError } from './failures.ts';
import type { Manifest, ManifestState } from './manifest.ts';
import { dataFileName, generationOf } from './sstable/format.ts';
import { removeSSTable, SSTable, type SSTableContext } from './sstable/sstable.ts';
import type { Sweeper } from './sweeper.ts';
import { TableStore } from './table-store.ts';

export interface Gone {
  readonly store: TableStore;
  readonly generations: readonly number[];
}

export class Catalog {
  readonly byNumber = new Map<number, TableStore>();
  readonly byId = new Map<string, TableStore>();

  constructor(
    private readonly context: SSTableContext,
    private readonly directory: string,
    private readonly manifest: Manifest,
    private readonly sweeper: Sweeper,
  ) {}

  /** Opens the files that the manifest names for each table, and returns the tables that have lost a mask. */
  async openFiles(): Promise<TableStore[]> {
    const unmasked = new Set<TableStore>();
    for (const store of this.byNumber.values()) {
      for (const generation of this.manifest.state.tables[store.number]?.sstables ?? []) {
        try {
          const sstable = await SSTable.open(this.context, generation, pathOf(store, generation));
          if (!sstable.loadMask()) unmasked.add(store);
          store.replace([], [sstable]);
        } catch (error) {
          if (!(error instanceof DamageError)) throw error;
          store.damage.set(generation, error);
        }
      }
    }
    return [...unmasked];
  }

  /** Removes the files that a crash left behind. */
  async removeLeftovers(): Promise<void> {
    const { files } = this.context.env;
    const live = new Set(Object.values(this.manifest.state.tables).flatMap((record) => record?.sstables ?? []));
    for (const keyspace of files.list(this.directory).filter((name) => /^\w+$/.test(name))) {
      for (const table of files.list(join(this.directory, keyspace)).filter((name) => /^\w+-[\da-f]{32}$/.test(name))) {
        const directory = join(this.directory, keyspace, table);
        for (const name of files.list(directory)) {
          const generation = generationOf(name);
          if (generation !== undefined && !live.has(generation)) await files.remove(join(directory, name));
        }
      }
    }
  }

  /** Makes these the only tables, at once. Returns those that are gone, whose files are still to be removed. */
  setTables(tables: ReadonlyMap<number, Table>): Gone[] {
    const gone = [...this.byNumber.values()]
      .filter(({ number }) => !tables.has(number))
      .map((store) => this.drop(store));
    for (const [number, table] of tables) {
      const store = this.byNumber.get(number) ?? this.add(table, number);
      if (store.table !== table) store.alter(table);
    }
    return gone;
  }

  /** Takes every table that is not here out of the manifest, and removes the files of the `gone`. */
  async bury(gone: readonly Gone[]): Promise<void> {
    const kept = ({ tables }: ManifestState) =>
      Object.entries(tables).filter(([number]) => this.byNumber.has(Number(number)));
    if (kept(this.manifest.state).length < Object.keys(this.manifest.state.tables).length) {
      await this.manifest.update((state) => ({ tables: Object.fromEntries(kept(state)) }));
    }
    for (const { store, generations } of gone) {
      // A truncated table goes on in the same folder, under another number.
      if (this.byId.has(store.table.id)) await this.removeFiles(store, generations);
      else await this.context.env.files.remove(store.directory);
    }
  }

  /** Gives up a table's damaged files, which no compaction may be reading. */
  async dropDamaged(store: TableStore): Promise<void> {
    const generations = [...store.damage.keys()];
    if (generations.length === 0) return;
    await this.manifest.updateTable(store.number, (record) => ({
      ...record,
      sstables: record.sstables.filter((generation) => !generations.includes(generation)),
    }));
    const open = store.sstables.filter(({ generation }) => generations.includes(generation));
    for (const generation of generations) store.damage.delete(generation);
    store.replace(open, []);
    for (const sstable of open) sstable.close();
    await this.removeFiles(store, generations);
  }

  private async removeFiles(store: TableStore, generations: readonly number[]): Promise<void> {
    for (const generation of generations) await removeSSTable(this.context.env.files, pathOf(store, generation));
  }

  private add(table: Table, number: number): TableStore {
    const directory = join(this.directory, table.keyspace, `${table.name}-${table.id.replaceAll('-', '')}`);
    const store = new TableStore(table, number, directory, this.sweeper, this.context.tuning);
    this.byNumber.set(number, store);
    this.byId.set(table.id, store);
    return store;
  }

  private drop(store: TableStore): Gone {
    const generations = store.sstables.map(({ generation }) => generation);
    this.byNumber.delete(store.number);
    this.byId.delete(store.table.id);
    store.close();
    return { store, generations };
  }
}

function pathOf({ directory }: TableStore, generation: number): string {
  return join(directory, dataFileName(generation));
}
