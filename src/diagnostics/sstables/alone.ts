/** Opens an SSTable apart from any store: with no mask and no shared cache, so that every byte comes from the disk. */
import { basename } from 'node:path';
import { nextTurn } from '../../env/clock.ts';
import type { Env } from '../../env/env.ts';
import { EVERYTHING } from '../../rows/keys.ts';
import type { Layout } from '../../rows/layout.ts';
import { MergedScan } from '../../storage/read/merged-scan.ts';
import { BlockCache } from '../../storage/sstable/block-cache.ts';
import { generationOf } from '../../storage/sstable/format.ts';
import { SectionCodec } from '../../storage/sstable/section.ts';
import { SSTable } from '../../storage/sstable/sstable.ts';
import { DEFAULT_TUNING } from '../../storage/tuning.ts';

const CACHE_BYTES = 2 ** 20;

export function openAlone(env: Env, path: string): Promise<SSTable> {
  const cache = new BlockCache(CACHE_BYTES);
  const context = { env, tuning: DEFAULT_TUNING, cache, codec: new SectionCodec(), onDamage() {} };
  return SSTable.open(context, generationOf(basename(path)) ?? 0, path);
}

/** Throws a `DamageError` unless every block decodes; if `quick`, unless the summary, index and filter do. */
export async function verifyFile(env: Env, path: string, layout: Layout, quick: boolean): Promise<void> {
  const sstable = await openAlone(env, path);
  try {
    if (quick) return;
    const scan = new MergedScan([sstable], layout);
    scan.open(EVERYTHING);
    for (let step = 1; scan.nextEntry() > 0 || scan.nextFragment(); step++) {
      if (step % DEFAULT_TUNING.sliceWork === 0) await nextTurn(env.clock);
    }
  } finally {
    sstable.close();
  }
}
