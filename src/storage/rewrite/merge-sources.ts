/** The work of a flush and of a compaction alike: merges sources into new files, a slice at a time. */
import { EVERYTHING, type Span } from '../../rows/keys.ts';
import type { MergedScan } from '../read/merged-scan.ts';
import type { Outputs } from './outputs.ts';
import type { Pace } from './pace.ts';
import type { Purge } from './purge.ts';

/** Entries outside `spans`, which are in order, are left behind unread. */
export async function mergeSources(
  scan: MergedScan,
  spans: readonly Span[],
  purge: Purge,
  outputs: Outputs,
  pace: Pace,
): Promise<void> {
  const { entry } = scan;
  const { progress } = pace;
  let next = 0;
  const step = (): number => {
    const work = scan.nextEntry();
    if (work === 0 && next === spans.length) return 0;
    if (work === 0) {
      scan.open(spans[next++]);
      return 1;
    }
    progress.entries += scan.versions;
    purge.apply(entry);
    if (entry.count > 0) outputs.addEntry(entry);
    return work;
  };
  await pace.repeat(step, () => outputs.syncIfDue());
  scan.openFragments(EVERYTHING);
  await pace.repeat(() => {
    const fragment = scan.nextFragment();
    if (fragment && !purge.drops(fragment)) outputs.addFragment(fragment);
    return fragment ? 1 : 0;
  });
}
