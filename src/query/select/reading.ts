/** What selectors are evaluated against. */
import type { Writer } from '../../base/writer.ts';
import type { LiveRow, Written } from '../../rows/read.ts';
import type { Column } from '../../schema/table.ts';
import type { Element } from '../../types/data-type.ts';
import { EMPTY_VALUE } from '../../types/native.ts';
import { writePart } from '../../types/packing.ts';
import { UNSET } from '../api.ts';
import type { Execution } from '../context.ts';
import type { PlannedTerm } from '../terms/expression.ts';

export type Row = Pick<LiveRow, 'write' | 'value' | 'cell' | 'elements'>;

/** An execution, and the row that it has reached. */
export interface Reading extends Execution {
  row: Row;
  /** The results of the selection's aggregates, once a group has ended. */
  aggregates: readonly (Buffer | null)[];
}

/** Some columns of a row that has gone by. The others are null. */
export class KeptRow implements Row {
  private readonly values = new Map<Column, Buffer | null>();
  private readonly cells = new Map<Column, Written | undefined>();
  private readonly elementLists = new Map<Column, readonly (Element & Written)[]>();

  /** Keeps the values of `columns`, and the timestamps and expiry of `timed`. */
  keep(row: Row, columns: ReadonlySet<Column>, timed: ReadonlySet<Column>): void {
    for (const column of columns) this.values.set(column, row.value(column));
    for (const column of timed) {
      if (column.type.multiCell) {
        this.elementLists.set(column, [...row.elements(column)]);
      } else {
        const cell = row.cell(column);
        this.cells.set(column, cell && { timestamp: cell.timestamp, expiresAt: cell.expiresAt });
      }
    }
  }

  write(column: Column, out: Writer): void {
    writePart(this.value(column), out);
  }

  value(column: Column): Buffer | null {
    return this.values.get(column) ?? null;
  }

  cell(column: Column): Written | undefined {
    return this.cells.get(column);
  }

  elements(column: Column): readonly (Element & Written)[] {
    return this.elementLists.get(column) ?? [];
  }
}

/** An unset marker is selected as the empty value, as in Cassandra. */
export function valueReader(term: PlannedTerm): (reading: Reading) => Buffer | null {
  return (reading) => {
    const value = term.evaluate(reading);
    return value === UNSET ? EMPTY_VALUE : value;
  };
}

const NO_ROW: Row = new KeptRow();
const NO_AGGREGATES: Reading['aggregates'] = [];

export function startReading({ options, values, nowSeconds }: Execution): Reading {
  return { options, values, nowSeconds, row: NO_ROW, aggregates: NO_AGGREGATES };
}
