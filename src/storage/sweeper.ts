/**
 * Fills masks in the background. A write that may kill entries elsewhere, or be dead on arrival, leaves its span here,
 * and the sweep scans it: a scan masks what it finds superseded.
 */
import { messageOf } from '../base/errors.ts';
import { Signal } from '../base/signal.ts';
import { compareSlices } from '../base/slice.ts';
import { nowSeconds } from '../env/clock.ts';
import type { Env } from '../env/env.ts';
import type { Span } from '../rows/keys.ts';
import { SEEK_WORK } from './read/reader.ts';
import type { Scanner } from './read/scanner.ts';
import type { Tuning } from './tuning.ts';

export interface Sweepable {
  readonly sweepScanner: Scanner;
}

interface Task extends Span {
  readonly table: Sweepable;
}

export class Sweeper {
  private waiting: Task[] = [];
  /** The batch under way, with the least key last. */
  private batch: Task[] = [];
  private batchesDone = 0;
  private scheduled = false;
  private readonly progress = new Signal();

  constructor(
    private readonly env: Env,
    private readonly tuning: Tuning,
  ) {}

  add(table: Sweepable, { from, to }: Span): void {
    this.waiting.push({ table, from, to });
    this.schedule();
  }

  get isBehind(): boolean {
    return this.waiting.length + this.batch.length > this.tuning.sweepBacklog;
  }

  async catchUp(): Promise<void> {
    while (this.isBehind) await this.progress.wait();
  }

  /** Resolves once every span added so far has been swept. */
  async drain(): Promise<void> {
    const target = this.batchesDone + Math.sign(this.batch.length) + Math.sign(this.waiting.length);
    while (this.batchesDone < target) await this.progress.wait();
  }

  /** Sweeps one slice of a span, and returns what is left of it. */
  sweep(table: Sweepable, span: Span, work: number): Span | undefined {
    const scanner = table.sweepScanner;
    scanner.work = work;
    try {
      scanner.open(span, false, nowSeconds(this.env.clock));
      while (scanner.next());
      return scanner.rest();
    } catch (error) {
      this.env.log.error(`Dead rows could not be masked: ${messageOf(error)}`);
      return undefined;
    }
  }

  private schedule(): void {
    if (this.scheduled) return;
    this.scheduled = true;
    this.env.clock.defer(() => {
      this.scheduled = false;
      this.runSlice();
      this.progress.notify();
      if (this.batch.length + this.waiting.length > 0) this.schedule();
    });
  }

  private runSlice(): void {
    if (this.batch.length === 0) {
      this.batch = this.waiting.toSorted((a, b) => compareSlices(b.from, a.from));
      this.waiting = [];
    }
    const { batch } = this;
    // Twice a read's share, to keep up with the writes of one turn.
    for (let work = 2 * this.tuning.sliceWork; work > 0 && batch.length > 0;) {
      const task = batch.pop()!;
      const { table } = task;
      const rest = this.sweep(table, task, work);
      if (rest) batch.push({ table, from: rest.from, to: rest.to });
      work = table.sweepScanner.work - SEEK_WORK / 2;
    }
    if (batch.length === 0) this.batchesDone++;
  }
}
