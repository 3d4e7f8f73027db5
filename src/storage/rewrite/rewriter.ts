/** Replaces some of a table's sources by new SSTables, in an order that a crash at any point leaves whole. */
import { nowSeconds } from '../../env/clock.ts';
import { EVERYTHING } from '../../rows/keys.ts';
import { makeDurableDirectory } from '../document.ts';
import { SyncError } from '../failures.ts';
import type { Manifest } from '../manifest.ts';
import { Memtable } from '../memtable.ts';
import { MergedScan } from '../read/merged-scan.ts';
import { bytesOf, type Source } from '../source.ts';
import { removeSSTable, SSTable, type SSTableContext } from '../sstable/sstable.ts';
import type { Sweeper } from '../sweeper.ts';
import type { TableStore } from '../table-store.ts';
import { carryMasks } from './carry-masks.ts';
import { contestedSpans } from './contested.ts';
import { mergeSources } from './merge-sources.ts';
import { Outputs } from './outputs.ts';
import { Cancelled, Pace, type Pacing, type Progress } from './pace.ts';
import { type Discard, Purge } from './purge.ts';

/** What the cluster knows of a table's stamps. */
export interface RewriteMarks {
  purgeableBefore(store: TableStore): number;
  settledStamp(store: TableStore): number;
}

export class Rewriter {
  /** How fast all compactions together may go through their input files. */
  throughputBytesPerSecond = Infinity;
  private compactions = 0;
  private readonly pacing: Pacing;

  constructor(
    private readonly context: SSTableContext,
    private readonly manifest: Manifest,
    private readonly sweeper: Sweeper,
    private readonly marks: RewriteMarks,
  ) {
    this.pacing = { clock: context.env.clock, sliceWork: context.tuning.sliceWork, spentMs: 0 };
  }

  /** A damaged file may hold anything, so nothing is purged beside it. */
  dueBeforeStamp(store: TableStore): number {
    return store.damage.size > 0 ? 0 : this.marks.purgeableBefore(store);
  }

  /** Returns the new files. Throws `Cancelled` if the table is closed meanwhile, or `isCancelled` says so. */
  async rewrite(
    store: TableStore,
    inputs: readonly Source[],
    isCancelled = (): boolean => false,
    discard?: Discard,
    progress: Progress = { entries: 0 },
  ): Promise<readonly SSTable[]> {
    const files = inputs.filter((input) => input instanceof SSTable);
    const entriesPerByte = inputs.reduce((sum, { stats }) => sum + stats.entries + 1, 0) / bytesOf(files);
    const entriesPerMs = (): number => (entriesPerByte * this.throughputBytesPerSecond) / 1000 / this.compactions;
    const pace = new Pace(this.pacing, () => store.closed || isCancelled(), progress, entriesPerMs);
    const written = new Outputs(this.context, this.manifest, store, inputs);
    const outputs: SSTable[] = [];
    for (const input of inputs) input.rewriting = true;
    this.compactions += Math.sign(files.length);
    try {
      await this.write(store, inputs, written, pace, discard).finally(() => written.close());
      for (const { generation, path } of written.all) outputs.push(await SSTable.open(this.context, generation, path));
      pace.check();
      for (const output of outputs) store.announce(output);
      for (const output of outputs) await carryMasks(inputs, output, pace);
      // Once a memtable's log is gone, only the stored masks remember what its deletions killed.
      await this.sweeper.drain();
      pace.check();
      for (const sstable of [...outputs, ...store.sstables]) if (!inputs.includes(sstable)) sstable.storeMask();
      await this.record(store, inputs, outputs);
    } catch (error) {
      store.replace(outputs, []);
      for (const output of outputs) output.close();
      // After a failed sync the manifest may name the new files.
      if (!(error instanceof SyncError))
        for (const { path } of written.all) await removeSSTable(this.context.env.files, path);
      throw error;
    } finally {
      this.compactions -= Math.sign(files.length);
      for (const input of inputs) {
        input.rewriting = false;
        input.maskedMeanwhile = undefined;
      }
    }
    await this.install(store, inputs, outputs);
    return outputs;
  }

  private async write(
    store: TableStore,
    inputs: readonly Source[],
    outputs: Outputs,
    pace: Pace,
    discard?: Discard,
  ): Promise<void> {
    const { env } = this.context;
    const dueBeforeStamp = this.dueBeforeStamp(store);
    const marks = { dueBeforeStamp, nowSeconds: nowSeconds(env.clock), settledStamp: this.marks.settledStamp(store) };
    const outsiders = (): Source[] => store.sources.filter((source) => !inputs.includes(source));
    const purge = new Purge(store.table, outsiders, marks, discard);
    const [first] = inputs;
    const isSpent = inputs.length === 1 && first instanceof SSTable && first.isSpent(marks.nowSeconds, dueBeforeStamp);
    const spans = isSpent ? await contestedSpans(first, store, pace) : [EVERYTHING];
    await makeDurableDirectory(env.files, store.directory);
    await mergeSources(new MergedScan(inputs, store.layout), spans, purge, outputs, pace);
    const rewrites = Math.max(...inputs.map((input) => (input instanceof SSTable ? input.summary.rewrites + 1 : 0)));
    await outputs.finish({ dueBeforeStamp, rewrites });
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
