/**
 * What a table must answer, worked out the slow way: every write is kept for ever, and each read looks at them all.
 * It shares no code with the database.
 */

/** A partition key, then as many clustering values as the table has; a static cell has none. */
export type Key = readonly number[];

interface Cell {
  key: Key;
  column: string;
  /** A map's key. */
  path?: number;
  value: number | null;
  timestamp: bigint;
  ttl: number;
  expiresAt: number;
}

interface Deletion {
  covers: (cell: Cell) => boolean;
  timestamp: bigint;
}

export interface Shape {
  /** For each clustering column, whether it descends. */
  descending: readonly boolean[];
  hasMap: boolean;
  hasStatic: boolean;
}

export const MARKER = 'marker';

export const sameKey = (a: Key, b: Key) => a.length === b.length && startsWith(a, b);
export const startsWith = (key: Key, prefix: Key) => prefix.every((value, i) => key[i] === value);

/** The later timestamp; then a tombstone, an expiring cell, the later expiry, the lower TTL, the greater value. */
function beats(a: Cell, b: Cell) {
  if (a.timestamp !== b.timestamp) return a.timestamp > b.timestamp;
  if (a.value === null || b.value === null) return a.value === null;
  return (a.expiresAt - b.expiresAt || b.ttl - a.ttl || a.value - b.value) > 0;
}

export class Model {
  private cells: Cell[] = [];
  private deletions: Deletion[] = [];

  constructor(readonly shape: Shape) {}

  copy() {
    return Object.assign(new Model(this.shape), { cells: [...this.cells], deletions: [...this.deletions] });
  }

  write(cell: Cell) {
    this.cells.push(cell);
  }

  delete(timestamp: bigint, covers: Deletion['covers']) {
    this.deletions.push({ timestamp, covers });
  }

  truncate() {
    this.cells = [];
    this.deletions = [];
  }

  /** A partition's rows as text, in clustering order. Without `matches`, static cells alone make a row. */
  rows(partition: number, now: number, matches?: (key: Key) => boolean): string[] {
    const { descending, hasMap, hasStatic } = this.shape;
    const live = this.liveCells(partition, now);
    const isRow = (key: Key) => key.length === descending.length + 1;
    const keys = [...new Map(live.map(({ key }) => [String(key), key])).values()]
      .filter((key) => isRow(key) && (matches?.(key) ?? true))
      .toSorted((a, b) => descending.reduce((order, down, i) => order || (a[i + 1] - b[i + 1]) * (down ? -1 : 1), 0));
    if (keys.length === 0 && !matches && live.length > 0) keys.push([partition]);

    return keys.map((key) => {
      const cells = (column: string, at = key) =>
        live.filter((cell) => cell.column === column && sameKey(cell.key, at));
      const [v, w, s] = [cells('v')[0], cells('w')[0], cells('s', [partition])[0]];
      const map = cells('m').toSorted((a, b) => a.path! - b.path!);
      return [
        partition,
        ...descending.map((_, i) => key[i + 1]),
        v?.value,
        v?.timestamp,
        v?.ttl ? v.expiresAt - now : null,
        w?.value,
        ...(hasStatic ? [s?.value] : []),
        ...(hasMap ? [map.length > 0 ? map.map(({ path, value }) => `${path}:${value}`).join() : null] : []),
      ]
        .map((value) => String(value ?? null))
        .join(' ');
    });
  }

  private liveCells(partition: number, now: number) {
    const winners = new Map<string, Cell>();
    for (const cell of this.cells.filter(({ key }) => key[0] === partition)) {
      const name = `${String(cell.key)} ${cell.column} ${cell.path}`;
      const rival = winners.get(name);
      if (!rival || beats(cell, rival)) winners.set(name, cell);
    }
    return [...winners.values()].filter(
      (cell) =>
        cell.value !== null &&
        (cell.ttl === 0 || cell.expiresAt > now) &&
        !this.deletions.some(({ timestamp, covers }) => timestamp >= cell.timestamp && covers(cell)),
    );
  }
}

/** Prints a row of the database as the model does. A value's size tells its type. */
export function printRow(row: readonly (Buffer | null)[]): string {
  const print = (value: Buffer | null) => {
    if (value === null) return 'null';
    if (value.length <= 8) return String(value.length === 4 ? value.readInt32BE() : value.readBigInt64BE());
    const entry = (_: unknown, i: number) => `${value.readInt32BE(8 + 16 * i)}:${value.readInt32BE(16 + 16 * i)}`;
    return Array.from({ length: value.readInt32BE() }, entry).join();
  };
  return row.map(print).join(' ');
}
