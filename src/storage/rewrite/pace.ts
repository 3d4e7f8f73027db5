/** Runs a long job in slices, between which the node serves requests and the job can be called off. */
import { type Clock, nextTurn } from '../../env/clock.ts';

export class Cancelled extends Error {}

export class Pace {
  constructor(
    private readonly clock: Clock,
    private readonly sliceWork: number,
    private readonly isCancelled: () => boolean,
  ) {}

  /** Calls `step`, which returns the work that it did, until it does none. */
  async repeat(step: () => number): Promise<void> {
    this.check();
    while (this.runSlice(step)) {
      await nextTurn(this.clock);
      this.check();
    }
  }

  check(): void {
    if (this.isCancelled()) throw new Cancelled();
  }

  private runSlice(step: () => number): boolean {
    for (let work = 0; work < this.sliceWork;) {
      const done = step();
      if (done === 0) return false;
      work += done;
    }
    return true;
  }
}
