/** Finds the SSTables that a test may spoil. */
import { join } from 'node:path';
import type { MemoryFiles } from '../../src/env/memory-files.ts';
import { dataFileName, generationOf } from '../../src/storage/sstable/format.ts';

const KEYSPACE_FOLDER = '/data/data/ks';

export function sstablesIn(files: MemoryFiles): string[] {
  return files.list(KEYSPACE_FOLDER).flatMap((table) =>
    files
      .list(join(KEYSPACE_FOLDER, table))
      .filter((name) => name === dataFileName(generationOf(name) ?? 0))
      .map((name) => join(KEYSPACE_FOLDER, table, name)),
  );
}
