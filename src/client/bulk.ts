/** What moving many rows takes: retries, pages of a steady size, and batches that no server objects to. */
import { setTimeout } from 'node:timers/promises';
import type { Consistency } from '../base/consistency.ts';
import type { Bound, Client } from './client.ts';
import { isTransient } from './errors.ts';
import type { Result } from './results.ts';

export const DEFAULT_ATTEMPTS = 5;
const FIRST_DELAY_MS = 250;
const MAX_DELAY_MS = 8000;

const FIRST_PAGE_ROWS = 16;
const MAX_PAGE_ROWS = 5000;
const PAGE_BYTES = 512 * 1024;

/** Cassandra logs a warning for a batch of over ten partitions, or of over 5 KiB in more than one. */
export const BATCH_ROWS = 10;
export const BATCH_BYTES = 4096;
const CELL_OVERHEAD_BYTES = 16;

/** `task` must be safe to repeat. It is told whether it has run before. */
export async function retrying<T>(attempts: number, task: (again: boolean) => Promise<T>): Promise<T> {
  for (let attempt = 1; ; attempt++) {
    try {
      return await task(attempt > 1);
    } catch (error) {
      if (attempt >= attempts || !isTransient(error)) throw error;
      await setTimeout(Math.min(FIRST_DELAY_MS * 2 ** (attempt - 1), MAX_DELAY_MS));
    }
  }
}

export interface ScanOptions {
  readonly consistency: Consistency;
  readonly attempts: number;
  /** By default it follows the size of the rows. */
  readonly pageSize?: number;
  readonly pagingState?: Buffer;
}

export interface Page extends Result {
  readonly readAtMs: number;
}

/** Each page is fetched while the caller works on the one before. */
export async function* scan(client: Client, select: Bound, options: ScanOptions): AsyncGenerator<Page, undefined> {
  const { consistency, attempts } = options;
  const fetch = (pagingState: Buffer | undefined, fittingRows: number) => {
    const pageSize = options.pageSize ?? Math.max(1, Math.min(Math.floor(fittingRows), MAX_PAGE_ROWS));
    const page = retrying(attempts, async () => ({
      ...(await client.execute(select, { consistency, pageSize, pagingState })),
      readAtMs: Date.now(),
    }));
    // The caller may stop before it asks for this page.
    page.catch(() => {});
    return page;
  };
  for (let next: Promise<Page> | undefined = fetch(options.pagingState, FIRST_PAGE_ROWS); next;) {
    const page: Page = await next;
    next = page.pagingState && fetch(page.pagingState, (page.rows.count * PAGE_BYTES) / page.sizeBytes);
    yield page;
  }
}

/** About what a statement adds to a batch, as Cassandra counts it. */
export function weightOf({ values }: Bound): number {
  let bytes = 0;
  for (const value of values) if (value !== undefined) bytes += CELL_OVERHEAD_BYTES + (value?.length ?? 0);
  return bytes;
}
