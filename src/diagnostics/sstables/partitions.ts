/** Walks a file partition by partition, and gives each row and deletion the shape that `sstabledump` prints. */
import { compareSlices, Slice } from '../../base/slice.ts';
import { type Cell, FIRST_COLUMN, type Floor, readSized, ROW_DELETION, ROW_MARKER } from '../../rows/cell.ts';
import { EVERYTHING, isStaticRow, partitionOf, sharesPartition, type Span } from '../../rows/keys.ts';
import type { MergedEntry } from '../../rows/merged-entry.ts';
import type { Column, Table } from '../../schema/table.ts';
import type { MergedScan } from '../../storage/read/merged-scan.ts';
import type { DataType } from '../../types/data-type.ts';
import { quoteIdentifier } from '../../types/identifier.ts';
import { jsonOf, literalOf } from '../../types/native.ts';
import { bare, keyParts, readBound } from './key-text.ts';
import type { OfflineFile } from './offline.ts';

/** JSON that is text already, since JavaScript's numbers cannot hold every value. */
export class RawJson {
  constructor(readonly text: string) {}
}

export interface DumpOptions {
  readonly nowSeconds: number;
  readonly rawTimestamps: boolean;
}

export interface DumpedPartition {
  readonly key: Slice;
  readonly partition: object;
  /** Good until the next partition is asked for. */
  readonly rows: Iterable<object>;
}

type Named = Pick<Column, 'name' | 'type'>;

export class Partitions {
  private readonly table: Table;
  private readonly scan: MergedScan;
  private readonly deletions: MergedScan;
  private readonly columns = new Map<number, Named>();
  private entry: MergedEntry | undefined = undefined;
  private fragment: (Span & Floor) | undefined;

  constructor(
    file: OfflineFile,
    private readonly options: DumpOptions,
  ) {
    this.table = file.table;
    for (const column of [...this.table.droppedColumns, ...this.table.columns]) {
      if (column.kind === 'regular' || column.kind === 'static') this.columns.set(FIRST_COLUMN + column.id, column);
    }
    [this.scan, this.deletions] = [file.scan(), file.scan()];
    this.scan.open(EVERYTHING);
    this.deletions.openFragments(EVERYTHING);
    this.nextEntry();
    this.fragment = this.deletions.nextFragment();
  }

  *[Symbol.iterator](): Generator<DumpedPartition> {
    for (let next = this.position(); next; next = this.position()) {
      const key = partitionOf(next).copy();
      const whole = this.fragment && compareSlices(this.fragment.from, key) === 0 ? this.fragment : undefined;
      const partition = { key: keyParts(this.table, key), deletion_info: whole && this.deletion(whole) };
      yield { key, partition, rows: this.rows(key, whole) };
      while (this.entry && sharesPartition(key, this.entry.key)) this.nextEntry();
      while (this.fragment && sharesPartition(key, this.fragment.from)) this.fragment = this.deletions.nextFragment();
    }
  }

  private position(): Slice | undefined {
    const { entry, fragment } = this;
    return fragment && (!entry || compareSlices(fragment.from, entry.key) <= 0) ? fragment.from : entry?.key;
  }

  private nextEntry(): void {
    this.entry = this.scan.nextEntry() > 0 ? this.scan.entry : undefined;
  }

  private *rows(key: Slice, whole: Floor | undefined): Generator<object> {
    let open: (Span & Floor) | undefined;
    for (let next = this.position(); next && sharesPartition(key, next); next = this.position()) {
      const { fragment } = this;
      // Newer range deletions cut a partition's own into pieces.
      const starts = fragment?.from === next && fragment.timestamp !== whole?.timestamp;
      const touches = starts && open !== undefined && compareSlices(open.to, next) === 0;
      if (open && !touches && compareSlices(open.to, next) <= 0) {
        yield { type: 'range_tombstone_bound', end: this.bound('end', open) };
        open = undefined;
      }
      if (fragment?.from !== next) {
        yield this.row(this.entry!);
        continue;
      }
      this.fragment = this.deletions.nextFragment();
      if (!starts) continue;
      const [start, end] = [this.bound('start', fragment), open && this.bound('end', open)];
      yield { type: end ? 'range_tombstone_boundary' : 'range_tombstone_bound', start, end };
      open = fragment;
    }
    if (open) yield { type: 'range_tombstone_bound', end: this.bound('end', open) };
  }

  private bound(side: 'start' | 'end', fragment: Span & Floor): object {
    const { clustering } = this.table;
    const { values, after, unread } = readBound(this.table, side === 'start' ? fragment.from : fragment.to);
    const type = values.length === 0 || after === (side === 'end') ? 'inclusive' : 'exclusive';
    const shown = clustering.map((column, i) => (i < values.length ? shownValue(column.type, values[i]) : '*'));
    return {
      type: unread ? 'unknown' : type,
      clustering: values.length > 0 ? shown : undefined,
      ordered_form: unread?.toString('hex'),
      deletion_info: this.deletion(fragment),
    };
  }

