/** What a read asks for and what it is given. */
import type { Int64 } from '../base/int64.ts';
import type { Slice } from '../base/slice.ts';
import type { Writer } from '../base/writer.ts';
import type { Column, Table } from '../schema/table.ts';
import type { Element } from '../types/data-type.ts';
import type { Span } from './keys.ts';
import type { Lookup } from './lookup.ts';

export interface ReadCommand {
  readonly table: Table;
  /** Read one after another, in the order given. */
  readonly spans: readonly Span[];
  /** Reads each span from its end. Only for spans within one partition. */
  readonly reversed: boolean;
  /** Decides what has expired, for the whole read. */
  readonly nowSeconds: number;
  /** A guess at how many rows the sink will take, which sizes the first request to other replicas. */
  readonly rowsWanted?: number;
  /** Only for spans that are in key order. */
  readonly lookup?: Lookup;
}

export interface Written {
  readonly timestamp: Int64;
  /** In seconds since the epoch, or 0 without a TTL. */
  readonly expiresAt: number;
}

/** A live row, with its partition's static cells. It is reused for the next row; the buffers it returns are not. */
export interface LiveRow {
  /** Copy it to keep it. */
  readonly key: Slice;
  /**
   * Stands for a partition with live static cells and no live row; its other columns are null. Only a span that
   * holds the partition's start yields one.
   */
  readonly staticOnly: boolean;
  /** Whether the read's previous row, if any, was in another partition. */
  readonly startsPartition: boolean;
  /** Appends any column as the protocol's `[bytes]`: a length, -1 for null, and the value. */
  write(column: Column, out: Writer): void;
  value(column: Column): Buffer | null;
  /** The live cell of a single-cell column outside the key. */
  cell(column: Column): Written | undefined;
  /** The live cells of a multi-cell column, in path order. */
  elements(column: Column): readonly (Element & Written)[];
  /** Appends the row for a `RowStream`. Replicas that show the same rows write the same bytes. */
  encode(out: Writer): void;
}

/** A key lets a forward read leap there. It need not. */
export type Verdict = 'continue' | 'skip-partition' | 'stop' | Slice;

/** Consecutive live rows that lie in one column block and need no merging. A sink may visit them in any order. */
export interface RowRun {
  readonly count: number;
  at(index: number): LiveRow;
  /** A value of one of the rows, in a buffer that the next call may overwrite. */
  lend(index: number, column: Column): Buffer | null;
  /** Writes up to `most` of the first rows as `LiveRow.write` would, while they are of one size. Returns how many. */
  writeAlike(most: number, columns: readonly Column[], out: Writer): number;
}

export interface RowSink {
  accept(row: LiveRow): Verdict;
  /** Does what accepting each row in turn would. Any verdict but `continue` is about the row last asked for. */
  acceptRun?(run: RowRun): Verdict;
}

export function giveRun(run: RowRun, sink: RowSink): Verdict {
  return sink.acceptRun === undefined ? giveEach(run, 0, sink) : sink.acceptRun(run);
}

/** Gives the rows from `first` on, one by one. */
export function giveEach(run: RowRun, first: number, sink: RowSink): Verdict {
  let verdict: Verdict = 'continue';
  for (let index = first; index < run.count && verdict === 'continue'; index++) verdict = sink.accept(run.at(index));
  return verdict;
}

export interface ReadStats {
  liveRows: number;
  /** Rows and collection elements that the read merged and found dead. */
  deadEntries: number;
  /** SSTables that the Bloom filters did not rule out. */
  sstables: number;
  /** The rows were fetched from replicas, so only they are counted. */
  fromReplicas?: boolean;
  /** How many rows or partitions an index named. */
  candidates?: number;
  /** Why an index left it to a scan, if one did. */
  unaided?: string;
}
