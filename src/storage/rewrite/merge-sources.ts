/** The work of a flush and of a compaction alike: merges sources into one SSTable, a slice at a time. */
import { compareSlices, Slice } from '../../base/slice.ts';
import { FIRST_COLUMN, type Floor, NO_FLOOR, ROW_DELETION } from '../../rows/cell.ts';
import { EVERYTHING } from '../../rows/keys.ts';
import type { Layout } from '../../rows/layout.ts';
import { MergedEntry } from '../../rows/merged-entry.ts';
import { Merge } from '../read/merge.ts';
import { workOf } from '../read/scanner.ts';
import { ALL_ENTRIES } from '../run/cursor.ts';
import type { Source } from '../source.ts';
import type { SSTableWriter } from '../sstable/sstable-writer.ts';
import type { Pace } from './pace.ts';
import type { Purge } from './purge.ts';

export async function mergeSources(
  inputs: readonly Source[],
  layout: Layout,
  purge: Purge,
  output: SSTableWriter,
  pace: Pace,
): Promise<void> {
  const merge = new Merge(inputs, false);
  const entries = new EntryCopier(merge, layout, purge, output);
  merge.open(EVERYTHING, ALL_ENTRIES);
  merge.seek(EVERYTHING.from, EVERYTHING.to, false);
  await pace.repeat(() => entries.copyNext());

  let position = EVERYTHING.from;
  await pace.repeat(() => {
    const { cover } = merge;
    const floor = cover.floorAt(position);
    const from = position;
    // Deletions beneath a newer one cut it where they begin and end, so join the pieces again.
    do position = cover.to;
    while (floor !== NO_FLOOR && isSameFloor(floor, cover.floorAt(position)));
    if (floor !== NO_FLOOR && !purge.allows(from, floor.timestamp, floor.stamp)) {
      output.addFragment({ from, to: position }, floor);
    }
    return compareSlices(position, EVERYTHING.to) < 0 ? 1 : 0;
  });
}

function isSameFloor(a: Floor, b: Floor): boolean {
  return a.timestamp === b.timestamp && a.stamp === b.stamp;
}

class EntryCopier {
  private readonly entry = new MergedEntry();
  /** The last row as it was before purging, for the sake of the elements beneath it. */
  private readonly row = new MergedEntry();
  private readonly rowKey = new Slice();

  constructor(
    private readonly merge: Merge,
    private readonly layout: Layout,
    private readonly purge: Purge,
    private readonly output: SSTableWriter,
  ) {}

  /** Returns the work done, which is none at the end. */
  copyNext(): number {
    const { merge, entry, row } = this;
    const { lead } = merge;
    if (lead === undefined) return 0;
    const work = workOf(lead);
    const rowKey = this.rowKey.moveTo(lead.view, lead.start, lead.start + lead.rowKeyLength);
    let floor = merge.cover.floorAt(rowKey);
    if (rowKey.length === lead.length) {
      if (this.layout.hasElements) merge.collect(lead, row);
    } else if (compareSlices(row.key, rowKey) === 0) {
      floor = row.floorUnder(FIRST_COLUMN + lead.view.getUint16(rowKey.end), row.floorUnder(ROW_DELETION, floor));
    }
    merge.collect(lead, entry);
    entry.shadow(floor, this.layout);
    this.purge.apply(entry);
    if (entry.count > 0) this.output.addEntry(entry);
    merge.advance();
    return work;
  }
}
