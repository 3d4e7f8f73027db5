/** One table's data: its sources, and the writes and reads that go to them. */
import { Fragment } from '../rows/fragment.ts';
import { Keys } from '../rows/keys.ts';
import { Layout } from '../rows/layout.ts';
import type { Changes } from '../rows/changes.ts';
import type { Table } from '../schema/table.ts';
import type { DamageError } from './failures.ts';
import type { Fork } from './image/fork.ts';
import type { LocalIndex } from './index/local-index.ts';
import { Memtable } from './memtable.ts';
import { Reader } from './read/reader.ts';
import { Scanner } from './read/scanner.ts';
import type { Source } from './source.ts';
import type { SSTable } from './sstable/sstable.ts';
import type { Sweeper } from './sweeper.ts';
import type { Tuning } from './tuning.ts';

export class TableStore {
  layout: Layout;
  /** Made by the first write, so that an idle table takes no memory. */
  active: Memtable | undefined = undefined;
  /** Memtables that wait to be flushed, oldest first. */
  frozen: readonly (Memtable | Fork)[] = [];
  sstables: readonly SSTable[] = [];
  /** All of the above. */
  sources: readonly Source[] = [];
  /** Those, and the ones that are `incoming`: all that a mask has to reach. */
  maskable: readonly Source[] = [];
  /** Files that failed a check, by generation. One that could not even be opened fails every read. */
  readonly damage = new Map<number, DamageError>();
  indexes: readonly LocalIndex[] = [];
  /** Dropped, truncated or shut down. */
  closed = false;
  /** SSTables that are written but do not serve reads yet. The sweep already masks them. */
  private incoming: readonly SSTable[] = [];
  private readonly keys: Keys;
  private cachedReader: Reader | undefined = undefined;
  private cachedScanner: Scanner | undefined = undefined;

  constructor(
    table: Table,
    readonly number: number,
    readonly directory: string,
    private readonly sweeper: Sweeper,
    private readonly tuning: Tuning,
  ) {
    this.layout = new Layout(table);
    this.keys = new Keys(table);
  }

  get table(): Table {
    return this.layout.table;
  }

  get reader(): Reader {
    return (this.cachedReader ??= new Reader(this.wholeSources(), this.layout, this.tuning.sliceWork));
  }

  /** The sources, unless a file is missing from them. */
  wholeSources(): readonly Source[] {
    for (const [generation, error] of this.damage) {
      if (!this.sstables.some((sstable) => sstable.generation === generation)) throw error;
    }
    return this.sources;
  }

  get sweepScanner(): Scanner {
    return (this.cachedScanner ??= new Scanner(this.maskable, this.layout));
  }

  alter(table: Table): void {
    this.layout = new Layout(table);
    this.refresh();
  }

  /** Applies the current change of a durable commit log group, and returns by how much the memtable grew. */
  apply(changes: Pick<Changes, 'entry' | 'deletesSpan'>, group: number): number {
    const { entry } = changes;
    const sizeBytes = this.active?.sizeBytes ?? 0;
    const memtable = this.memtableFor(group);
    if (changes.deletesSpan) {
      const fragment = new Fragment(entry);
      memtable.deleteSpan(fragment);
      this.sweeper.add(this, fragment);
    } else if (memtable.put(entry, this.layout, this.sources)) {
      this.sweeper.add(this, this.keys.under(entry));
    }
    return memtable.sizeBytes - sizeBytes;
  }

  /** The memtable, which from now on keeps the group in the commit log until it is flushed. */
  memtableFor(group: number): Memtable {
    const memtable = this.active ?? this.activate(group);
    memtable.lastGroup = group;
    return memtable;
  }

  /** Closes the memtable to writes. */
  freeze(): void {
    if (this.active === undefined) return;
    this.frozen = [...this.frozen, this.active];
    this.active = undefined;
  }

  inherit(forks: readonly Fork[]): void {
    this.frozen = [...this.frozen, ...forks];
    this.refresh();
  }

  announce(sstable: SSTable): void {
    this.incoming = [...this.incoming, sstable];
    this.refresh();
  }

  /** Drops `old` sources, announced ones included, and puts the `added` in force. */
  replace(old: readonly Source[], added: readonly SSTable[]): void {
    const stays = (source: Source): boolean => !old.includes(source);
    this.frozen = this.frozen.filter(stays);
    this.sstables = [...added, ...this.sstables.filter(stays)];
    this.incoming = this.incoming.filter((sstable) => stays(sstable) && !added.includes(sstable));
    this.refresh();
  }

  close(): void {
    this.closed = true;
    for (const sstable of this.sstables) sstable.close();
    this.active = undefined;
    this.replace(this.maskable, []);
  }

  private activate(group: number): Memtable {
    const memtable = new Memtable(this.tuning.fanOut);
    memtable.firstGroup = group;
    this.active = memtable;
    this.refresh();
    return memtable;
  }

  private refresh(): void {
    this.sources = [...(this.active ? [this.active] : []), ...this.frozen, ...this.sstables];
    this.maskable = [...this.sources, ...this.incoming];
    this.cachedReader = this.cachedScanner = undefined;
  }
}
