/** Goes through many tables or files without keeping the node's requests waiting. */
import type { ClusterNode } from '../cluster/cluster-node.ts';
import { type Clock, nextTurn } from '../env/clock.ts';
import type { Table } from '../schema/table.ts';

const SLICE_MS = 2;

/** One item at a time. An `await` alone would let nothing else run, since work in memory never waits for I/O. */
export async function mapInTurns<Item, Result>(
  clock: Clock,
  items: Iterable<Item>,
  work: (item: Item) => Result | Promise<Result>,
): Promise<Result[]> {
  const results: Result[] = [];
  let sliceStartMs = clock.elapsedMs();
  for (const item of items) {
    results.push(await work(item));
    if (clock.elapsedMs() - sliceStartMs < SLICE_MS) continue;
    await nextTurn(clock);
    sliceStartMs = clock.elapsedMs();
  }
  return results;
}

/** Leaves out a table that is dropped before its turn. */
export async function mapTables<Result>(
  { local, store }: ClusterNode,
  tables: Iterable<Table>,
  work: (table: Table) => Result | Promise<Result>,
): Promise<Result[]> {
  const results: Result[] = [];
  await mapInTurns(local.env.clock, tables, async (table) => {
    if (store.catalog.byId.has(table.id)) results.push(await work(table));
  });
  return results;
}
