/** Takes a column of a row apart into its cells, each with its own write time and TTL. */
import type { Int64 } from '../../base/int64.ts';
import type { Row } from '../../client/results.ts';
import { splitFields, splitItems } from '../../types/packing.ts';
import { BIGINT, INT } from '../../types/types.ts';
import { elementsOf } from '../values.ts';
import type { ValueColumn } from './table-reader.ts';

export interface Cell {
  /** The value, or a map's key and value. */
  readonly parts: readonly Buffer[];
  /** Its place in a user type. */
  readonly field: number;
  readonly timestamp: Int64;
  /** Seconds left, or 0 if it does not expire. */
  readonly ttl: number;
}

export function cellsOf({ at, type, hasElements }: ValueColumn, row: Row): Cell[] {
  const [value, timestamp, ttl] = [row[at], row[at + 1], row[at + 2]];
  if (value === null || timestamp === null) return [];
  if (!hasElements) return [cell([value], 0, timestamp, ttl)];
  const [timestamps, ttls] = [elementsOf(timestamp), ttl ? elementsOf(ttl) : []];
  if (type.kind === 'udt') {
    return splitFields(value).flatMap((field, i) => (field ? [cell([field], i, timestamps[i]!, ttls[i])] : []));
  }
  const items = splitItems(type.kind === 'map' ? 'map' : 'list', value);
  const size = type.kind === 'map' ? 2 : 1;
  return timestamps.map((time, i) => cell(items.slice(size * i, size * (i + 1)), 0, time!, ttls[i]));
}

/** The cells of a list that are not among those of another, by value and write time. */
export function lackingFrom(present: readonly Cell[], cells: readonly Cell[]): Cell[] {
  const idOf = ({ parts, timestamp }: Cell) => `${timestamp} ${parts[0].toString('latin1')}`;
  const counts = new Map<string, number>();
  for (const id of present.map(idOf)) counts.set(id, (counts.get(id) ?? 0) + 1);
  return cells.filter((each) => {
    const id = idOf(each);
    const count = counts.get(id) ?? 0;
    counts.set(id, count - 1);
    return count <= 0;
  });
}

function cell(parts: readonly Buffer[], field: number, timestamp: Buffer, ttl: Buffer | null | undefined): Cell {
  return { parts, field, timestamp: BIGINT.decode(timestamp), ttl: ttl ? Math.max(INT.decode(ttl), 1) : 0 };
}
