/** Reads the SSTables of a snapshot, which no store has open. */
import { StorageError } from '../../base/errors.ts';
import type { Env } from '../../env/env.ts';
import { BlockCache } from '../sstable/block-cache.ts';
import { SectionCodec } from '../sstable/section.ts';
import { SSTable } from '../sstable/sstable.ts';
import { DEFAULT_TUNING } from '../tuning.ts';
import { filesOf, type KeptTable } from './shelf.ts';

const CACHE_BYTES = 8 * 2 ** 20;

/** Checks each file's size and index. Its blocks are checked as they are read. */
export async function withKeptFiles<T>(
  env: Env,
  snapshot: string,
  table: KeptTable,
  use: (sstables: readonly SSTable[]) => Promise<T>,
): Promise<T> {
  const cache = new BlockCache(CACHE_BYTES);
  const context = { env, tuning: DEFAULT_TUNING, cache, codec: new SectionCodec(), onDamage() {} };
  const sstables: SSTable[] = [];
  try {
    for (const { generation, path, sizeBytes } of filesOf(snapshot, table)) {
      if (sizeOf(env, path) !== sizeBytes) {
        throw new StorageError(`${path} is missing or is not of ${sizeBytes} bytes: copy the whole snapshot again`);
      }
      sstables.push(await SSTable.open(context, generation, path));
    }
    return await use(sstables);
  } finally {
    for (const sstable of sstables) sstable.close();
  }
}

function sizeOf({ files }: Env, path: string): number | undefined {
  if (!files.exists(path)) return undefined;
  const file = files.open(path);
  const sizeBytes = file.size();
  file.close();
  return sizeBytes;
}
