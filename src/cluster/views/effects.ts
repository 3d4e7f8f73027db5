/** What a mutation means for views, as far as that can be told without a read. */
import { type Int64, predecessor } from '../../base/int64.ts';
import { compareSlices } from '../../base/slice.ts';
import { ROW_DELETION } from '../../rows/cell.ts';
import { Changes } from '../../rows/changes.ts';
import { Fragment } from '../../rows/fragment.ts';
import { isStaticRow, Keys, type Span } from '../../rows/keys.ts';
import type { Mutation } from '../../rows/mutation.ts';
import { Row, RowView } from '../../rows/row.ts';
import type { Table } from '../../schema/table.ts';
import type { Pointer, Projection, Witness } from './projection.ts';

const WHOLE_ROW = String.fromCharCode(ROW_DELETION);
/** Between a row's key and an element's path. */
const COLUMN_ID_BYTES = 2;

/** Rows that a mutation may take out of views. */
export interface Overwrite {
  readonly base: Base;
  readonly span: Span;
  /** By place: the mutation supersedes every version up to this timestamp. */
  readonly floors: Map<string, Int64>;
}

export interface Effects {
  readonly pointers: Pointer[];
  readonly overwrites: Overwrite[];
}

export function supersedes({ floors }: Overwrite, { place, timestamp }: Witness): boolean {
  return [WHOLE_ROW, place[0], place].some((above) => timestamp <= (floors.get(above) ?? -Infinity));
}

/** The mutation's tables must not have the cluster's numbers yet. */
export function effectsOf({ tables, changes: bytes }: Mutation, bases: ReadonlyMap<string, Base>): Effects {
  const effects: Effects = { pointers: [], overwrites: [] };
  for (const changes = new Changes(bytes); changes.next();) {
    bases.get(tables[changes.tableNumber].id)?.examine(changes, effects);
  }
  return effects;
}

/** A table that has views. */
export class Base {
  readonly projections: Projection[] = [];
  private readonly keys: Keys;
  private readonly row = new Row();
  private readonly shown: RowView;

  constructor(readonly table: Table) {
    this.keys = new Keys(table);
    this.shown = new RowView(table, this.row);
  }

  examine({ entry, deletesSpan }: Changes, { pointers, overwrites }: Effects): void {
    if (deletesSpan) {
      const span = new Fragment(entry);
      overwrites.push({ base: this, span, floors: new Map([[WHOLE_ROW, span.timestamp]]) });
      return;
    }
    if (isStaticRow(entry) && this.table.clustering.length > 0) return;
    const { row } = this;
    row.reset();
    row.absorb(entry, 0, false);
    const isElement = entry.rowKeyLength < entry.length;
    const path = isElement ? entry.toBuffer().toString('latin1', entry.rowKeyLength + COLUMN_ID_BYTES) : '';
    for (const projection of this.projections) {
      const witnesses: Witness[] = [];
      for (let i = 0; i < row.count; i++) {
        const { slot, timestamp, expiresAt, deleted } = row.cells[i];
        if (slot !== ROW_DELETION && !projection.watches(slot)) continue;
        const place = String.fromCharCode(slot) + path;
        if (!deleted) witnesses.push({ place, timestamp, expiresAt });
        this.floorsOfRow(overwrites).set(place, deleted ? timestamp : predecessor(timestamp));
      }
      projection.point(this.shown, witnesses, pointers);
    }
  }

  /** The changes to one row follow each other, and share one overwrite. */
  private floorsOfRow(overwrites: Overwrite[]): Overwrite['floors'] {
    const key = this.row.key.prefix(this.row.rowKeyLength);
    const last = overwrites.at(-1);
    if (last?.base === this && !(last.span instanceof Fragment) && compareSlices(last.span.from, key) === 0) {
      return last.floors;
    }
    const floors = new Map<string, Int64>();
    overwrites.push({ base: this, span: this.keys.under(key), floors });
    return floors;
  }
}
