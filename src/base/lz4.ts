/** LZ4 blocks, each after its original length as four little-endian bytes. The library loads on first use. */
import { createRequire } from 'node:module';
import type * as Library from 'lz4-napi';

export type Lz4 = Pick<typeof Library, 'compressSync' | 'uncompressSync'>;

export function loadLz4(): Lz4 {
  return createRequire(import.meta.url)('lz4-napi');
}
