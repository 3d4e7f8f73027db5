/** Counts what a scan meets, dead or alive. */
import { compareSlices, Slice } from '../../base/slice.ts';
import { FIRST_COLUMN, ROW_MARKER } from '../../rows/cell.ts';
import { EVERYTHING, partitionOf, sharesPartition } from '../../rows/keys.ts';
import type { MergedEntry } from '../../rows/merged-entry.ts';
import type { MergedScan } from '../../storage/read/merged-scan.ts';
import { Histogram } from '../metrics/histogram.ts';

export class Tally {
  rows = 0;
  /** With a value that has not expired. */
  cells = 0;
  /** Deletions of any kind, and expired cells. */
  tombstones = 0;
  droppable = 0;
  minTtl = Infinity;
  maxTtl = 0;
  minTimestamp = Infinity;
  maxTimestamp = -Infinity;
  first: Slice | undefined = undefined;
  last: Slice | undefined = undefined;
  /** Of each partition: the bytes of its clusterings and values, uncompressed, and its cells. */
  readonly partitionBytes = new Histogram();
  readonly partitionCells = new Histogram();
  private open: { readonly key: Slice; bytes: number; cells: number } | undefined = undefined;

  /** A tombstone is droppable if its grace began before `dueBeforeStamp`. */
  constructor(
    private readonly nowSeconds: number,
    private readonly dueBeforeStamp = 0,
  ) {}

  /** Stops once it has done `work`, and counts the partition that it is in as far as it got. */
  addEntries(scan: MergedScan, work = Infinity): this {
    scan.open(EVERYTHING);
    for (let done; work > 0 && (done = scan.nextEntry()) > 0; work -= done) this.addEntry(scan.entry);
    this.closePartition();
    return this;
  }

  addFragments(scan: MergedScan): this {
    scan.openFragments(EVERYTHING);
    for (let fragment; (fragment = scan.nextFragment());) {
      this.notePartition(partitionOf(fragment.from));
      this.noteTimestamp(Number(fragment.timestamp));
      this.addTombstone(fragment.stamp);
    }
    return this;
  }

  private addEntry({ key, names, rowKeyLength, cells, count }: MergedEntry): void {
    if (!this.open || !sharesPartition(this.open.key, key)) {
      this.closePartition();
      this.open = { key: Slice.of(Buffer.from(partitionOf(key).toBuffer())), bytes: 0, cells: 0 };
      this.notePartition(this.open.key);
    }
    if (rowKeyLength === key.length) this.rows++;
    this.open.bytes += names.length;
    for (let place = 0; place < count; place++) {
      const cell = cells[place];
      this.noteTimestamp(Number(cell.timestamp));
      this.minTtl = Math.min(this.minTtl, cell.ttl);
      this.maxTtl = Math.max(this.maxTtl, cell.ttl);
      this.open.bytes += cell.length;
      if (cell.slot >= FIRST_COLUMN) this.open.cells++;
      if (cell.liveUntil <= this.nowSeconds) this.addTombstone(cell.deathStamp);
      else if (cell.slot !== ROW_MARKER || count === 1) this.cells++;
    }
  }

  private addTombstone(deathStamp: number): void {
    this.tombstones++;
    if (deathStamp < this.dueBeforeStamp) this.droppable++;
  }

  private noteTimestamp(timestamp: number): void {
    this.minTimestamp = Math.min(this.minTimestamp, timestamp);
    this.maxTimestamp = Math.max(this.maxTimestamp, timestamp);
  }

  private notePartition(key: Slice): void {
    if (!this.first || compareSlices(key, this.first) < 0) this.first = key;
    if (!this.last || compareSlices(key, this.last) > 0) this.last = key;
  }

  private closePartition(): void {
    if (!this.open) return;
    this.partitionBytes.record(this.open.bytes);
    this.partitionCells.record(this.open.cells);
    this.open = undefined;
  }
}
