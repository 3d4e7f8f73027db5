/**
 * Gives a new SSTable the masks that its inputs gained while it was being written. An entry lives no longer than the
 * longest-lived of the versions that it was merged from.
 */
import { compareSlices } from '../../base/slice.ts';
import { EVERYTHING, greater, lesser } from '../../rows/keys.ts';
import { Cursor, UNMASKED } from '../run/cursor.ts';
import type { Source } from '../source.ts';
import type { Pace } from './pace.ts';

export async function carryMasks(inputs: readonly Source[], output: Source, pace: Pace): Promise<void> {
  const masked = inputs.flatMap(({ maskedMeanwhile }) => maskedMeanwhile ?? []);
  if (masked.length === 0) return;
  const first = masked.map(({ from }) => from).reduce(lesser);
  const last = masked.map(({ to }) => to).reduce(greater);
  const [target, ...origins] = [output, ...inputs].map(({ entries }) => {
    const cursor = new Cursor(entries, false);
    cursor.seek(first, EVERYTHING.to, false, UNMASKED);
    return cursor;
  });
  await pace.repeat(() => {
    if (!target.valid || compareSlices(target.entry, last) > 0) return 0;
    let liveUntil = 0;
    for (const origin of origins) {
      while (origin.valid && compareSlices(origin.entry, target.entry) < 0) origin.next();
      if (origin.valid && compareSlices(origin.entry, target.entry) === 0) {
        liveUntil = Math.max(liveUntil, origin.liveUntil);
      }
    }
    target.lower(liveUntil);
    target.next();
    return 1;
  });
}
