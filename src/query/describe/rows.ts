/** A result whose rows are computed rather than read. */
import { Writer } from '../../base/writer.ts';
import { encodeValue } from '../../types/native.ts';
import { writePart } from '../../types/packing.ts';
import type { ColumnSpec, RowsResult } from '../api.ts';

export function rowsResult(columns: readonly ColumnSpec[], rows: readonly unknown[][]): RowsResult {
  const out = new Writer();
  for (const row of rows) writeRow(columns, row, out);
  return { kind: 'rows', columns, rowCount: rows.length, rows: out.cut(), pagingState: undefined };
}

/** Returns the size of its values. */
export function writeRow(columns: readonly ColumnSpec[], row: readonly unknown[], out: Writer): number {
  const values = row.map((value, i) => encodeValue(columns[i].type, value));
  for (const value of values) writePart(value, out);
  return values.reduce((sum, { length }) => sum + length, 0);
}
