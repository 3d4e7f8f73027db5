/** Opens a node's folder, founds or joins its cluster, and recovers its data. */
import { ClientError, ClusterError } from '../base/errors.ts';
import type { Env } from '../env/env.ts';
import type { Dialer } from '../env/network.ts';
import type { Table } from '../schema/table.ts';
import { Store, type StoreSettings } from '../storage/store.ts';
import type { SnapshotSettings } from './backup/snapshots.ts';
import { ClusterNode } from './cluster-node.ts';
import { Folder } from './folder.ts';
import { storedTables } from './local-table.ts';
import { Marks } from './marks.ts';
import { type Place, withSelf } from './membership.ts';
import { ForeignClusterError, Metadata } from './metadata/metadata.ts';
import type { ClusterState } from './metadata/state.ts';
import type { MetadataStore } from './metadata/store.ts';

export interface NodeSettings extends StoreSettings, SnapshotSettings, Place {
  readonly clusterName: string;
  /** The least time for which a deletion is kept, whatever `gc_grace_seconds` says. */
  readonly minGraceSeconds: number;
  /** How often the cluster repairs and settles by itself. */
  readonly repairIntervalMs: number;
  /** The files end with the process. */
  readonly volatile?: boolean;
  /** See `ClusterState.lenient`. */
  readonly lenient?: boolean;
  /** Left out for a node that is a cluster by itself, and stays so. */
  readonly metadataStore?: MetadataStore;
}

/** The node takes requests from peers at once, and from clients after its `start`. */
export async function openNode(env: Env, dialer: Dialer, settings: NodeSettings): Promise<ClusterNode> {
  const folder = await Folder.open(env, settings.directory, settings.metadataStore !== undefined);
  folder.isVolatile = settings.volatile ?? false;
  let store: Store | undefined;
  let node: ClusterNode | undefined;
  try {
    const guard = <T>(write: () => Promise<T>): Promise<T> => store?.health.guard(write) ?? write();
    const marks = new Marks(folder.readMarks(), env.clock, (stored) => guard(() => folder.marksDocument.write(stored)));
    const metadata = new Metadata(folder.readState(), settings.metadataStore, async (state) => {
      // The purges of a node that was alone rested on marks that nobody else needed until now.
      if (node?.local.isAlone && state.members.length > 1) {
        marks.settleAlone();
        await marks.save();
      }
      await node?.snapshots.keepBefore(state);
      await guard(() => folder.writeState(state));
    });
    const register = (): Promise<void> => metadata.update((state) => registered(state, env, folder, settings));
    const wasMember = folder.admitted;
    if (!wasMember) await register();
    checkMember(metadata.state, folder);
    withSelf(metadata.state, env, folder.hostId, settings);

    const hooks = {
      purgeableBefore: (table: Table, number: number) => (number < 0 ? Infinity : (node?.purgeableBefore(table) ?? 0)),
      settledStamp: () => node?.settledStamp() ?? 0,
      damaged: (number: number) => node?.upkeep.heal(number),
    };
    const opened = (store = await Store.open(env, settings, hooks, storedTables(metadata.topology)));
    marks.pass(opened.newestStamp);
    node = new ClusterNode({ env, dialer, settings, folder, store: opened, metadata, marks, register });
    for (const [number, error] of opened.damage) if (!node.upkeep.heal(number)) throw error;
    if (wasMember) await register().catch(tolerateAbsentStore);
    checkMember(metadata.state, folder);
    opened.start();
    return node;
  } catch (error) {
    await (node ?? store)?.close();
    if (!node) await folder.close();
    throw error;
  }
}

function registered(state: ClusterState, env: Env, folder: Folder, settings: NodeSettings): ClusterState {
  const wasRemoved = folder.admitted && !state.members.some(({ id }) => id === folder.hostId);
  if (wasRemoved) return state;
  const lenient = settings.lenient || undefined;
  return withSelf(state.lenient === lenient ? state : { ...state, lenient }, env, folder.hostId, settings);
}

function checkMember({ members }: ClusterState, { hostId }: Folder): void {
  if (members.some(({ id, status }) => id === hostId && status !== 'removing')) return;
  throw new ClusterError(
    'This node was taken out of its cluster, and its data may hold deleted rows: to join again, start with an empty folder',
  );
}

/** A member restarts from its own copy of the state, and registers once it can. */
function tolerateAbsentStore(error: unknown): void {
  if (error instanceof ForeignClusterError || !(error instanceof ClientError)) throw error;
}
