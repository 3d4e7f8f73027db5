/** A result that is usually ready at once. The hot path checks for a promise instead of awaiting every step. */
export type Eventually<T> = T | Promise<T>;

export function andThen<T, U>(value: Eventually<T>, next: (value: T) => Eventually<U>): Eventually<U> {
  return value instanceof Promise ? value.then(next) : next(value);
}
