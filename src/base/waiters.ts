/** Lets those who wait for one promise, as the writes of a commit group do, share one reaction to it. */
export class Waiters<Waiter, Value, Outcome> {
  /** The promise last given, until it settles. */
  private open: { promise: Promise<Value>; waiters: Waiter[]; outcome: Promise<Outcome> } | undefined = undefined;

  constructor(
    private readonly fulfilled: (waiters: readonly Waiter[], value: Value) => Outcome,
    private readonly rejected: (waiters: readonly Waiter[], error: unknown) => Outcome,
  ) {}

  /** As `promise.then` would. */
  add(promise: Promise<Value>, waiter: Waiter): Promise<Outcome> {
    const { open } = this;
    if (open?.promise !== promise) return this.start(promise, [waiter]);
    open.waiters.push(waiter);
    return open.outcome;
  }

  private start(promise: Promise<Value>, waiters: Waiter[]): Promise<Outcome> {
    const outcome = promise.then(
      (value) => this.fulfilled(this.close(waiters), value),
      (error: unknown) => this.rejected(this.close(waiters), error),
    );
    this.open = { promise, waiters, outcome };
    return outcome;
  }

  private close(waiters: Waiter[]): Waiter[] {
    if (this.open?.waiters === waiters) this.open = undefined;
    return waiters;
  }
}
