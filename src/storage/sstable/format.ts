/**
 * An SSTable file: sections in any order, then a summary that says where they are, then a footer.
 *
 *     footer  the summary's length (4), format version (2), the same again (2), "CNTS"
 *
 * A section is a block of entries (../block/block.ts), a page of entries, fragments or the index (page.ts), or part of
 * the Bloom filter. No checksum covers the version, so the copy tells damage from a newer format.
 */
import type { SourceStats } from '../source.ts';
import type { Extent } from './section.ts';

export const MAGIC = 'CNTS';
export const VERSION = 1;
export const FOOTER_BYTES = 12;

/** What was written in one stretch of time, and will die at about the same time. */
export interface Window {
  readonly endSeconds: number;
  /** Tells apart the windows that end together. */
  readonly kind: number;
}

/** Stored as JSON. */
export interface Summary {
  /** Random, in hex. It ties a mask to this file. */
  readonly id: string;
  readonly writtenAtMs: number;
  /** Deletions stamped before this were due for purging when the file was written. */
  readonly dueBeforeStamp: number;
  /** The time window that all of it belongs to, if any. */
  readonly window?: Window;
  /** How often its oldest data has been compacted. */
  readonly rewrites: number;
  readonly partitions: number;
  /** In hex: the bounds of what follows the partition in its entries' keys, unless they are too long. */
  readonly clusterings?: readonly [from: string, to: string];
  readonly stats: SourceStats;
  /** The index pages of each run. */
  readonly entries: readonly Extent[];
  readonly fragments: readonly Extent[];
  readonly bloom: { readonly probes: number; readonly hasRows: boolean; readonly parts: readonly Extent[] };
}

export function dataFileName(generation: number): string {
  return `ca-${generation}-Data.db`;
}

export function maskPathOf(dataPath: string): string {
  return dataPath.replace(/Data\.db$/, 'Mask.db');
}

/** The generation of a data or mask file. */
export function generationOf(name: string): number | undefined {
  const match = /^ca-(\d+)-(?:Data|Mask)\.db$/.exec(name);
  return match ? Number(match[1]) : undefined;
}
