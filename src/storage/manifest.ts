/** The one record of which files are live. A file that it does not name is a leftover, and is removed at start-up. */
import { Serial } from '../base/serial.ts';
import type { Document } from './document.ts';

export interface SegmentRecord {
  readonly firstGroup: number;
  /** Random bytes, in hex, that start each of the segment's groups. */
  readonly salt: string;
}

export interface TableRecord {
  /** The last commit log group whose changes to this table are in its SSTables. */
  readonly flushedGroup: number;
  readonly sstables: readonly number[];
  /** For a hidden table that holds a whole index, the index's signature. */
  readonly builtFor?: string;
}

export interface ManifestState {
  /** No SSTable has this generation or a later one. */
  readonly nextGeneration: number;
  /** Where the commit log goes on if it has no segment. */
  readonly nextGroup: number;
  readonly segments: readonly SegmentRecord[];
  /** By table number. A table that was never flushed has none. */
  readonly tables: Readonly<Partial<Record<number, TableRecord>>>;
}

export const EMPTY_MANIFEST: ManifestState = { nextGeneration: 1, nextGroup: 1, segments: [], tables: {} };

export class Manifest {
  private readonly updates = new Serial();
  private nextGeneration: number;

  constructor(
    private readonly document: Document<ManifestState>,
    /** What the disk is known to hold. */
    public state: ManifestState,
  ) {
    this.nextGeneration = state.nextGeneration;
  }

  takeGeneration(): number {
    return this.nextGeneration++;
  }

  updateTable(number: number, change: (record: TableRecord) => TableRecord): Promise<void> {
    return this.update(({ tables }) => ({
      tables: { ...tables, [number]: change(tables[number] ?? { flushedGroup: 0, sstables: [] }) },
    }));
  }

  update(change: (state: ManifestState) => Partial<ManifestState>): Promise<void> {
    return this.updates.run(async () => {
      const state = { ...this.state, ...change(this.state), nextGeneration: this.nextGeneration };
      await this.document.write(state);
      this.state = state;
    });
  }
}
