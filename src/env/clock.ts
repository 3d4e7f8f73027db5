/** Time and scheduling. */

export interface Clock {
  /** How far a test has put the wall clock ahead of the one that drivers use. */
  readonly aheadMs?: number;
  /** The wall clock, which may step either way. */
  nowMs(): number;
  /** For measuring durations, with fractions of a millisecond. */
  elapsedMs(): number;
  /** Runs `task` once pending I/O has had its turn. */
  defer(task: () => void): void;
  /** Runs `task` later, without keeping the process alive. Returns a function that cancels it. */
  after(delayMs: number, task: () => void): () => void;
}

// Taken once, so that a database inside a test goes on when the test fakes its timers.
const { setImmediate, setTimeout, clearTimeout, performance } = globalThis;

export const systemClock: Clock = {
  nowMs: Date.now,
  elapsedMs: performance.now.bind(performance),
  defer: (task) => void setImmediate(task),
  after(delayMs, task) {
    const timer = setTimeout(task, delayMs).unref();
    return () => clearTimeout(timer);
  },
};

export function nowSeconds(clock: Clock): number {
  return Math.floor(clock.nowMs() / 1000);
}

/** Lets other work run between two slices of a long job. */
export function nextTurn(clock: Clock): Promise<void> {
  return new Promise((resolve) => clock.defer(resolve));
}
