/** Replaces some of a table's sources by one SSTable, in an order that a crash at any point leaves whole. */
import { join } from 'node:path';
import { nowSeconds } from '../../env/clock.ts';
import { makeDurableDirectory } from '../document.ts';
import { synced, SyncError } from '../failures.ts';
import type { Manifest } from '../manifest.ts';
import { Memtable } from '../memtable.ts';
import { MergedScan } from '../read/merged-scan.ts';
import type { Source } from '../source.ts';
import { BloomFilter } from '../sstable/bloom.ts';
import { dataFileName } from '../sstable/format.ts';
import { removeSSTable, SSTable, type SSTableContext } from '../sstable/sstable.ts';
import { SectionWriter, SSTableWriter } from '../sstable/sstable-writer.ts';
import type { Sweeper } from '../sweeper.ts';
import type { TableStore } from '../table-store.ts';
import { carryMasks } from './carry-masks.ts';
import { mergeSources } from './merge-sources.ts';
import { Cancelled, Pace } from './pace.ts';
import { type Discard, Purge } from './purge.ts';

/** What the cluster knows of a table's stamps. */
export interface RewriteMarks {
  purgeableBefore(store: TableStore): number;
  settledStamp(store: TableStore): number;
}

export class Rewriter {
  constructor(
    private readonly context: SSTableContext,
    private readonly manifest: Manifest,
    private readonly sweeper: Sweeper,
    private readonly marks: RewriteMarks,
  ) {}

  /** A damaged file may hold anything, so nothing is purged beside it. */
  dueBeforeStamp(store: TableStore): number {
    return store.damage.size > 0 ? 0 : this.marks.purgeableBefore(store);
  }

  /** Throws `Cancelled` if the table is closed meanwhile, or `isCancelled` says so. */
  async rewrite(
    store: TableStore,
    inputs: readonly Source[],
    isCancelled = (): boolean => false,
    discard?: Discard,
  ): Promise<void> {
    const { env, tuning } = this.context;
    const pace = new Pace(env.clock, tuning.sliceWork, () => store.closed || isCancelled());
    const generation = this.manifest.takeGeneration();
    const path = join(store.directory, dataFileName(generation));
    let outputs: SSTable[] = [];
    for (const input of inputs) input.rewriting = true;
    try {
      if (await this.write(store, inputs, path, pace, discard))
        outputs = [await SSTable.open(this.context, generation, path)];
      for (const output of outputs) {
        pace.check();
        store.announce(output);
        await carryMasks(inputs, output, pace);
      }
      // Once a memtable's log is gone, only the stored masks remember what its deletions killed.
      await this.sweeper.drain();
      pace.check();
      for (const sstable of [...outputs, ...store.sstables]) if (!inputs.includes(sstable)) sstable.storeMask();
      await this.record(store, inputs, outputs);
    } catch (error) {
      store.replace(outputs, []);
      for (const output of outputs) output.close();
      // After a failed sync the manifest may name the new file.
      if (!(error instanceof SyncError)) await removeSSTable(this.context.env.files, path);
      throw error;
    } finally {
      for (const input of inputs) {
        input.rewriting = false;
        input.maskedMeanwhile = undefined;
      }
    }
    await this.install(store, inputs, outputs);
    if (outputs.length === 0) await removeSSTable(this.context.env.files, path);
  }

  /** False if nothing was left to write. */
  private async write(
    store: TableStore,
    inputs: readonly Source[],
    path: string,
    pace: Pace,
    discard?: Discard,
  ): Promise<boolean> {
    const { env, codec, tuning } = this.context;
    const { options } = store.table;
    const dueBeforeStamp = this.dueBeforeStamp(store);
    const outsiders = (): Source[] => store.sources.filter((source) => !inputs.includes(source));
    const purge = new Purge(store.table, outsiders, dueBeforeStamp, nowSeconds(env.clock), discard);
    const partitions = inputs.reduce((sum, input) => sum + input.partitions, 0);

    await makeDurableDirectory(env.files, store.directory);
    const file = env.files.create(path);
    try {
      const sections = new SectionWriter(file, codec, options.compression.enabled !== 'false');
      const writer = new SSTableWriter(
        sections,
        BloomFilter.sizedFor(partitions, options.bloom_filter_fp_chance),
        tuning,
      );
      await mergeSources(new MergedScan(inputs, store.layout), purge, writer, pace);
      if (writer.isEmpty) return false;
      await writer.finish(env.random.bytes(8).toString('hex'), dueBeforeStamp, env.clock);
      await synced(file.sync(), path);
    } finally {
      file.close();
    }
    await synced(env.files.syncDirectory(store.directory), store.directory);
    return true;
  }

  private record(store: TableStore, inputs: readonly Source[], outputs: readonly SSTable[]): Promise<void> {
    const replaced = inputs.filter((input) => input instanceof SSTable).map(({ generation }) => generation);
    const flushed = inputs.filter((input) => input instanceof Memtable).map(({ lastGroup }) => lastGroup);
    return this.manifest.updateTable(store.number, ({ flushedGroup, sstables, builtFor }) => {
      if (store.closed) throw new Cancelled();
      return {
        builtFor,
        flushedGroup: Math.max(flushedGroup, ...flushed),
        sstables: [
          ...outputs.map(({ generation }) => generation),
          ...sstables.filter((old) => !replaced.includes(old)),
        ],
      };
    });
  }

  private async install(store: TableStore, inputs: readonly Source[], outputs: readonly SSTable[]): Promise<void> {
    const retired = store.closed ? outputs : inputs.filter((input) => input instanceof SSTable);
    if (!store.closed) store.replace(inputs, outputs);
    for (const sstable of retired) sstable.close();
    for (const { path } of retired) await removeSSTable(this.context.env.files, path);
  }
}
