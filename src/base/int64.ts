/**
 * Exact signed 64-bit integers that cost a `bigint` only beyond 2^53. A value is always in its one canonical form,
 * a number where that is exact, so `===`, `<` and `>` work on any two.
 */
export type Int64 = number | bigint;

const WORD = 2 ** 32;

export function toInt64(value: bigint): Int64 {
  const near = Number(value);
  return Number.isSafeInteger(near) ? near : value;
}

export function getInt64(view: DataView, at: number): Int64 {
  const near = view.getInt32(at) * WORD + view.getUint32(at + 4);
  return Math.abs(near) <= Number.MAX_SAFE_INTEGER ? near : view.getBigInt64(at);
}

export function setInt64(view: DataView, at: number, value: Int64): void {
  if (typeof value === 'bigint') {
    view.setBigInt64(at, value);
  } else {
    const high = Math.floor(value / WORD);
    view.setInt32(at, high);
    view.setUint32(at + 4, value - high * WORD);
  }
}

export function predecessor(value: Int64): Int64 {
  return typeof value === 'number' && value > Number.MIN_SAFE_INTEGER ? value - 1 : toInt64(BigInt(value) - 1n);
}

/** Whether the integer that was rounded to `near` is certainly no greater than `value`. */
export function isAtMost(near: number, value: Int64): boolean {
  return typeof value === 'number' ? near <= value : near < Number(value);
}
