/** Reads back the live rows that a replica encoded. */
import type { Slice } from '../base/slice.ts';
import type { Table } from '../schema/table.ts';
import { Entry } from './entry.ts';
import { Row, RowView, STARTS_PARTITION, STATIC_ONLY, WITH_STATICS } from './row.ts';

export class RowStream {
  readonly view: RowView;
  private readonly row = new Row();
  private statics: Row | undefined = undefined;
  private readonly entry = new Entry();
  private at: number;

  constructor(
    table: Table,
    private readonly bytes: Slice,
  ) {
    this.view = new RowView(table, this.row);
    this.at = bytes.start;
  }

  next(): boolean {
    const { bytes, view, entry } = this;
    if (this.at >= bytes.end) return false;
    const flags = bytes.view.getUint8(this.at++);
    view.staticOnly = (flags & STATIC_ONLY) !== 0;
    if (flags & STARTS_PARTITION) view.statics = view.staticOnly ? this.row : undefined;
    if (flags & WITH_STATICS) {
      view.statics = this.statics ??= new Row();
      this.at = view.statics.decodeLive(bytes.view, this.at, entry);
    }
    this.at = this.row.decodeLive(bytes.view, this.at, entry);
    return true;
  }
}