  /** Takes the row's elements too. */
  private row(first: MergedEntry): object {
    const key = first.key.prefix(first.rowKeyLength).copy();
    const isStatic = isStaticRow(key);
    const clustering = isStatic ? [] : this.table.clustering;
    const values = namesOf(first);
    const isElement = first.rowKeyLength < first.key.length;
    const [marker, deletion] = [ROW_MARKER, ROW_DELETION].map((slot) => (isElement ? undefined : first.get(slot)));
    const liveness = marker && { timestamp: marker.timestamp, ttl: marker.ttl };
    const row = {
      type: isStatic ? 'static_block' : 'row',
      clustering: clustering.length > 0 ? clustering.map(({ type }, i) => shownValue(type, values[i])) : undefined,
      liveness_info: marker && { tstamp: this.time(marker.timestamp), ...this.expiry(marker) },
      deletion_info: deletion && this.deletion(deletion),
    };
    const cells: { readonly column: Named; readonly shown: object }[] = [];
    for (; this.entry?.key.startsWith(key); this.nextEntry()) {
      const { entry } = this;
      const path = entry.rowKeyLength < entry.key.length ? namesOf(entry).at(-1) : undefined;
      for (const cell of entry.cells.slice(0, entry.count)) {
        const column = this.columns.get(cell.slot);
        if (column) cells.push({ column, shown: this.cell(cell, column, path, liveness) });
      }
    }
    return { ...row, cells: cells.sort((a, b) => compareColumns(a.column, b.column)).map(({ shown }) => shown) };
  }

  /** A timestamp or a TTL that it shares with its row is left out. */
  private cell(cell: Cell, column: Named, path: Buffer | undefined, row: Pick<Cell, 'timestamp' | 'ttl'> | undefined) {
    const [name, type] = [quoteIdentifier(column.name), column.type];
    if (type.multiCell && !path) return { name, deletion_info: this.deletion(cell) };
    const [pathText, valueType] = path ? elementOf(type, path) : [undefined, type];
    const content = cell.deleted
      ? { deletion_info: { local_delete_time: this.seconds(cell.deathStamp / 1e6) } }
      : { value: valueType ? shownValue(valueType, cell.toBuffer()) : '' };
    const tstamp = cell.timestamp === row?.timestamp ? undefined : this.time(cell.timestamp);
    const expiry = cell.ttl === row?.ttl ? {} : this.expiry(cell);
    return { name, path: pathText === undefined ? undefined : [pathText], ...content, tstamp, ...expiry };
  }

  private expiry({ ttl, expiresAt }: Cell) {
    if (expiresAt === 0) return {};
    return { ttl, expires_at: this.seconds(expiresAt), expired: expiresAt <= this.options.nowSeconds };
  }

  private deletion({ timestamp, stamp }: Floor) {
    return { marked_deleted: this.time(timestamp), local_delete_time: this.seconds(stamp / 1e6) };
  }

  private time(timestamp: Floor['timestamp']): string {
    const micros = BigInt(timestamp);
    const fraction = ((micros % 1_000_000n) + 1_000_000n) % 1_000_000n;
    const date = new Date(Number((micros - fraction) / 1000n));
    if (this.options.rawTimestamps || Number.isNaN(date.getTime())) return String(timestamp);
    // As Java writes an instant: with no, three or six digits after the point.
    return date.toISOString().replace('.000', `.${String(fraction).padStart(6, '0')}`.replace(/\.0{6}|000$/, ''));
  }

  private seconds(exact: number): string {
    const seconds = Math.floor(exact);
    return this.options.rawTimestamps ? String(seconds) : new Date(seconds * 1000).toISOString().replace('.000', '');
  }
}

/** Cassandra's order: by name, with the columns that have elements last. */
function compareColumns(a: Named, b: Named): number {
  const hasElements = ({ type }: Named) => Number(type.multiCell !== undefined && type.kind !== 'native');
  return hasElements(a) - hasElements(b) || Number(a.name > b.name) - Number(a.name < b.name);
}

/** An element's path as text, and the type of its value unless it has none. */
function elementOf(type: DataType, path: Buffer): [string, DataType | undefined] {
  if (type.kind === 'udt') {
    const field = type.fields[path.readUInt16BE()];
    return [field.name, field.type];
  }
  // A counter has an element for each node that has led an update.
  if (!type.multiCell || type.kind === 'native') return [path.toString('hex'), type];
  const text = bare(literalOf(type.multiCell.pathType, path));
  return [text, type.kind === 'map' ? type.value : type.kind === 'list' ? type.element : undefined];
}

function shownValue(type: DataType, value: Buffer): RawJson | string {
  return value.length === 0 ? '' : new RawJson(jsonOf(type, value));
}

function namesOf({ names }: MergedEntry): Buffer[] {
  const values = [];
  const value = new Slice();
  for (let at = names.start; at < names.end; values.push(value.toBuffer())) at = readSized(names.view, at, value);
  return values;
}
