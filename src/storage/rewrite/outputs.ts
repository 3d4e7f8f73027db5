/** The files that one rewrite writes: one, or with time windows one for each window that it meets. */
import { join } from 'node:path';
import type { File } from '../../env/file-system.ts';
import type { Floor } from '../../rows/cell.ts';
import type { Span } from '../../rows/keys.ts';
import { MergedEntry } from '../../rows/merged-entry.ts';
import { synced } from '../failures.ts';
import type { Manifest } from '../manifest.ts';
import type { Source } from '../source.ts';
import { BloomFilter } from '../sstable/bloom.ts';
import { dataFileName, type Summary, type Window } from '../sstable/format.ts';
import type { SSTableContext } from '../sstable/sstable.ts';
import { SectionWriter, SSTableWriter } from '../sstable/sstable-writer.ts';
import type { TableStore } from '../table-store.ts';
import { isScrap, staysMerged, Windows } from './windows.ts';

/** Further windows share a file, which its next compaction splits. */
const MAX_WINDOWS = 32;
const NO_WINDOW = -1;
/** A sync of much more would hold up those of the commit log, and so every write. */
const MAX_UNSYNCED_BYTES = 4 * 2 ** 20;

export interface Output {
  readonly generation: number;
  readonly path: string;
  readonly file: File;
  readonly writer: SSTableWriter;
}

export class Outputs {
  private readonly byWindow = new Map<number, Output>();
  private readonly windows: Windows | undefined;
  /** The window that scraps pass on to their one output. */
  private readonly kept: Window | undefined;
  /** The window of each cell of the entry at hand, and the cells of one of them. */
  private readonly numbers: number[] = [];
  private readonly part = new MergedEntry();
  private syncedBytes = 0;

  constructor(
    private readonly context: SSTableContext,
    private readonly manifest: Manifest,
    private readonly store: TableStore,
    private readonly inputs: readonly Source[],
  ) {
    this.kept = inputs.every(isScrap) ? inputs[0].summary.window : undefined;
    this.windows = this.kept || staysMerged(inputs, store) ? undefined : Windows.of(store);
  }

  get all(): Output[] {
    return [...this.byWindow.values()];
  }

  addEntry(entry: MergedEntry): void {
    const { windows, numbers, part } = this;
    if (windows === undefined) return this.writerFor(NO_WINDOW).addEntry(entry);
    let isSplit = false;
    for (let place = 0; place < entry.count; place++) {
      const cell = entry.cells[place];
      const isLikeLast = place > 0 && cell.sharesVersion(entry.cells[place - 1]);
      numbers[place] = isLikeLast ? numbers[place - 1] : this.admit(windows.numberOf(cell, entry));
      isSplit ||= numbers[place] !== numbers[0];
    }
    if (!isSplit) return this.writerFor(numbers[0]).addEntry(entry);
    for (const number of new Set(numbers.slice(0, entry.count))) {
      part.copy(entry, (place) => numbers[place] === number);
      this.writerFor(number).addEntry(part);
    }
  }

  addFragment(fragment: Span & Floor): void {
    const number = this.windows ? this.admit(this.windows.numberOfDeletion(fragment)) : NO_WINDOW;
    this.writerFor(number).addFragment(fragment, fragment);
  }

  syncIfDue(): Promise<unknown> | undefined {
    let bytes = 0;
    for (const { writer } of this.byWindow.values()) bytes += writer.sections.written;
    if (bytes - this.syncedBytes < MAX_UNSYNCED_BYTES) return undefined;
    this.syncedBytes = bytes;
    return this.sync();
  }

  /** Makes the files durable. */
  async finish(origin: Pick<Summary, 'dueBeforeStamp' | 'rewrites'>): Promise<void> {
    const { clock, files, random } = this.context.env;
    for (const [number, { writer }] of this.byWindow) {
      const window = number === NO_WINDOW ? this.kept : this.windows!.windowOf(number);
      await writer.finish({ ...origin, window, id: random.bytes(8).toString('hex') }, clock);
    }
    await this.sync();
    if (this.byWindow.size > 0) await synced(files.syncDirectory(this.store.directory), this.store.directory);
  }

  close(): void {
    for (const { file } of this.all) file.close();
  }

  private async sync(): Promise<void> {
    for (const { file, path } of this.all) await synced(file.sync(), path);
  }

  private admit(number: number): number {
    if (!this.byWindow.has(number) && this.byWindow.size >= MAX_WINDOWS) return NO_WINDOW;
    this.writerFor(number);
    return number;
  }

  /** A filter for all the inputs in each window's file would take memory by the square of their number. */
  private filterFor(number: number): BloomFilter {
    const { inputs, windows } = this;
    const { table, hasElements } = this.store.layout;
    const near = number === NO_WINDOW ? [] : inputs.filter((input) => windows!.meets(number, input));
    const total = (count: (input: Source) => number): number =>
      (near.length > 0 ? near : inputs).reduce((sum, input) => sum + count(input), 0);
    // To insert a collection is to delete its old elements, which each file of the partition would be searched for.
    const rows = hasElements && table.clustering.length > 0 ? total(({ stats }) => stats.rows) : undefined;
    return BloomFilter.sizedFor(
      total(({ partitions }) => partitions),
      rows,
      table.options.bloom_filter_fp_chance,
    );
  }

  private writerFor(number: number): SSTableWriter {
    const known = this.byWindow.get(number);
    if (known !== undefined) return known.writer;
    const { env, codec, tuning } = this.context;
    const { options } = this.store.table;
    const generation = this.manifest.takeGeneration();
    const path = join(this.store.directory, dataFileName(generation));
    const file = env.files.create(path);
    const sections = new SectionWriter(file, codec, options.compression.enabled !== 'false');
    const writer = new SSTableWriter(sections, this.filterFor(number), tuning);
    this.byWindow.set(number, { generation, path, file, writer });
    return writer;
  }
}
