/** The work of a flush and of a compaction alike: merges sources into one SSTable, a slice at a time. */
import { EVERYTHING } from '../../rows/keys.ts';
import type { MergedScan } from '../read/merged-scan.ts';
import type { SSTableWriter } from '../sstable/sstable-writer.ts';
import type { Pace } from './pace.ts';
import type { Purge } from './purge.ts';

export async function mergeSources(scan: MergedScan, purge: Purge, output: SSTableWriter, pace: Pace): Promise<void> {
  const { entry } = scan;
  scan.open(EVERYTHING);
  await pace.repeat(() => {
    const work = scan.nextEntry();
    if (work === 0) return 0;
    purge.apply(entry);
    if (entry.count > 0) output.addEntry(entry);
    return work;
  });
  await pace.repeat(() => {
    const fragment = scan.nextFragment();
    if (fragment && !purge.drops(fragment)) output.addFragment(fragment, fragment);
    return fragment ? 1 : 0;
  });
}
