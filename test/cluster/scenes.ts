/** What the directed tests of a simulated cluster have in common. */
import type { Consistency } from '../../src/base/consistency.ts';
import { type SimCluster, type SimOptions, simulate } from '../sim/cluster.ts';
import { liveRows, tableOf } from '../sim/inspect.ts';
import type { Machine } from '../sim/machine.ts';
import { int } from '../sim/rows-workload.ts';

export type Scene = (cluster: SimCluster, ...machines: Machine[]) => Promise<void>;

export const range = (count: number, first = 0): number[] => Array.from({ length: count }, (_, i) => first + i);
export const simple = (factor: number): string => `'class': 'SimpleStrategy', 'replication_factor': ${factor}`;

/** A test's body: a cluster with the table `t`, and no hints, so that a replica stays without what it misses. */
export function scene(play: Scene, options: SimOptions = {}): () => Promise<void> {
  return () =>
    simulate({ onOpen: (node) => (node.hints.enabled = false), ...options }, async (cluster) => {
      await cluster.machines[0].execute(
        'CREATE TABLE t (k int, c int, v int, PRIMARY KEY (k, c)) WITH gc_grace_seconds = 0',
      );
      await cluster.time.sleep(1500);
      await play(cluster, ...cluster.machines);
    });
}

/** Fills rows of partition 0. */
export async function insert(machine: Machine, rows: readonly number[], consistency: Consistency = 'QUORUM') {
  const inserts = rows.map((c) => `INSERT INTO t (k, c, v) VALUES (0, ${c}, ${c})`);
  await machine.execute(`BEGIN UNLOGGED BATCH ${inserts.join('; ')} APPLY BATCH`, { consistency });
}

/** Gives each of the partitions from 0 one row. */
export async function spread(machine: Machine, count: number, consistency: Consistency = 'QUORUM') {
  await Promise.all(range(count).map((k) => machine.execute(`INSERT INTO t (k, c) VALUES (${k}, 0)`, { consistency })));
}

export async function select(machine: Machine, clauses = '', consistency: Consistency = 'QUORUM') {
  return (await machine.execute(`SELECT c FROM t ${clauses}`, { consistency })).map(([c]) => int(c));
}

/** How many rows of `t` a replica has by itself. */
export function held({ node }: Machine): number {
  return liveRows(node, 't').length;
}

/** Runs `action` while some replicas hear nothing, and then lets them rejoin, none the wiser. */
export async function without(cluster: SimCluster, absent: readonly Machine[], action: () => Promise<unknown>) {
  for (const machine of absent) cluster.isolate(machine);
  await action();
  await cluster.time.sleep(1);
  cluster.network.dropHeld();
  cluster.network.heal();
  await cluster.time.sleep(10);
  await cluster.calm();
}

export function repair({ node }: Machine, { full = false, primaryOnly = false } = {}): Promise<void> {
  return node.repairs.repair({ tables: [tableOf(node, 't')], full, primaryOnly, onProgress() {} });
}

/** What all nodes send during `action`. */
export async function traffic(cluster: SimCluster, action: () => Promise<unknown>) {
  const total = (kind: 'messages' | 'bytes'): number =>
    cluster.up.reduce((sum, { node }) => sum + node.local.peers.sent[kind], 0);
  const [messages, bytes] = [total('messages'), total('bytes')];
  await action();
  return { messages: total('messages') - messages, bytes: total('bytes') - bytes };
}

/** Calls `action` once, just before the next request of this name is sent. */
export function before({ network }: SimCluster, verb: string, action: () => void): void {
  network.onWrite = (_from, _to, chunk) => {
    if (!chunk.includes(`["${verb}"`)) return;
    network.onWrite = () => {};
    action();
  };
}
