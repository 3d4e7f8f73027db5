/** Puts stopped nodes back to a snapshot: one node, all of one folder, or this machine's part of a cluster. */
import { basename, join } from 'node:path';
import { planRollback, type Rollback, rollBack } from '../cluster/backup/rollback.ts';
import type { Identity } from '../cluster/folder.ts';
import { EtcdMetadataStore } from '../cluster/metadata/etcd.ts';
import { type ClusterState, decodeState, encodeState, stateFromJson } from '../cluster/metadata/state.ts';
import type { Env } from '../env/env.ts';
import { formatAddress } from '../env/network.ts';
import { Document, makeDurableDirectory } from '../storage/document.ts';
import { DamageError } from '../storage/failures.ts';
import { isSnapshot, Shelf } from '../storage/snapshots/shelf.ts';
import { networkFor } from './access.ts';
import { checkFolder } from './folder-check.ts';
import { takesClients } from './probe.ts';
import { type Settings, SetupError } from './settings.ts';

/** `snapshot` is a name, or the path of a snapshot's folder. With `together`, the whole cluster goes back. */
export async function restoreFolders(
  env: Env,
  settings: Settings,
  snapshot: string,
  together: boolean,
  say: (text: string) => void,
): Promise<void> {
  const { files } = env;
  const { data } = settings;
  checkFolder(files, data);
  const isPath = basename(snapshot) !== snapshot;
  const all = nodeFolders(env, data);
  // A single node that grew into several is still in the folder itself, where only a path singles it out.
  const folders = isPath && all[0] === data ? [data] : all;
  if (folders.length > 1 && (!together || isPath)) {
    throw new SetupError(
      `${data} holds ${folders.length} nodes: restore all with a snapshot's name and --cluster, or one with --data ${folders[1]}`,
    );
  }
  const plans: Rollback[] = [];
  for (const folder of folders) {
    checkFolder(files, folder);
    const shelf = new Shelf(files, folder);
    const path = isPath ? snapshot : shelf.pathOf(snapshot);
    if (!isSnapshot(files, path)) {
      throw new SetupError(`There is no snapshot in ${path}. ${folder} has: ${shelf.names().join(', ') || 'none'}`);
    }
    const plan = await planRollback(env, path, together);
    if (
      !plan.catchesUp &&
      plan.identity.state.roles.length === 0 &&
      hasRoles(env, folder) &&
      !settings.allowAnonymous
    ) {
      throw new SetupError(
        `${path} is older than the first role, so nobody would have to log in: add --allow-anonymous, and start the node with --password-file`,
      );
    }
    plans.push(plan);
  }

  const unlocks: (() => void)[] = [];
  try {
    for (const folder of folders) {
      await makeDurableDirectory(files, folder);
      const unlock = files.tryLock(join(folder, 'lock'));
      if (!unlock) {
        throw new SetupError(`${folder} is in use: stop its node first, or add --as keyspace.table to recover a table`);
      }
      unlocks.push(unlock);
    }
    const { state, clustered } = plans.map(({ identity }) => identity).sort((a, b) => b.state.epoch - a.state.epoch)[0];
    if (together && clustered) await rewindStore(env, settings, stateFromJson(state), plans.length);
    for (const [i, folder] of folders.entries()) {
      const aside = await rollBack(env, folder, plans[i]);
      say(`Restored ${folder} from ${plans[i].snapshot}`);
      if (aside) say(`What it held is in ${aside}: delete that once you no longer need it`);
      if (plans[i].catchesUp)
        say('Once started, it copies its ranges from the other replicas. To take them all back, add --cluster');
    }
  } finally {
    for (const unlock of unlocks) unlock();
  }
}

function hasRoles({ files }: Env, folder: string): boolean {
  try {
    return (new Document<Identity>(files, join(folder, 'metadata')).read()?.state?.roles.length ?? 0) > 0;
  } catch (error) {
    if (error instanceof DamageError) return false;
    throw error;
  }
}

function nodeFolders({ files }: Env, data: string): string[] {
  const several = files.list(data).filter((name) => /^node\d+$/.test(name));
  const isNode = several.length === 0 || !several.includes('node1');
  return [...(isNode ? [data] : []), ...several.sort().map((name) => join(data, name))];
}

async function rewindStore(env: Env, settings: Settings, state: ClusterState, nodesHere: number): Promise<void> {
  const { etcd, clusterName, data } = settings;
  if (etcd === undefined) {
    const path = join(data, 'cluster');
    if (nodesHere < state.members.length || (nodesHere === 1 && !env.files.exists(path))) {
      throw new SetupError("The cluster's metadata has to go back too: name its --etcd and --cluster-name");
    }
    return new Document<string>(env.files, path).write(encodeState(state).toString('base64'));
  }
  const network = networkFor(settings, env.log);
  const store = new EtcdMetadataStore(env, network, etcd, clusterName);
  for (;;) {
    const stored = await store.read();
    const members = stored ? decodeState(stored).members : [];
    if (stored && !members.some(({ id }) => state.members.some((member) => member.id === id))) {
      throw new SetupError(`etcd holds another cluster called ${clusterName}: choose another --cluster-name`);
    }
    const answering = await Promise.all(members.map((member) => takesClients(member, env.clock, network)));
    const up = members.filter((_, i) => answering[i]).map(formatAddress);
    if (up.length > 0) throw new SetupError(`--cluster needs every node stopped, and these are up: ${up.join(', ')}`);
    if (await store.swap(stored, encodeState(state))) return;
  }
}
