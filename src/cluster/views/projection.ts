/** How the rows of a base table map to those of one view, and back. */
import { InvalidRequestError } from '../../base/errors.ts';
import { getInt64 } from '../../base/int64.ts';
import { firstDifference, Slice, viewOf } from '../../base/slice.ts';
import { Writer } from '../../base/writer.ts';
import { FIRST_COLUMN, ROW_MARKER } from '../../rows/cell.ts';
import { judgeOf } from '../../rows/filter.ts';
import { checkKeyLength, Keys, PARTITION_HEADER_BYTES, type Span } from '../../rows/keys.ts';
import type { LiveRow, Written } from '../../rows/read.ts';
import { storedForm } from '../../schema/schema.ts';
import { type Column, isKeyColumn, type Table } from '../../schema/table.ts';
import { type ViewRelation, WITNESSES } from '../../schema/views.ts';
import { comparatorOf } from '../../types/order.ts';
import { isCollection } from '../../types/types.ts';

/**
 * A version of a base cell that puts its row in a view. Its place is the cell's slot as one character, followed in a
 * collection by the element's ordered path. Once superseded, a version never wins again.
 */
export interface Witness extends Written {
  readonly place: string;
}

/** One witness of one view row. */
export interface Pointer {
  readonly table: Table;
  readonly partition: Slice;
  readonly clustering: readonly Buffer[];
  /** The witness, encoded. */
  readonly path: Buffer;
  readonly expiresAt: number;
}

/** About what the objects around a pointer's bytes take. */
const OVERHEAD_BYTES = 128;

export function sizeOf({ partition, clustering, path }: Pointer): number {
  return clustering.reduce((sum, value) => sum + value.length, OVERHEAD_BYTES + partition.length + path.length);
}

/** Reads a row's marker as if it were a column. */
const MARKER: Column = { ...WITNESSES, id: ROW_MARKER - FIRST_COLUMN };

export class Projection {
  /** The view as it is stored. */
  readonly table: Table;
  /** The base's column in the view's key that is not in its own, if there is one. Only its cells are witnesses then. */
  readonly pivot: Column | undefined;
  private readonly witnessColumns: readonly Column[];
  private readonly tests: readonly ((row: LiveRow) => boolean)[];
  private readonly viewKey: KeyMap;
  private readonly baseKey: KeyMap;
  private readonly out = new Writer(8 * 1024);

  constructor(
    view: Table,
    readonly base: Table,
  ) {
    this.table = storedForm(view);
    const values = base.columns.filter(({ kind }) => kind === 'regular');
    this.pivot = values.find(({ name }) => isKeyColumn(view.columnsByName.get(name) ?? WITNESSES));
    this.witnessColumns = this.pivot ? [this.pivot] : [MARKER, ...values];
    this.tests = view.view!.where.map((relation) => testOf(relation, base));
    this.viewKey = keyMap(view, base);
    this.baseKey = keyMap(base, view);
  }

  /** Whether a write to the slot can make or end a witness. */
  watches(slot: number): boolean {
    return this.pivot === undefined || slot === FIRST_COLUMN + this.pivot.id;
  }

  witnessesOf(row: LiveRow): Witness[] {
    const witnesses: Witness[] = [];
    for (const column of this.witnessColumns) {
      const slot = String.fromCharCode(FIRST_COLUMN + column.id);
      const { multiCell } = column.type;
      if (multiCell === undefined || column === MARKER) {
        const cell = row.cell(column);
        if (cell) witnesses.push({ place: slot, timestamp: cell.timestamp, expiresAt: cell.expiresAt });
        continue;
      }
      for (const { path, timestamp, expiresAt } of row.elements(column)) {
        multiCell.pathType.writeOrdered(path, this.out);
        witnesses.push({ place: slot + this.out.cutBuffer().toString('latin1'), timestamp, expiresAt });
      }
    }
    return witnesses;
  }

