/** Reads stored rows for the node's own use: without a pause, a sink or the static cells of their partitions. */
import type { Span } from '../../rows/keys.ts';
import type { LiveRow } from '../../rows/read.ts';
import { RowView } from '../../rows/row.ts';
import type { Table } from '../../schema/table.ts';
import type { TableStore } from '../table-store.ts';
import type { Scanner } from './scanner.ts';

/** A scanner, and the values of the row that it is at. Only a static row has static cells. */
export class ScannedRows {
  readonly view: RowView;

  constructor(
    table: Table,
    readonly scanner: Scanner,
  ) {
    this.view = new RowView(table, scanner.row);
    this.view.statics = scanner.row;
  }
}

/** Keep it for one read only: it holds on to the table's sources. */
export class RowFinder {
  private rows: ScannedRows | undefined = undefined;

  constructor(private readonly store: TableStore) {}

  /** The first live row of a span, which is good until the table is next scanned. */
  find(span: Span, nowSeconds: number): LiveRow | undefined {
    const { store } = this;
    if (this.rows?.scanner !== store.sweepScanner) {
      store.wholeSources();
      this.rows = new ScannedRows(store.table, store.sweepScanner);
    }
    const { scanner, view } = this.rows;
    scanner.work = Infinity;
    view.nowSeconds = nowSeconds;
    scanner.open(span, false, nowSeconds);
    return scanner.next() ? view : undefined;
  }
}
