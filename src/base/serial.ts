/** Runs asynchronous tasks one after another, in the order given. One that fails does not stop the next. */
export class Serial {
  private last: Promise<unknown> = Promise.resolve();

  run<T>(task: () => T | Promise<T>): Promise<T> {
    const result = this.last.then(task);
    this.last = result.catch(() => {});
    return result;
  }

  /** Resolves once the tasks given so far are over. */
  async idle(): Promise<void> {
    await this.last;
  }
}
