/**
 * Keeps writes in the order in which a test awaited them. A driver numbers its timestamps from the start of each
 * millisecond, and so does a node; in one process both can write within the same one, and the later write could lose.
 */
import type { Eventually } from '../../base/eventually.ts';
import type { Clock } from '../../env/clock.ts';
import type { QueryOptions, Result } from '../../query/api.ts';

type Run = (options: QueryOptions) => Eventually<Result>;

export class WriteOrder {
  /** The last millisecond in which a driver or a node chose a timestamp. */
  private othersMs = 0;
  private lastTimestamp = 0;

  constructor(private readonly clock: Clock) {}

  noteOthers(): void {
    this.othersMs = this.clock.nowMs();
  }

  /** A write with no timestamp gets one from the millisecond before, below any that a driver can choose later. */
  async write(options: QueryOptions, run: Run): Promise<Result> {
    const { clock } = this;
    let { timestamp } = options;
    if (timestamp === undefined) {
      if (clock.nowMs() <= this.othersMs + 1) await this.pass(this.othersMs + 1);
      timestamp = this.lastTimestamp = Math.max(this.lastTimestamp + 1, (clock.nowMs() - 1) * 1000);
    } else {
      this.noteOthers();
    }
    const result = await run(timestamp === options.timestamp ? options : { ...options, timestamp });
    // The node itself times a conditional write, and a dropped column.
    if (result.kind === 'rows' || (result.kind === 'schema' && result.change === 'UPDATED')) {
      this.noteOthers();
      await this.pass(this.othersMs);
    }
    return result;
  }

  /** The limit is for a wall clock that has stepped back. */
  private async pass(ms: number): Promise<void> {
    const { clock } = this;
    for (let tries = 0; tries < 4 && clock.nowMs() <= ms; tries++) {
      await new Promise<void>((resolve) => clock.after(1, resolve));
    }
  }
}
