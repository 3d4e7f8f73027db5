/**
 * How changes reach the tables. A write goes to the commit log, is synced with its group, and only then enters a
 * memtable, so nothing that a read can see is ever lost. A start replays the log the same way.
 */
import { Slice } from '../base/slice.ts';
import { nextTurn } from '../env/clock.ts';
import { Changes } from '../rows/changes.ts';
import { EVERYTHING, type Span } from '../rows/keys.ts';
import type { Table } from '../schema/table.ts';
import { GroupCommit } from './log/group-commit.ts';
import { GROUP_HEADER_BYTES } from './log/segment.ts';
import type { Machinery } from './machinery.ts';
import type { ManifestState } from './manifest.ts';
import type { TableStore } from './table-store.ts';

export class Intake {
  readonly groups: GroupCommit;
  /** Resolves once the masks that were lost have been made again. */
  rebuilding: Promise<unknown> = Promise.resolve();

  constructor(private readonly parts: Machinery) {
    this.groups = new GroupCommit(parts.env.clock, (group) => parts.health.guard(() => this.commit(group)));
  }

  async recover(tables: ReadonlyMap<number, Table>): Promise<void> {
    this.parts.indexes.setTables(tables);
    const unmasked = await this.parts.catalog.openFiles();
    await this.parts.catalog.bury([]);
    await this.parts.catalog.removeLeftovers();
    const flushed = this.parts.manifest.state.tables;
    await this.parts.log.recover(async (changes, group) => {
      await this.parts.sweeper.catchUp();
      // With a full disk there is no room to be had, and reads matter more than the budget.
      await this.parts.flusher.makeRoom().catch(() => {});
      this.apply(changes, group, flushed);
    });
    await this.parts.sweeper.drain();
    this.parts.indexes.doubt(unmasked);
    this.parts.indexes.start();
    this.rebuilding = Promise.all(unmasked.map((store) => this.rebuildMasks(store)));
  }

  private async rebuildMasks(store: TableStore): Promise<void> {
    for (let rest: Span | undefined = EVERYTHING; rest; await nextTurn(this.parts.env.clock)) {
      rest = this.parts.sweeper.sweep(store, rest, this.parts.tuning.sliceWork);
    }
  }

  private async commit(group: Buffer): Promise<void> {
    if (this.parts.sweeper.isBehind) await this.parts.sweeper.catchUp();
    if (this.parts.indexes.isBehind) await this.parts.indexes.catchUp();
    if (this.parts.flusher.isFull) await this.parts.flusher.makeRoom();
    const number = await this.parts.log.append(group);
    this.apply(Slice.of(group.subarray(GROUP_HEADER_BYTES)), number);
  }

  /** Skips the changes of tables that were dropped, truncated, or have `flushed` this group. */
  private apply(bytes: Slice, group: number, flushed?: ManifestState['tables']): void {
    let grownBytes = 0;
    for (const changes = new Changes(bytes); changes.next();) {
      const store = this.parts.catalog.byNumber.get(changes.tableNumber);
      if (store === undefined) continue;
      for (const index of store.indexes) index.prepare(changes, group);
      if (group > (flushed?.[store.number]?.flushedGroup ?? 0)) grownBytes += store.apply(changes, group);
      for (const index of store.indexes) index.follow();
    }
    this.parts.flusher.applied(group, grownBytes);
  }
}
