/** Times that the benchmark takes itself, by the wall clock. */

export async function elapsedMs(task: () => Promise<unknown>): Promise<number> {
  const startMs = performance.now();
  await task();
  return performance.now() - startMs;
}

/** One after another. */
export async function repeat<Result>(count: number, once: () => Result | Promise<Result>): Promise<Result[]> {
  const results = [];
  while (results.length < count) results.push(await once());
  return results;
}

export function median(values: readonly number[]): number {
  return values.toSorted((a, b) => a - b)[values.length >> 1];
}
