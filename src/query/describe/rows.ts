/** A result whose rows are computed rather than read. */
import { Writer } from '../../base/writer.ts';
import { encodeValue } from '../../types/native.ts';
import { writePart } from '../../types/packing.ts';
import type { ColumnSpec, RowsResult } from '../api.ts';

export function rowsResult(
  columns: readonly ColumnSpec[],
  rows: readonly unknown[][],
  pagingState?: Buffer,
): RowsResult {
  const out = new Writer();
  for (const row of rows) row.forEach((value, i) => writePart(encodeValue(columns[i].type, value), out));
  return { kind: 'rows', columns, rowCount: rows.length, rows: out.cut(), pagingState };
}
