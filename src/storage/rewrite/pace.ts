/**
 * Runs a long job in slices, between which the node serves requests and the job can be called off. A slice is too short
 * to show in a request's latency, and grows only with the time that requests take between slices, so that the job
 * keeps its share of a busy node.
 */
import { type Clock, nextTurn } from '../../env/clock.ts';

export class Cancelled extends Error {}

const MIN_SLICE_MS = 0.06;
const SHARE_OF_REQUESTS = 0.5;
const WORK_PER_LOOK_AT_CLOCK = 16;
const MAX_REST_MS = 100;

/** How far a rewrite has got. */
export interface Progress {
  /** Of its inputs. */
  entries: number;
  readonly onSlice?: () => void;
}

/** What all of a node's jobs share. */
export interface Pacing {
  readonly clock: Clock;
  readonly sliceWork: number;
  /** The time that all slices have taken so far. */
  spentMs: number;
}

export class Pace {
  private sliceMs = MIN_SLICE_MS;

  constructor(
    private readonly pacing: Pacing,
    private readonly isCancelled: () => boolean,
    readonly progress: Progress,
    /** The limit on `progress`, which may change. */
    private readonly entriesPerMs: () => number,
  ) {}

  /** Calls `step`, which returns the work that it did, until it does none, and `between` after each slice. */
  async repeat(step: () => number, between?: () => Promise<unknown> | undefined): Promise<void> {
    const { pacing, progress } = this;
    const { clock } = pacing;
    this.check();
    for (let { entries } = progress, owedMs = 0; this.runSlice(step); entries = progress.entries) {
      const ownMs = clock.elapsedMs() - pacing.spentMs;
      progress.onSlice?.();
      await nextTurn(clock);
      const requestsMs = clock.elapsedMs() - pacing.spentMs - ownMs;
      const pause = between?.();
      if (pause) await pause;
      this.check();
      owedMs = Math.max(owedMs + (progress.entries - entries) / this.entriesPerMs() - this.sliceMs - requestsMs, 0);
      this.sliceMs = Math.max(MIN_SLICE_MS, SHARE_OF_REQUESTS * requestsMs);
      for (; owedMs >= MAX_REST_MS && this.entriesPerMs() < Infinity; owedMs -= MAX_REST_MS) {
        await new Promise<void>((resolve) => clock.after(MAX_REST_MS, resolve));
        this.check();
      }
    }
  }

  check(): void {
    if (this.isCancelled()) throw new Cancelled();
  }

  private runSlice(step: () => number): boolean {
    const { clock, sliceWork } = this.pacing;
    const startMs = clock.elapsedMs();
    let done = 1;
    for (let work = 0, nextLook = WORK_PER_LOOK_AT_CLOCK; work < sliceWork && (done = step()) > 0;) {
      if ((work += done) < nextLook) continue;
      if (clock.elapsedMs() - startMs >= this.sliceMs) break;
      nextLook = work + WORK_PER_LOOK_AT_CLOCK;
    }
    this.pacing.spentMs += clock.elapsedMs() - startMs;
    return done > 0;
  }
}
