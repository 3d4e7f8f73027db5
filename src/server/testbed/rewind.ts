/** Puts a cluster's clock back, which its marks otherwise never allow. Its tables must be empty, and its nodes at rest. */
import { storedTables } from '../../cluster/local-table.ts';
import type { MovableClock } from '../../env/movable-clock.ts';
import { meet, type Nodes, quiesce } from './quiet.ts';

export async function rewind(nodes: Nodes, clock: MovableClock, aheadMs: number): Promise<void> {
  const byMs = aheadMs - clock.aheadMs;
  const ceiling = (clock.nowMs() + byMs) * 1000 - 1;
  const allMarks = nodes.map(({ local }) => local.marks);
  // A node that heard a `settled` above its `synced` would think its data lost, so no message may still carry one.
  do {
    for (const { at } of allMarks) at.settled = Math.min(at.settled, ceiling);
    await meet(nodes);
    await quiesce(nodes);
  } while (allMarks.some(({ at }) => at.settled > ceiling));

  clock.aheadMs = aheadMs;
  for (const marks of allMarks) marks.stepBack(-byMs, ceiling);
  for (const { local, store } of nodes) {
    // What a node's own tables hold is stamped in the future now, and would shadow its next writes to them.
    await store.setTables(local.topology.tables);
    await store.setTables(storedTables(local.topology));
    await local.marks.save();
  }
}
