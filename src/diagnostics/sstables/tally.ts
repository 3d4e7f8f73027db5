/** Counts what a scan meets, dead or alive. */
import { compareSlices, type Slice } from '../../base/slice.ts';
import { FIRST_COLUMN, ROW_MARKER } from '../../rows/cell.ts';
import { EVERYTHING, partitionOf, sharesPartition } from '../../rows/keys.ts';
import type { MergedEntry } from '../../rows/merged-entry.ts';
import type { MergedScan } from '../../storage/read/merged-scan.ts';
import { Histogram } from '../metrics/histogram.ts';

interface Size {
  bytes: number;
  cells: number;
}

export class Tally {
  partitions = 0;
  rows = 0;
  /** The columns of each row, where a collection is one. */
  columnsSet = 0;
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
  private open: Size | undefined = undefined;
  private row: Slice | undefined = undefined;
  private readonly rowSlots = new Set<number>();

  /** A tombstone is droppable if its grace began before `dueBeforeStamp`. */
  constructor(
    private readonly nowSeconds: number,
    private readonly dueBeforeStamp = 0,
  ) {}

  /** Stops once it has done `work`, and counts the partition that it is in as far as it got. */
  add(newScan: () => MergedScan, work = Infinity): this {
    const [entries, deletions] = [newScan(), newScan()];
    entries.open(EVERYTHING);
    deletions.openFragments(EVERYTHING);
    let fragment = deletions.nextFragment();
    for (let done = entries.nextEntry(); work > 0 && (done > 0 || fragment);) {
      if (fragment && (done === 0 || compareSlices(fragment.from, entries.entry.key) <= 0)) {
        this.enter(fragment.from);
        this.noteTimestamp(Number(fragment.timestamp));
        this.addTombstone(fragment.stamp);
        work--;
        fragment = deletions.nextFragment();
      } else {
        this.addEntry(entries.entry);
        work -= done;
        done = entries.nextEntry();
      }
    }
    this.closePartition();
    return this;
  }

  private addEntry({ key, names, rowKeyLength, cells, count }: MergedEntry): void {
    const partition = this.enter(key);
    // A row that has only elements of collections has no entry of its own.
    const row = key.prefix(rowKeyLength);
    if (!this.row || compareSlices(row, this.row) !== 0) {
      this.row = row.copy();
      this.rows++;
      this.rowSlots.clear();
    }
    partition.bytes += names.length;
    for (let place = 0; place < count; place++) {
      const cell = cells[place];
      this.noteTimestamp(Number(cell.timestamp));
      this.minTtl = Math.min(this.minTtl, cell.ttl);
      this.maxTtl = Math.max(this.maxTtl, cell.ttl);
      partition.bytes += cell.length;
      if (cell.slot >= FIRST_COLUMN) {
        partition.cells++;
        if (!this.rowSlots.has(cell.slot)) this.columnsSet++;
        this.rowSlots.add(cell.slot);
      }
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

  private enter(key: Slice): Size {
    if (this.open && sharesPartition(this.last!, key)) return this.open;
    this.closePartition();
    this.last = partitionOf(key).copy();
    this.first ??= this.last;
    this.partitions++;
    return (this.open = { bytes: 0, cells: 0 });
  }

  private closePartition(): void {
    if (!this.open) return;
    this.partitionBytes.record(this.open.bytes);
    this.partitionCells.record(this.open.cells);
    this.open = undefined;
  }
}
