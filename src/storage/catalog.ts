/** Which tables have data here: opens, creates, empties and drops them, in step with the manifest. */
import { join } from 'node:path';
import type { Table } from '../schema/table.ts';
import type { Manifest, TableRecord } from './manifest.ts';
import { dataFileName, generationOf, maskPathOf } from './sstable/format.ts';
import { SSTable, type SSTableContext } from './sstable/sstable.ts';
import type { Sweeper } from './sweeper.ts';
import { TableStore } from './table-store.ts';

export class Catalog {
  readonly byNumber = new Map<number, TableStore>();
  readonly byId = new Map<string, TableStore>();

  constructor(
    private readonly context: SSTableContext,
    private readonly directory: string,
    private readonly manifest: Manifest,
    private readonly sweeper: Sweeper,
  ) {}

  /** Opens the files of those `tables` that the manifest knows, and returns the tables that have lost a mask. */
  async open(tables: readonly Table[]): Promise<TableStore[]> {
    const unmasked = new Set<TableStore>();
    for (const table of tables) {
      const record = this.manifest.state.tables[table.id];
      if (record === undefined) continue;
      const store = this.add(table, record.number);
      for (const generation of record.sstables) {
        const sstable = await SSTable.open(this.context, generation, join(store.directory, dataFileName(generation)));
        if (!sstable.loadMask()) unmasked.add(store);
        store.replace([], [sstable]);
      }
    }
    return [...unmasked];
  }

  /** Removes the files that a crash left behind. */
  async removeLeftovers(): Promise<void> {
    const { files } = this.context.env;
    const live = new Set(Object.values(this.manifest.state.tables).flatMap(({ sstables }) => sstables));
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

  /** Makes these the only tables, with the `emptied` ones starting afresh. One call at a time. */
  async update(tables: readonly Table[], emptied: ReadonlySet<string> = new Set()): Promise<void> {
    const ids = new Set(tables.map(({ id }) => id));
    const fresh = tables.filter(({ id }) => emptied.has(id) || !this.byId.has(id));
    const gone = [...this.byId.values()].filter(({ table }) => emptied.has(table.id) || !ids.has(table.id));
    if (fresh.length > 0 || Object.keys(this.manifest.state.tables).some((id) => !ids.has(id))) {
      await this.manifest.update((state) => {
        const records = Object.entries(state.tables).filter(([id]) => ids.has(id));
        for (const { id } of fresh) records.push([id, this.emptyRecord()]);
        return { tables: Object.fromEntries(records) };
      });
    }
    const obsolete = gone.flatMap((store) => this.drop(store, ids.has(store.table.id)));
    for (const table of fresh) this.add(table, this.manifest.state.tables[table.id].number);
    for (const path of obsolete) await this.context.env.files.remove(path);
  }

  alter(tables: readonly Table[]): void {
    for (const table of tables) {
      const store = this.byId.get(table.id);
      if (store && store.table !== table) store.alter(table);
    }
  }

  private emptyRecord(): TableRecord {
    return { number: this.manifest.takeNumber(), flushedGroup: 0, sstables: [] };
  }

  private add(table: Table, number: number): TableStore {
    const directory = join(this.directory, table.keyspace, `${table.name}-${table.id.replaceAll('-', '')}`);
    const store = new TableStore(table, number, directory, this.sweeper, this.context.tuning);
    this.byNumber.set(number, store);
    this.byId.set(table.id, store);
    return store;
  }

  /** Returns the paths to remove. */
  private drop(store: TableStore, keepFolder: boolean): string[] {
    const paths = keepFolder ? store.sstables.flatMap(({ path }) => [path, maskPathOf(path)]) : [store.directory];
    this.byNumber.delete(store.number);
    this.byId.delete(store.table.id);
    store.close();
    return paths;
  }
}
