/** Sizes that no user needs to set. Tests shrink them, so that a few rows make deep trees, many blocks and pauses. */

export interface Tuning {
  /** Slots in a memtable node, and in an inner node of an SSTable. At least 4. */
  readonly fanOut: number;
  /** An SSTable block ends with the entry that takes it past this. */
  readonly blockBytes: number;
  /** How many leaves are written as pages before columns are tried again. */
  readonly pagesBetweenTrials: number;
  /** How many entries a read, sweep, flush or compaction handles before it lets other work run. */
  readonly sliceWork: number;
  /** Writes wait while more spans than this are due to be swept. */
  readonly sweepBacklog: number;
}

export const DEFAULT_TUNING: Tuning = {
  fanOut: 64,
  blockBytes: 8 * 1024,
  pagesBetweenTrials: 127,
  sliceWork: 2048,
  sweepBacklog: 4096,
};
