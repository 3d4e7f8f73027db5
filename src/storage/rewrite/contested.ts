/**
 * Lets a spent SSTable go unread. All that it can still do is shadow older writes elsewhere, and those are usually few:
 * late writes, and rows without a TTL. So their keys are looked up in it, and only the rows that it shares with them
 * are carried over.
 */
import { compareSlices, type Slice } from '../../base/slice.ts';
import { contains, EVERYTHING, Keys, type Span } from '../../rows/keys.ts';
import { ALL_ENTRIES, Cursor } from '../run/cursor.ts';
import type { Source } from '../source.ts';
import type { TableStore } from '../table-store.ts';
import { Cancelled, type Pace } from './pace.ts';

/** Beyond this many, it is as quick to read the whole file. */
const MAX_ROWS = 10_000;
const LOOK_UP_WORK = 4;

/** The spans of `spent` that may shadow something in another source, in order. */
export async function contestedSpans(spent: Source, store: TableStore, pace: Pace): Promise<readonly Span[]> {
  const rivals = store.sources.filter((source) => spent.mayShadow(source));
  const entries = rivals.reduce((sum, { stats }) => sum + stats.entries, 0);
  if (entries > Math.max(spent.stats.entries, MAX_ROWS)) return [EVERYTHING];
  const keys = new Keys(store.table);
  const own = new Cursor(spent.entries, false);
  const rows: Span[] = [];
  for (const rival of rivals) {
    const cursor = new Cursor(rival.entries, false);
    let position: Slice = EVERYTHING.from;
    await pace.repeat(() => {
      // Between slices a file may be compacted away, and a memtable written to.
      if (rival.onDisk && !store.sources.includes(rival)) throw new Cancelled();
      if (!rival.onDisk) cursor.reset();
      if (rows.length > MAX_ROWS || !cursor.seek(position, EVERYTHING.to, false, ALL_ENTRIES)) return 0;
      const row = keys.under(cursor.entry.prefix(cursor.entry.rowKeyLength));
      // A seek that finds nothing forgets its block, which the next row would read again.
      const isFollowed = spent.mayHold(row.from) && own.seek(row.from, EVERYTHING.to, false, ALL_ENTRIES);
      if (isFollowed && contains(row, own.entry)) rows.push(row);
      position = row.to;
      return LOOK_UP_WORK;
    });
  }
  if (rows.length > MAX_ROWS) return [EVERYTHING];
  rows.sort((a, b) => compareSlices(a.from, b.from));
  return rows.filter((row, i) => i === 0 || compareSlices(row.from, rows[i - 1].from) !== 0);
}
