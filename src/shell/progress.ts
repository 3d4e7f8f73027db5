/** One line on a terminal that is written over as work goes on. Elsewhere it is a line now and then. */
import type { Streams } from './session.ts';

const TERMINAL_INTERVAL_MS = 250;
const LOG_INTERVAL_MS = 10_000;

export class Progress {
  rows = 0;
  private readonly startMs = performance.now();
  private shownMs = this.startMs;

  constructor(
    private readonly out: Streams['stderr'],
    private readonly intervalMs = out.isTTY ? TERMINAL_INTERVAL_MS : LOG_INTERVAL_MS,
  ) {}

  get elapsed(): string {
    return `${((performance.now() - this.startMs) / 1000).toFixed(3)} seconds`;
  }

  /** `share` is how much of the whole is done, where that is known. */
  add(rows: number, share?: number, label = 'Processed'): void {
    this.rows += rows;
    const nowMs = performance.now();
    if (nowMs - this.shownMs < this.intervalMs) return;
    this.shownMs = nowMs;
    const rate = Math.round((this.rows * 1000) / (nowMs - this.startMs));
    const percent = share === undefined ? '' : ` (${Math.floor(100 * share)}%)`;
    this.clear();
    this.out.write(`${label}: ${this.rows} rows${percent}; Avg. rate: ${rate} rows/s${this.out.isTTY ? '' : '\n'}`);
  }

  /** Makes way for other output. */
  clear(): void {
    if (this.out.isTTY) this.out.write('\r\x1b[K');
  }
}
