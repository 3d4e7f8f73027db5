/** Counts the dead and the live in one replica's share of a table, and keeps its worst partitions. */
import type { Int64 } from '../../base/int64.ts';
import type { Slice } from '../../base/slice.ts';
import {
  type Cell,
  FIRST_COLUMN,
  type Floor,
  NO_FLOOR,
  NO_TIMESTAMP,
  ROW_DELETION,
  ROW_MARKER,
} from '../../rows/cell.ts';
import { isStaticRow, Keys } from '../../rows/keys.ts';
import type { MergedEntry } from '../../rows/merged-entry.ts';
import { partitionLiterals } from '../../rows/partition-text.ts';
import { type Column, isKeyColumn, type Table } from '../../schema/table.ts';
import type { DeletedRange, WalkVisitor } from '../../storage/tombstones/walk.ts';
import { noDead } from './dead-counts.ts';
import type { PurgeCensus, PurgeCounts } from './purge-census.ts';
import type { DeadCounts, DeadKind, PartitionReport } from './report.ts';

export interface PartitionCounts extends PartitionReport {
  /** The deleted rows and ranges at one of its ends, before the first live row. */
  readonly deadEnd: number;
}

export interface TableCounts {
  readonly liveRows: number;
  /** Those of them that have a TTL. */
  readonly expiringRows: number;
  readonly longestTtl: number;
  readonly dead: DeadCounts;
  /** By column: the nulls that an INSERT wrote, and the tombstones left by setting a whole collection. */
  readonly insertedNulls: readonly (readonly [string, number])[];
  readonly overwrites: readonly (readonly [string, number])[];
  /** The first few by each measure. */
  readonly partitions: readonly PartitionCounts[];
  readonly purge: PurgeCounts;
  readonly estimated: boolean;
}

export const WORST_PARTITIONS = 5;
const MEASURES = ['tombstones', 'deadEnd', 'liveRows', 'sizeBytes'] as const;
const MAX_KEY_CHARACTERS = 200;

class Partition {
  tombstones = 0;
  liveRows = 0;
  sizeBytes = 0;
  /** Deleted rows and ranges before the first live row, and since the last. */
  head = 0;
  tail = 0;

  constructor(readonly key: Slice) {}

  get deadEnd(): number {
    return Math.max(this.head, this.tail);
  }
}

export class Census implements WalkVisitor {
  readonly isFull = false;
  /** How many entries each one that is met stands for: in the table, and in its partition. */
  scale = 1;
  partitionScale = 1;
  private liveRows = 0;
  private expiringRows = 0;
  private longestTtl = 0;
  private readonly dead = noDead();
  private readonly insertedNulls = new Map<string, number>();
  private readonly overwrites = new Map<string, number>();
  private readonly worst = MEASURES.map((measure) => ({ measure, partitions: [] as Partition[] }));
  private readonly columns: (Column | undefined)[] = [];
  private readonly keys: Keys;
  private current: Partition | undefined = undefined;
  private isStatic = false;
  private isLive = false;
  private expires = false;
  private isDeleted = false;
  /** When each collection of the row was cleared, until an element shows that it was for an overwrite. */
  private readonly cleared = new Map<number, Int64>();

  constructor(
    private readonly table: Table,
    private readonly nowSeconds: number,
    private readonly purge: PurgeCensus,
  ) {
    for (const column of table.columns) if (!isKeyColumn(column)) this.columns[FIRST_COLUMN + column.id] = column;
    this.keys = new Keys(table);
  }

  partition(key: Slice, deletion: Floor): void {
    this.endPartition();
    this.current = new Partition(key);
    if (deletion === NO_FLOOR) return;
    this.addDead('partition');
    this.purge.addRange({ ...this.keys.under(key), timestamp: deletion.timestamp, stamp: deletion.stamp }, this.scale);
  }

  range(range: DeletedRange): void {
    this.endRow();
    this.addDead('range');
    this.addDeletedRow();
    this.purge.addRange(range, this.scale);
  }

  row(key: Slice): void {
    this.endRow();
    this.isStatic = isStaticRow(key) && this.table.clustering.length > 0;
  }