  /** Adds the pointers of a base row's witnesses, if the view selects it. Throws if their key is too long. */
  point(row: LiveRow, witnesses: readonly Witness[], pointers: Pointer[]): void {
    if (witnesses.length === 0 || !this.tests.every((test) => test(row))) return;
    const { keys, partitionKey } = this.viewKey;
    const values = valuesOf(row, partitionKey);
    const isEmpty = values.length === 1 && values[0].length === 0;
    // No table has an empty partition key, but a view may. It has the least token.
    const partition = isEmpty ? Slice.of(Buffer.alloc(PARTITION_HEADER_BYTES)) : keys.partition(values);
    const clustering = valuesOf(row, this.viewKey.clustering);
    checkKeyLength(clustering.reduce((sum, value) => sum + value.length, 0));
    for (const witness of witnesses) {
      pointers.push({
        table: this.table,
        partition,
        clustering,
        path: this.encode(witness),
        expiresAt: witness.expiresAt,
      });
    }
  }

  /** Like `point`, for a row that may be older than the view: too long a key leaves it out. Returns the size added. */
  pointExisting(row: LiveRow, witnesses: readonly Witness[], pointers: Pointer[]): number {
    const before = pointers.length;
    try {
      this.point(row, witnesses, pointers);
    } catch (error) {
      if (!(error instanceof InvalidRequestError)) throw error;
    }
    return pointers.slice(before).reduce((sum, pointer) => sum + sizeOf(pointer), 0);
  }

  /** The base row that a stored row points to. */
  target(stored: LiveRow): Span {
    const { keys, partitionKey, clustering } = this.baseKey;
    return keys.rows(keys.partition(valuesOf(stored, partitionKey)), valuesOf(stored, clustering));
  }

  /** Whether the base row still belongs where the stored row is. */
  agrees(stored: LiveRow, row: LiveRow): boolean {
    const { pivot, out } = this;
    if (pivot === undefined) return true;
    const column = this.table.columnsByName.get(pivot.name)!;
    stored.write(column, out);
    const { length } = out;
    row.write(pivot, out);
    const { view, start, end } = out.cut();
    if (end - start === 2 * length && firstDifference(view, start, view, start + length, length) === length)
      return true;
    // In a clustering, values that are written differently may be one, as the decimals 1.0 and 1.00 are.
    const value = column.kind === 'clustering' ? row.value(pivot) : null;
    return value !== null && comparatorOf(column.type)(value, stored.value(column)!) === 0;
  }

  private encode({ place, timestamp, expiresAt }: Witness): Buffer {
    const { out } = this;
    out.i64(timestamp);
    out.i32(expiresAt);
    out.u16(place.charCodeAt(0));
    if (place.length > 1) out.raw(Buffer.from(place.slice(1), 'latin1'));
    return out.cutBuffer();
  }
}

export function decodeWitness(path: Buffer): Witness {
  const timestamp = getInt64(viewOf(path), 0);
  const place = String.fromCharCode(path.readUInt16BE(12)) + path.toString('latin1', 14);
  return { place, timestamp, expiresAt: path.readUInt32BE(8) };
}

export function valuesOf(row: LiveRow, columns: readonly Column[]): Buffer[] {
  return columns.map((column) => row.value(column)!);
}

/** The key of one table, in the columns of another. */
interface KeyMap extends Pick<Table, 'partitionKey' | 'clustering'> {
  readonly keys: Keys;
}

function keyMap(table: Table, source: Table): KeyMap {
  const inSource = (columns: readonly Column[]) => columns.map(({ name }) => source.columnsByName.get(name)!);
  return { keys: new Keys(table), partitionKey: inSource(table.partitionKey), clustering: inSource(table.clustering) };
}

function testOf({ columns: names, test }: ViewRelation, base: Table): (row: LiveRow) => boolean {
  if (!test) return () => true;
  const { operator } = test;
  const columns = names.map((name) => base.columnsByName.get(name)!);
  const choices = test.choices.map((choice) => choice.map((hex) => Buffer.from(hex, 'hex')));
  const [column] = columns;
  if (operator.startsWith('CONTAINS') && isCollection(column.type)) {
    const part = { [operator === 'CONTAINS' ? 'value' : 'key']: choices[0][0] };
    const judge = judgeOf({ kind: 'contains', column, type: column.type, ...part });
    return (row) => judge(row) === 'match';
  }
  const comparators = columns.map(({ type }) => comparatorOf(type));
  return (row) => {
    const values = valuesOf(row, columns);
    return choices.some((choice) => {
      const order = choice.reduce((first, value, i) => first || comparators[i](values[i], value), 0);
      return operator.includes(order === 0 ? '=' : order < 0 ? '<' : '>');
    });
  };
}
