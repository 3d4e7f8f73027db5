/** The metadata of the nodes of one command: a file beside their folders, until they are given an etcd to move it to. */
import { join } from 'node:path';
import { EtcdMetadataStore } from '../cluster/metadata/etcd.ts';
import { decodeState } from '../cluster/metadata/state.ts';
import { EmbeddedMetadataStore, type MetadataStore } from '../cluster/metadata/store.ts';
import type { Env } from '../env/env.ts';
import type { Network } from '../env/network.ts';
import { Document, makeDurableDirectory } from '../storage/document.ts';
import { folderOf } from './layout.ts';
import { type Settings, SetupError } from './settings.ts';

export interface SharedStore {
  /** Left out with etcd, which each node reaches by itself. */
  readonly store?: MetadataStore;
  readonly unlock?: () => void;
}

export async function openSharedStore(settings: Settings, env: Env, network: Network): Promise<SharedStore> {
  const { data, etcd, clusterName } = settings;
  const { files } = env;
  await makeDurableDirectory(files, data);
  const unlock = files.tryLock(join(data, 'cluster.lock'));
  if (!unlock) throw new SetupError(`${data} is in use by another cluster: stop it, or choose another folder`);
  try {
    const document = new Document<string>(files, join(data, 'cluster'));
    const text = document.read();
    const stored = text === undefined ? undefined : Buffer.from(text, 'base64');
    if (etcd && stored) {
      await seed(new EtcdMetadataStore(env, network, etcd, clusterName), stored, data);
      await files.remove(document.path);
      await files.syncDirectory(data);
    }
    if (etcd) return { unlock };
    // A second node starts only once the first is in the store.
    if (!stored && files.exists(folderOf(data, 1))) {
      throw new SetupError(`${document.path} is missing: start these nodes as before, with --etcd, or restore it`);
    }
    return { store: new EmbeddedMetadataStore(stored, (value) => document.write(value.toString('base64'))), unlock };
  } catch (error) {
    unlock();
    throw error;
  }
}

/** It can be repeated after a crash. */
async function seed(store: MetadataStore, state: Buffer, data: string): Promise<void> {
  const held = (await store.read()) ?? ((await store.swap(undefined, state)) ? state : await store.read());
  if (held && decodeState(held).secret === decodeState(state).secret) return;
  throw new SetupError(`etcd holds another cluster than ${data}: choose another --cluster-name, or an empty folder`);
}
