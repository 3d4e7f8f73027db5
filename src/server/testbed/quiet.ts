/** Brings a cluster to rest, so that a control has the same effect every time. No statement may run meanwhile. */
import { ClusterError } from '../../base/errors.ts';
import type { ClusterNode } from '../../cluster/cluster-node.ts';

export type Nodes = readonly ClusterNode[];

const POLL_MS = 2;
const PATIENCE_MS = 30_000;

/** Each node learns which of the others it can reach. What it sent them before has arrived. */
export async function meet(nodes: Nodes): Promise<void> {
  await Promise.all(nodes.map(({ local }) => local.liveness.pingAll()));
}

/** Resolves once no range is moving, and no node has a write or a task under way. */
export async function quiesce(nodes: Nodes): Promise<void> {
  await until(nodes, 'Ranges are still moving', ({ local }) => !local.topology.moving);
  do {
    await Promise.all(nodes.map(({ local }) => local.background.idle()));
    await meet(nodes);
    await Promise.all(nodes.map(({ store }) => store.barrier()));
  } while (!nodes.every(({ local }) => local.background.isIdle));
}

/** Resolves once the replicas hold the same, with nothing left in hints, batch logs or Paxos registers. */
export async function agree(nodes: Nodes, mayDiffer: boolean): Promise<void> {
  await quiesce(nodes);
  await until(nodes, 'A write is still unfinished', ({ local }) => local.marks.oldestUnfinished() === undefined);
  await until(nodes, 'A view is still being built', ({ local, views }) =>
    [...local.topology.tables.values()].every((table) => !table.view || views.builder.isReadable(table)),
  );
  if (nodes.length === 1 || (!mayDiffer && nodes.every(({ hints }) => hints.targets.size === 0))) return;
  await Promise.all(nodes.map(({ hints }) => hints.deliver()));
  await nodes[0].settlement.settleNow();
  await quiesce(nodes);
}

async function until(nodes: Nodes, complaint: string, isDone: (node: ClusterNode) => boolean): Promise<void> {
  const { env, background } = nodes[0].local;
  for (const startMs = env.clock.elapsedMs(); !nodes.every(isDone); await background.sleep(POLL_MS)) {
    if (env.clock.elapsedMs() > startMs + PATIENCE_MS) throw new ClusterError(`${complaint}: try again later`);
  }
}
