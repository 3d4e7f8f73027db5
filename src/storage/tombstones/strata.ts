/** Cuts a large table into stretches of about equal size, by its indexes, so that a little of each can stand for it. */
import { compareSlices, type Slice } from '../../base/slice.ts';
import { type Clock, nextTurn } from '../../env/clock.ts';
import { Entry } from '../../rows/entry.ts';
import { containsAny, EVERYTHING, type Span } from '../../rows/keys.ts';
import type { Node, Run } from '../run/node.ts';
import type { Source } from '../source.ts';
import type { TableStore } from '../table-store.ts';

export interface Stratum extends Span {
  /** About how many entries and fragments the sources hold of it, each version counted. */
  readonly size: number;
  /** A key near its end. */
  readonly last: Slice;
}

/** A leaf's last key, and the size of the leaves that it stands for. */
interface Landmark {
  readonly key: Slice;
  readonly size: number;
}

const LANDMARKS_PER_STRATUM = 2;

/** Only what lies in the ordered `spans` counts towards the sizes. */
export async function strataOf(
  store: TableStore,
  clock: Clock,
  spans: readonly Span[],
  count: number,
): Promise<Stratum[]> {
  // A source at a time, since each costs a read of some hundred blocks. Compactions may replace them meanwhile.
  const bySource = new Map<Source, Landmark[]>();
  for (let source; (source = store.sources.find((each) => !bySource.has(each))); await nextTurn(clock)) {
    if (store.closed) return [];
    const runs = [source.entries, source.fragments];
    bySource.set(
      source,
      runs.flatMap((run) => landmarksOf(run, LANDMARKS_PER_STRATUM * count)),
    );
  }
  const landmarks = store.sources
    .flatMap((source) => bySource.get(source)!)
    .filter(({ key }) => containsAny(spans, key))
    .toSorted((a, b) => compareSlices(a.key, b.key));
  const wanted = landmarks.reduce((sum, { size }) => sum + size, 0) / count;
  const strata: Stratum[] = [];
  let size = 0;
  for (const [i, landmark] of landmarks.entries()) {
    const isLast = i === landmarks.length - 1;
    size += landmark.size;
    if (size < wanted && !isLast) continue;
    const from = strata.at(-1)?.to ?? EVERYTHING.from;
    strata.push({ from, to: isLast ? EVERYTHING.to : landmark.key, last: landmark.key, size });
    size = 0;
  }
  return strata;
}

function landmarksOf({ root }: Run, most: number): Landmark[] {
  if (root.count === 0) return [];
  if (root.children === undefined) return [{ key: rowKeyAt(root, root.count - 1), size: root.count }];
  let parents = [root];
  while (parents[0].child(0, false).children !== undefined) {
    parents = parents.flatMap((node) => Array.from({ length: node.count }, (_, slot) => node.child(slot, false)));
  }
  const leaves = parents.reduce((sum, { count }) => sum + count, 0);
  const stride = Math.max(1, leaves / most);
  const landmarks: Landmark[] = [];
  let passed = 0;
  for (const parent of parents) {
    for (;;) {
      const slot = Math.round((landmarks.length + 1) * stride) - 1 - passed;
      if (slot >= parent.count) break;
      landmarks.push({ key: rowKeyAt(parent, slot), size: stride * parent.child(slot, false).count });
    }
    passed += parent.count;
  }
  return landmarks;
}

function rowKeyAt(node: Node, slot: number): Slice {
  const entry = node.loadEntry(slot, new Entry());
  return entry.prefix(entry.rowKeyLength).copy();
}
