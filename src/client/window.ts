/** Keeps a bounded amount of work in flight, and takes it back in the order in which it began. */

const MAX_BYTES = 4 * 1024 * 1024;

export class Window<T> {
  private readonly flights: { readonly outcome: Promise<T>; readonly sizeBytes: number }[] = [];
  private sizeBytes = 0;

  constructor(
    private readonly maxFlights: number,
    private readonly take: (outcome: T) => void | Promise<void>,
  ) {}

  /** Resolves when there is room for more. `outcome` must not reject, since nothing may be waiting for it yet. */
  async add(outcome: Promise<T>, sizeBytes: number): Promise<void> {
    this.flights.push({ outcome, sizeBytes });
    this.sizeBytes += sizeBytes;
    while (this.flights.length >= this.maxFlights || this.sizeBytes > MAX_BYTES) await this.takeOldest();
  }

  async drain(): Promise<void> {
    while (this.flights.length > 0) await this.takeOldest();
  }

  private async takeOldest(): Promise<void> {
    const { outcome, sizeBytes } = this.flights.shift()!;
    this.sizeBytes -= sizeBytes;
    await this.take(await outcome);
  }
}
