/** The ways in which a disk lets a node down, each with what the operator can do about it. */
import { messageOf, StorageError } from '../base/errors.ts';

/** After a failed sync nobody knows what the disk holds, and a retry can report success without writing anything. */
export class SyncError extends StorageError {}

export async function synced(sync: Promise<void>, path: string): Promise<void> {
  try {
    await sync;
  } catch (error) {
    throw new SyncError(
      `Syncing ${path} failed (${messageOf(error)}). Writes are refused until the disk is sound and the node restarts`,
    );
  }
}

export class DamageError extends StorageError {}

export function damaged(path: string, problem: string): DamageError {
  return new DamageError(
    `${path} is damaged: ${problem}. It may hold deletions, so it is not skipped: unless other replicas can heal it, restore the data folder from a backup`,
  );
}

/** For bytes that pass their checksum and still make no sense. */
export function malformed(path: string, error: unknown): unknown {
  const isFromDisk = error instanceof StorageError || (error instanceof Error && 'syscall' in error);
  return isFromDisk ? error : damaged(path, `its contents are malformed (${messageOf(error)})`);
}

export function checkFormat(path: string, version: number, known: number): void {
  if (version !== known) {
    throw new StorageError(`${path} has format version ${version}, and this release reads version ${known}: upgrade`);
  }
}

export function writeFailure(error: unknown, directory: string): StorageError {
  if (error instanceof StorageError) return error;
  const full = error instanceof Error && 'code' in error && (error.code === 'ENOSPC' || error.code === 'EDQUOT');
  return new StorageError(
    full
      ? `The disk that holds ${directory} is full. Writes are refused until there is room again`
      : `Writing to ${directory} failed: ${messageOf(error)}`,
  );
}

export function shuttingDown(): StorageError {
  return new StorageError('The node is shutting down');
}
