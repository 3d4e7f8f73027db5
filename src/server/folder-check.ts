/** Refuses a data folder that is not this release's to change, before so much as a lock file is made in it. */
import { join } from 'node:path';
import type { FileSystem } from '../env/file-system.ts';
import { Document } from '../storage/document.ts';
import { DamageError } from '../storage/failures.ts';
import { SetupError } from './setting-kinds.ts';

/** A release that changes any format also raises the version of these documents. */
export function checkFolder(files: FileSystem, folder: string): void {
  if (['system_schema', 'data/system_schema'].some((name) => files.exists(join(folder, name)))) {
    throw new SetupError(
      `${folder} holds Apache Cassandra's files, which Cenotaph cannot read: choose an empty folder, and move the data with cenotaph copy`,
    );
  }
  for (const name of ['cluster', 'metadata', 'marks', 'manifest']) {
    try {
      new Document(files, join(folder, name)).read();
    } catch (error) {
      // A start reports damage when it comes to it, and a restore is the cure.
      if (!(error instanceof DamageError)) throw error;
    }
  }
}
