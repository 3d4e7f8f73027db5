/**
 * Counts tombstones by the rules of a Cassandra replica's read:
 *
 *   - one for each dead cell or element, and one for a dead row that has a deletion but no dead cell;
 *   - one for each end of a deleted range, where two ranges that touch share one;
 *   - none for a deleted partition, for an overwritten collection in a live row, or past `gc_grace_seconds`.
 */
import type { Int64 } from '../../base/int64.ts';
import { compareSlices, Slice } from '../../base/slice.ts';
import { type Cell, FIRST_COLUMN, NO_TIMESTAMP, ROW_DELETION, ROW_MARKER } from '../../rows/cell.ts';
import { containsAny, firstEndingAfter, isStaticRow, partitionLength, type Span } from '../../rows/keys.ts';
import type { MergedEntry } from '../../rows/merged-entry.ts';
import { type Column, isKeyColumn, type Table } from '../../schema/table.ts';
import type { DeletedRange, WalkVisitor } from './walk.ts';

/** Keys that a read goes through. */
export interface Extent extends Span {
  /** The end at which a limit stopped the read on a live row, and so inside any range that is open there. */
  readonly cut?: 'from' | 'to';
}

export interface TallyRules {
  readonly nowSeconds: number;
  /** The count ends as soon as it is above this. */
  readonly most: number;
  /** The ids of the columns that the statement names. All, if left out. */
  readonly queried?: readonly number[];
  /** Static columns that are not queried are not read either. */
  readonly onlyQueriedStatics?: boolean;
  /** What a scan reads of each partition, in keys without their partition. */
  readonly slices?: readonly Span[];
}

export class CassandraTally implements WalkVisitor {
  tombstones = 0;
  liveRows = 0;
  /** The last partition that was read. */
  lastPartition: Slice | undefined = undefined;
  /** The clustering values of the last row that was read, each with its size. */
  readonly lastNames = new Slice();
  private readonly columns: (Column | undefined)[] = [];
  private readonly queried: ReadonlySet<number> | undefined;
  private readonly gcBefore: number;
  private extent: Extent | undefined = undefined;
  private lastRangeEnd: Slice | undefined = undefined;
  private rowKind: 'regular' | 'static' | 'unread' = 'unread';
  private markedAt: Int64 = NO_TIMESTAMP;
  private isLive = false;
  private hasDeadCell = false;
  private hasDeletion = false;

  constructor(
    private readonly table: Table,
    private readonly rules: TallyRules,
  ) {
    for (const column of table.columns) if (!isKeyColumn(column)) this.columns[FIRST_COLUMN + column.id] = column;
    this.queried = rules.queried && new Set(rules.queried);
    this.gcBefore = rules.nowSeconds - table.options.gc_grace_seconds;
  }

  get isFull(): boolean {
    return this.tombstones + Number(this.isBareDeletion) > this.rules.most;
  }

  begin(extent: Extent): void {
    this.extent = extent;
    this.lastRangeEnd = undefined;
  }

  /** Call it once the walks are over. */
  endRow(): void {
    if (this.isLive) this.liveRows++;
    if (this.isBareDeletion) this.tombstones++;
    this.isLive = this.hasDeadCell = this.hasDeletion = false;
  }

  partition(key: Slice): void {
    this.lastPartition = key;
    this.lastNames.end = this.lastNames.start;
  }

  range(range: DeletedRange): void {
    if (secondsOf(range.stamp) < this.gcBefore) return;
    const { slices } = this.rules;
    const { cut, from, to } = this.extent!;
    const [start, end] = [clusteringOf(range.from), clusteringOf(range.to)];
    let touches = this.lastRangeEnd !== undefined && compareSlices(this.lastRangeEnd, range.from) === 0;
    let pieces = 1;
    if (slices) {
      const first = firstEndingAfter(slices, start);
      pieces = slices.slice(first).filter((slice) => compareSlices(slice.from, end) < 0).length;
      touches &&= pieces > 0 && compareSlices(slices[first].from, start) < 0;
    }
    this.lastRangeEnd = range.to;
    if (pieces === 0) return;
    const isCut = cut !== undefined && compareSlices(range[cut], cut === 'to' ? to : from) === 0;
    this.tombstones += 2 * pieces - Number(touches) - Number(isCut);
  }

  row(key: Slice): void {
    const { slices } = this.rules;
    this.endRow();
    this.markedAt = NO_TIMESTAMP;
    if (isStaticRow(key)) this.rowKind = 'static';
    else this.rowKind = !slices || containsAny(slices, clusteringOf(key)) ? 'regular' : 'unread';
  }

  entry(entry: MergedEntry): void {
    if (this.rowKind === 'unread') return;
    const isElement = entry.rowKeyLength < entry.key.length;
    this.markedAt = entry.get(ROW_MARKER)?.timestamp ?? this.markedAt;
    this.lastNames.moveTo(entry.names.view, entry.names.start, entry.names.end);
    for (let place = 0; place < entry.count; place++) {
      const cell = entry.cells[place];
      if (cell.slot >= FIRST_COLUMN) this.visitCell(cell, isElement);
      else if (cell.liveUntil > this.rules.nowSeconds) this.isLive = true;
      // Without clustering columns, to delete the row is to delete the partition.
      else if (cell.slot !== ROW_DELETION || this.table.clustering.length > 0) this.visitDeletion(cell);
    }
  }

  private get isBareDeletion(): boolean {
    return this.hasDeletion && !this.isLive && !this.hasDeadCell;
  }

  private visitCell(cell: Cell, isElement: boolean): void {
    const column = this.columns[cell.slot];
    if (column === undefined) return;
    const isQueried = this.queried?.has(column.id) ?? true;
    if (!isQueried && this.rowKind === 'static' && this.rules.onlyQueriedStatics) return;
    if (!isElement && column.type.multiCell && column.type.cql !== 'counter') return this.visitDeletion(cell);
    if (!isQueried && cell.timestamp < this.markedAt) return;
    if (cell.liveUntil > this.rules.nowSeconds) {
      this.isLive = true;
    } else if ((cell.expiresAt === 0 ? secondsOf(cell.stamp) : cell.expiresAt - cell.ttl) >= this.gcBefore) {
      // An expired cell's grace runs from when it was written.
      this.tombstones++;
      this.hasDeadCell = true;
    }
  }

  private visitDeletion({ expiresAt, stamp }: Cell): void {
    this.hasDeletion ||= (expiresAt || secondsOf(stamp)) >= this.gcBefore;
  }
}

function secondsOf(stamp: number): number {
  return Math.floor(stamp / 1e6);
}

function clusteringOf(key: Slice): Slice {
  return new Slice(key.view, key.start + partitionLength(key), key.end);
}