  entry(entry: MergedEntry): void {
    const isElement = entry.rowKeyLength < entry.key.length;
    const markedAt = entry.get(ROW_MARKER)?.timestamp ?? NO_TIMESTAMP;
    let sizeBytes = entry.names.length;
    let expired: Cell | undefined;
    for (let place = 0; place < entry.count; place++) {
      const cell = entry.cells[place];
      const column = this.columns[cell.slot];
      if (column === undefined && cell.slot >= FIRST_COLUMN) continue;
      sizeBytes += cell.length;
      if (cell.ttl > this.longestTtl) this.longestTtl = cell.ttl;
      if (isElement && column && this.cleared.size > 0) this.checkOverwrite(cell, column);
      if (cell.liveUntil > this.nowSeconds) {
        this.isLive = true;
        this.expires ||= cell.expiresAt !== 0;
      } else if (cell.expiresAt !== 0) {
        expired = cell;
      } else {
        this.addDead(this.kindOf(cell, column, isElement, markedAt));
        this.purge.addCell(entry.key, cell, this.scale);
      }
    }
    this.current!.sizeBytes += sizeBytes * this.partitionScale;
    if (expired === undefined) return;
    this.addDead('expired');
    this.purge.addCell(entry.key, expired, this.scale);
  }

  finish(estimated: boolean): TableCounts {
    this.endPartition();
    const partitions = [...new Set(this.worst.flatMap((list) => list.partitions))].map((partition) => ({
      key: partitionLiterals(this.table, partition.key).join(', ').slice(0, MAX_KEY_CHARACTERS),
      tombstones: Math.round(partition.tombstones),
      liveRows: Math.round(partition.liveRows),
      sizeBytes: Math.round(partition.sizeBytes),
      deadEnd: Math.round(partition.deadEnd),
    }));
    const { liveRows, expiringRows, longestTtl, dead } = this;
    const byColumn = { insertedNulls: [...this.insertedNulls], overwrites: [...this.overwrites] };
    return { liveRows, expiringRows, longestTtl, dead, ...byColumn, partitions, purge: this.purge.counts, estimated };
  }

  /** Also notes what the deletion says of the statement that wrote it. */
  private kindOf(cell: Cell, column: Column | undefined, isElement: boolean, markedAt: Int64): DeadKind {
    if (cell.slot === ROW_DELETION || column === undefined) {
      this.isDeleted = true;
      return this.table.clustering.length > 0 ? 'row' : 'partition';
    }
    if (isElement) return 'cell';
    if (column.type.multiCell === undefined || column.type.kind === 'native') {
      if (cell.timestamp === markedAt) this.addTo(this.insertedNulls, column);
      return 'cell';
    }
    this.cleared.set(cell.slot, cell.timestamp);
    return 'collection';
  }

  /** To set a collection deletes it one microsecond before its new elements. */
  private checkOverwrite({ slot, timestamp }: Cell, column: Column): void {
    if (Number(this.cleared.get(slot)) + 1 !== Number(timestamp)) return;
    this.cleared.delete(slot);
    this.addTo(this.overwrites, column);
  }

  private addTo(counts: Map<string, number>, { name }: Column): void {
    counts.set(name, (counts.get(name) ?? 0) + this.scale);
  }

  private addDead(kind: DeadKind): void {
    this.dead[kind] += this.scale;
    this.current!.tombstones += this.partitionScale;
  }

  private addDeletedRow(): void {
    const partition = this.current!;
    partition.tail += this.partitionScale;
    if (partition.liveRows === 0) partition.head = partition.tail;
  }

  private endRow(): void {
    if (this.isLive && !this.isStatic) {
      this.liveRows += this.scale;
      if (this.expires) this.expiringRows += this.scale;
      this.current!.liveRows += this.partitionScale;
      this.current!.tail = 0;
    } else if (this.isDeleted) {
      this.addDeletedRow();
    }
    this.isLive = this.expires = this.isDeleted = false;
    if (this.cleared.size > 0) this.cleared.clear();
  }

  private endPartition(): void {
    this.endRow();
    const { current } = this;
    if (current === undefined) return;
    for (const { measure, partitions } of this.worst) {
      if (current[measure] <= (partitions[WORST_PARTITIONS - 1]?.[measure] ?? 0)) continue;
      partitions.push(current);
      partitions.sort((a, b) => b[measure] - a[measure]).splice(WORST_PARTITIONS);
    }
  }
}
