/**
 * Builds the leaves of an SSTable's entries. Columns do not pay for a block of few rows, or of long values that they
 * hardly shrink: those are far quicker to write and to find in a page. So after such a block, it writes pages for a while.
 */
import type { MergedEntry } from '../../rows/merged-entry.ts';
import { BlockBuilder } from '../block/block-builder.ts';
import type { Tuning } from '../tuning.ts';
import { PageBuilder } from './page.ts';

const MIN_ROWS = 16;
/** About what a page adds to an entry's key and values. */
const PAGE_ENTRY_BYTES = 50;

export class LeafBuilder {
  count = 0;
  private rows = 0;
  private pagesDue = 0;
  private readonly block: BlockBuilder;
  private readonly page = new PageBuilder();

  constructor(private readonly tuning: Tuning) {
    this.block = new BlockBuilder(tuning.blockBytes);
  }

  get isFull(): boolean {
    return this.pagesDue > 0 ? this.page.sizeBytes >= this.tuning.blockBytes : this.block.isFull;
  }

  add(entry: MergedEntry, liveUntil: number, newest: number, startsPartition: boolean): void {
    this.count++;
    if (startsPartition || entry.rowKeyLength === entry.key.length) this.rows++;
    if (this.pagesDue > 0) this.page.addEntry(entry, liveUntil, newest);
    else this.block.add(entry, liveUntil, startsPartition);
  }

  /** The leaf, which the next one overwrites. */
  finish(): Buffer {
    const { count, rows, block } = this;
    this.count = this.rows = 0;
    if (this.pagesDue > 0) {
      this.pagesDue--;
      return this.page.finish();
    }
    const { entryBytes, longBytes } = block;
    const bytes = block.finish();
    const isBulk = 2 * longBytes > entryBytes && 2 * bytes.length > entryBytes + count * PAGE_ENTRY_BYTES;
    if (rows < MIN_ROWS || isBulk) this.pagesDue = this.tuning.pagesBetweenTrials;
    return bytes;
  }
}
