/** How many of `count` items pass a test that, once it fails, fails for all that follow. Few take few tests. */
export function countWhile(count: number, passes: (index: number) => boolean): number {
  let low = 0;
  let high = 0;
  for (; high < count && passes(high); high = 2 * high + 1) low = high + 1;
  for (high = Math.min(high, count); low < high;) {
    const middle = (low + high) >>> 1;
    if (passes(middle)) low = middle + 1;
    else high = middle;
  }
  return low;
}

/** The same, in few tests if the answer is near `guess`. */
export function countWhileNear(count: number, guess: number, passes: (index: number) => boolean): number {
  const near = Math.min(guess, count);
  if (near === 0 || passes(near - 1)) return near + countWhile(count - near, (ahead) => passes(near + ahead));
  return near - 1 - countWhile(near - 1, (behind) => !passes(near - 2 - behind));
}
