/** The one record of which files are live. A file that it does not name is a leftover, and is removed at start-up. */
import { Serial } from '../base/serial.ts';
import type { Document } from './document.ts';

export interface SegmentRecord {
  readonly firstGroup: number;
  /** Random bytes, in hex, that start each of the segment's groups. */
  readonly salt: string;
}

export interface TableRecord {
  /** Stands for the table in the commit log. Truncation gives it a new one, which disowns all that was logged. */
  readonly number: number;
  /** The last commit log group whose changes to this table are in its SSTables. */
  readonly flushedGroup: number;
  readonly sstables: readonly number[];
}

export interface ManifestState {
  /** Table numbers and SSTable generations are drawn from one count, which has not reached this. */
  readonly nextNumber: number;
  /** Where the commit log goes on if it has no segment. */
  readonly nextGroup: number;
  readonly segments: readonly SegmentRecord[];
  /** By table id. */
  readonly tables: Readonly<Record<string, TableRecord>>;
}

export const EMPTY_MANIFEST: ManifestState = { nextNumber: 1, nextGroup: 1, segments: [], tables: {} };

export class Manifest {
  private readonly updates = new Serial();
  private nextNumber: number;

  constructor(
    private readonly document: Document<ManifestState>,
    /** What the disk is known to hold. */
    public state: ManifestState,
  ) {
    this.nextNumber = state.nextNumber;
  }

  takeNumber(): number {
    return this.nextNumber++;
  }

  update(change: (state: ManifestState) => Partial<ManifestState>): Promise<void> {
    return this.updates.run(async () => {
      const state = { ...this.state, ...change(this.state), nextNumber: this.nextNumber };
      await this.document.write(state);
      this.state = state;
    });
  }
}
