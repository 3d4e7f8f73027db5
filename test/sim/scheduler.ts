/** Virtual time. Events run one at a time, each after every promise of the last has settled, so a seed replays exactly. */
import TinyQueue from 'tinyqueue';
import { chooser } from '../model/generator.ts';

export const HOUR_MS = 3_600_000;
export const WEEK_MS = 7 * 24 * HOUR_MS;

interface Event {
  readonly atMs: number;
  readonly order: number;
  task: (() => void) | undefined;
}

export class Scheduler {
  /** Picks a whole number below its argument. */
  readonly choose: (count: number) => number;
  elapsedMs = 0;
  /** Only `jump` moves the time of day. */
  isFrozen = false;
  private originMs = Date.UTC(2030, 0);
  private readonly events = new TinyQueue<Event>([], (a, b) => a.atMs - b.atMs || a.order - b.order);
  private scheduled = 0;

  constructor(seed: number) {
    this.choose = chooser(seed);
  }

  /** The true time of day, from which each node's clock strays. */
  get nowMs(): number {
    return this.originMs + (this.isFrozen ? 0 : Math.floor(this.elapsedMs));
  }

  /** Moves the time of day on, and fires no timer. */
  jump(ms: number): void {
    this.originMs += ms;
  }

  pick<T>(items: readonly T[]): T {
    return items[this.choose(items.length)];
  }

  /** Picks one of the things that follow the weights. */
  weighted<T>(choices: readonly (readonly [weight: number, T])[]): T {
    let dice = this.choose(choices.reduce((sum, [weight]) => sum + weight, 0));
    return choices.find(([weight]) => (dice -= weight) < 0)![1];
  }

  after(delayMs: number, task: () => void): () => void {
    const event: Event = { atMs: this.elapsedMs + delayMs, order: this.scheduled++, task };
    this.events.push(event);
    return () => void (event.task = undefined);
  }

  sleep(delayMs: number): Promise<void> {
    return new Promise((resolve) => this.after(delayMs, resolve));
  }

  /** Fails, naming `what`, unless the condition comes to hold. */
  async until(what: string, holds: () => unknown, limitMs = 120_000): Promise<void> {
    const deadlineMs = this.elapsedMs + limitMs;
    for (let waitMs = 1; !(await holds()); waitMs = Math.min(2 * waitMs, 500)) {
      if (this.elapsedMs > deadlineMs) throw new Error(`Waited in vain until ${what}`);
      await this.sleep(waitMs);
    }
  }

  /** Runs events until `story` ends. It may await only what these events bring about. */
  async run<T>(story: () => Promise<T>, limitMs = HOUR_MS): Promise<T> {
    const deadlineMs = this.elapsedMs + limitMs;
    const outcome = story();
    const progress = { over: false };
    const end = () => (progress.over = true);
    outcome.then(end, end);
    await new Promise(setImmediate);
    while (!progress.over) {
      const event = this.events.pop();
      if (event === undefined || event.atMs > deadlineMs) throw new Error('The story waits for what never happens');
      if (event.task === undefined) continue;
      this.elapsedMs = event.atMs;
      event.task();
      // From within a promise job, a tick comes only once no other job is left.
      await new Promise((resolve) => process.nextTick(resolve));
    }
    return outcome;
  }
}
