/** Cassandra's counts: a line for each history, a word for each read, and in that a number for each page. */

export const RECORDED = new URL('recorded.txt', import.meta.url);

/** Whether an empty page ends a result is of no account. */
export function summaryOf(pages: readonly number[]): string {
  return pages.join(',').replace(/(,0)+$/, '');
}
