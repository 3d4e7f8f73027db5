/** A node's data folder: its lock, who it is, and its copies of the cluster's state and of its marks. */
import { join } from 'node:path';
import { StorageError } from '../base/errors.ts';
import type { Env } from '../env/env.ts';
import { randomUuid } from '../env/random.ts';
import { Document, makeDurableDirectory } from '../storage/document.ts';
import { Store } from '../storage/store.ts';
import { UUID } from '../types/uuids.ts';
import { NO_MARKS, type StoredMarks } from './marks.ts';
import { type ClusterState, NO_CLUSTER, stateFromJson, type StateJson, stateToJson } from './metadata/state.ts';

export interface Identity {
  readonly hostId: string;
  /** It has been started with a metadata store, which may know of nodes that this folder does not. */
  readonly clustered: boolean;
  /** The cluster has taken it in, so if the state does not list it, it was removed. */
  readonly admitted: boolean;
  readonly state: StateJson | null;
}

export class Folder {
  /** Set if the files cannot outlive the process. No crash can then leave them behind, so the state waits for `close`. */
  isVolatile = false;
  private unwritten: ClusterState | undefined = undefined;

  private constructor(
    private readonly identityDocument: Document<Identity>,
    private identity: Identity,
    readonly marksDocument: Document<StoredMarks>,
    private readonly unlock: () => void,
  ) {}

  static async open(env: Env, directory: string, clustered: boolean): Promise<Folder> {
    await makeDurableDirectory(env.files, directory);
    const unlock = env.files.tryLock(join(directory, 'lock'));
    if (!unlock) throw new StorageError(`${directory} is in use by another node: stop it, or choose another folder`);
    try {
      const document = new Document<Identity>(env.files, join(directory, 'metadata'));
      const stored = document.read();
      // Without its schema every table would look dropped, and be removed.
      if (!stored && Store.existsIn(env, directory)) {
        throw new StorageError(
          `${directory} holds data but ${document.path} is missing: it is not a Cenotaph folder, or needs restoring from a backup`,
        );
      }
      if (stored?.clustered && !clustered) {
        throw new StorageError(`${directory} belongs to a cluster: start it as before, with its metadata store`);
      }
      const identity = {
        ...(stored ?? { hostId: UUID.decode(randomUuid(env.random)), admitted: false, state: null }),
        clustered,
      };
      // The cluster must never know a node by an id that the node can forget.
      if (clustered && !stored?.clustered) await document.write(identity);
      return new Folder(document, identity, new Document(env.files, join(directory, 'marks')), unlock);
    } catch (error) {
      unlock();
      throw error;
    }
  }

  get hostId(): string {
    return this.identity.hostId;
  }

  get admitted(): boolean {
    return this.identity.admitted;
  }

  /** As it was when the folder was opened. */
  readState(): ClusterState {
    return this.identity.state ? stateFromJson(this.identity.state) : NO_CLUSTER;
  }

  readMarks(): StoredMarks {
    return this.marksDocument.read() ?? NO_MARKS;
  }

  async writeState(state: ClusterState): Promise<void> {
    const admitted = this.admitted || state.members.some(({ id }) => id === this.hostId);
    const identity = { ...this.identity, admitted };
    if (this.isVolatile) this.unwritten = state;
    else await this.identityDocument.write({ ...identity, state: stateToJson(state) });
    this.identity = identity;
  }

  async close(): Promise<void> {
    if (this.unwritten) await this.identityDocument.write({ ...this.identity, state: stateToJson(this.unwritten) });
    this.unlock();
  }
}
