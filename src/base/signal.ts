/** Lets any number of tasks wait for the next time that something happens. */
export class Signal {
  private next: Promise<void> | undefined = undefined;
  private wake: (() => void) | undefined = undefined;

  wait(): Promise<void> {
    return (this.next ??= new Promise((resolve) => (this.wake = resolve)));
  }

  notify(): void {
    this.wake?.();
    this.next = this.wake = undefined;
  }
}
