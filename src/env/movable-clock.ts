/** A clock that tests can put ahead. Only the time of day moves: timeouts and pauses take as long as ever. */
import type { Clock } from './clock.ts';

export class MovableClock implements Clock {
  aheadMs = 0;

  constructor(private readonly real: Clock) {}

  nowMs(): number {
    return this.real.nowMs() + this.aheadMs;
  }

  elapsedMs(): number {
    return this.real.elapsedMs();
  }

  defer(task: () => void): void {
    this.real.defer(task);
  }

  after(delayMs: number, task: () => void): () => void {
    return this.real.after(delayMs, task);
  }
}
