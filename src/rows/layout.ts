/** What merging needs to know of a table's columns, by slot. */
import type { Int64 } from '../base/int64.ts';
import type { Table } from '../schema/table.ts';
import { FIRST_COLUMN, NO_TIMESTAMP } from './cell.ts';

export class Layout {
  /** Undefined unless a column was ever dropped. */
  readonly droppedAt: Int64[] | undefined;
  /** Cells of dropped columns that are newer than the drop are kept, for when the column is added again, but not shown. */
  readonly hidden: boolean[] = [];
  readonly multiCell: boolean[] = [];
  readonly hasElements: boolean;
  readonly hasStatics: boolean;
  /** The marker and the regular columns, or 0 where a row's entry may not be all of it. */
  readonly cellsInRow: number;

  constructor(readonly table: Table) {
    const stored = [...table.columns, ...table.droppedColumns].filter(
      ({ kind }) => kind === 'regular' || kind === 'static',
    );
    const slots = FIRST_COLUMN + stored.reduce((count, { id }) => Math.max(count, id + 1), 0);
    const droppedAt = Array.from<unknown, Int64>({ length: slots }, () => NO_TIMESTAMP);
    for (let slot = 0; slot < slots; slot++) this.hidden[slot] = this.multiCell[slot] = false;
    for (const column of stored) {
      droppedAt[FIRST_COLUMN + column.id] = column.droppedAt;
      this.multiCell[FIRST_COLUMN + column.id] = column.type.multiCell !== undefined;
    }
    for (const { id } of table.droppedColumns) this.hidden[FIRST_COLUMN + id] = true;
    this.droppedAt = droppedAt.some((timestamp) => timestamp !== NO_TIMESTAMP) ? droppedAt : undefined;
    this.hasElements = this.multiCell.includes(true);
    this.hasStatics = stored.some(({ kind }) => kind === 'static');
    const regular = stored.filter(({ kind }) => kind === 'regular');
    this.cellsInRow = this.hasElements || table.droppedColumns.length > 0 ? 0 : 1 + regular.length;
  }
}
