/**
 * Takes a whole cluster back to an earlier moment. As a truncation does, it gives every table a new number, which
 * disowns its files, hints, batches and Paxos registers at once; the empty tables then inherit the earlier sources.
 * Every node must be up and within reach, and no statement may run meanwhile.
 */
import { isDeepStrictEqual } from 'node:util';
import { ClusterError } from '../../base/errors.ts';
import type { ClusterNode } from '../../cluster/cluster-node.ts';
import type { ClusterState } from '../../cluster/metadata/state.ts';
import { randomUuid } from '../../env/random.ts';
import type { Table } from '../../schema/table.ts';
import type { StoreImage } from '../../storage/image/images.ts';
import { UUID } from '../../types/uuids.ts';
import { agree, type Nodes, quiesce } from './quiet.ts';

export interface Moment {
  readonly state: ClusterState;
  readonly aheadMs: number;
  /** One for each node. */
  readonly images: readonly StoreImage[];
}

/** With `mayDiffer`, the replicas are compared first. Else every write is taken to have been sent to all. */
export async function capture(nodes: Nodes, aheadMs: number, mayDiffer: boolean): Promise<Moment> {
  await agree(nodes, mayDiffer);
  const { state, tables } = nodes[0].local.topology;
  const images = await Promise.all(nodes.map(({ store }) => store.takeImage(tables.values())));
  return { state, aheadMs, images };
}

/** Leaves every table empty, under the schema of `state`, or without it under the present one. */
export async function empty(nodes: Nodes, state: ClusterState | undefined): Promise<void> {
  await quiesce(nodes);
  const [first] = nodes;
  await first.changeState((present) => {
    const { epoch, move, members, nextNumber } = present;
    const { schema, numbers: old } = state ?? present;
    const numbers = Object.fromEntries(Object.keys(old).map((id, i) => [id, nextNumber + i]));
    return {
      ...(state ?? present),
      epoch,
      move,
      members,
      // A cluster without roles lets anybody in.
      roles: state?.roles?.length ? state.roles : present.roles,
      fence: epoch + 1,
      numbers,
      nextNumber: nextNumber + Object.keys(numbers).length,
      // Plans trust a version that they have seen, and on other nodes the tables will be other objects than then.
      schema: schema === present.schema ? schema : { ...schema, version: newVersion(first) },
    };
  });
  await Promise.all(nodes.map(({ store }) => store.settle()));
}

/** Gives the empty tables the rows that they had, except those that were since made anew or placed otherwise. */
export async function refill(nodes: Nodes, { state, images }: Moment): Promise<void> {
  const [first] = nodes;
  const present = first.local.metadata.state;
  const held = new Set(images.flatMap(({ tables }) => [...tables.keys()]));
  if (held.size === 0) return;
  const tables = [...first.local.topology.tables.values()];
  const filled = new Set(
    tables.flatMap((table) => (held.has(table.id) && isAsIn(state, table, present) ? table.id : [])),
  );
  await Promise.all(nodes.map(({ store }, i) => store.inherit(images[i], filled)));
  for (const { local, store } of nodes) local.marks.pass(store.newestStamp);

  const newViews = tables.flatMap(({ view }) => (view && !state.views?.[view.incarnation] ? view.incarnation : []));
  if (newViews.length === 0) return;
  await first.changeState((latest) => ({
    ...latest,
    views: Object.fromEntries(Object.entries(latest.views ?? {}).filter(([id]) => !newViews.includes(id))),
  }));
}

export function checkSameMembers({ state }: Moment, [{ local }]: Nodes): void {
  const ids = ({ members }: ClusterState): string => members.map(({ id }) => id).join();
  if (ids(state) !== ids(local.metadata.state)) throw new ClusterError('A node has left the cluster since then');
}

/** An id alone does not tell, since `CREATE TABLE` can name one. */
function isAsIn(then: ClusterState, table: Table, now: ClusterState): boolean {
  if (then.schema === now.schema) return true;
  const [before, after] = [then, now].map(({ schema }) => schema.keyspaces.get(table.keyspace));
  const old = before?.tables.get(table.name);
  if (old?.id !== table.id || !isDeepStrictEqual(before?.replication, after?.replication)) return false;
  if (old.view) return old.view.incarnation === table.view?.incarnation;
  const columns = [...table.columns, ...table.droppedColumns];
  return old.columns.every((was) =>
    columns.some(({ id, kind, type }) => id === was.id && kind === was.kind && type.cql === was.type.cql),
  );
}

function newVersion({ local }: ClusterNode): string {
  return UUID.decode(randomUuid(local.env.random));
}
