/** Sends imported rows in small batches, many at a time, and finds out which rows of a refused batch are at fault. */
import { BATCH_BYTES, BATCH_ROWS, retrying, weightOf } from '../../client/bulk.ts';
import type { Bound } from '../../client/client.ts';
import { ConnectionError, ErrorCode, hasCode } from '../../client/errors.ts';
import { Window } from '../../client/window.ts';
import { failureText } from '../failures.ts';
import type { Progress } from '../progress.ts';
import { hasCounters } from './binder.ts';
import type { CopyJob } from './command.ts';
import type { CsvRecord } from './records.ts';
import type { Rejects } from './rejects.ts';

const BATCHES_IN_FLIGHT = 128;

export interface Entry extends Bound {
  readonly file: string;
  readonly record: CsvRecord;
}

interface Outcome {
  readonly entries: readonly Entry[];
  readonly error?: unknown;
}

export class Loader {
  /** An error that every further row would meet too. */
  fatal: unknown;
  /** How much of the input has been read, where that is known. */
  share: number | undefined;
  private readonly window = new Window<Outcome[]>(BATCHES_IN_FLIGHT, (outcomes) => this.take(outcomes));
  private readonly counts: boolean;
  private readonly attempts: number;
  private batch: Entry[] = [];
  private batchBytes = 0;

  constructor(
    private readonly job: CopyJob,
    private readonly progress: Progress,
    private readonly rejects: Rejects,
  ) {
    this.counts = hasCounters(job);
    // A write that timed out may have happened, and a second would add to a counter or a list again.
    const repeatable = !this.counts && !job.columns.some(({ declared }) => declared.startsWith('list<'));
    this.attempts = repeatable ? job.options.maxattempts : 1;
  }

  /** The caller must wait for the promise, if there is one. */
  add(entry: Entry): Promise<void> | undefined {
    const bytes = weightOf(entry);
    const isFull =
      this.batch.length === (this.job.options.maxbatchsize ?? BATCH_ROWS) || this.batchBytes + bytes > BATCH_BYTES;
    const room = isFull ? this.flush() : undefined;
    this.batch.push(entry);
    this.batchBytes += bytes;
    return room;
  }

  flush(): Promise<void> | undefined {
    const { batch, batchBytes } = this;
    this.batch = [];
    this.batchBytes = 0;
    return batch.length > 0 ? this.window.add(this.send(batch), batchBytes) : undefined;
  }

  async finish(): Promise<void> {
    await this.flush();
    await this.window.drain();
  }

  private async send(entries: readonly Entry[]): Promise<Outcome[]> {
    const { client, consistency } = this.job.session;
    try {
      await retrying(this.attempts, () => client.batch(this.counts ? 'counter' : 'unlogged', entries, consistency));
      return [{ entries }];
    } catch (error) {
      if (entries.length === 1 || !hasCode(error, ErrorCode.INVALID)) return [{ entries, error }];
      return (await Promise.all(entries.map((entry) => this.send([entry])))).flat();
    }
  }

  private take(outcomes: readonly Outcome[]): void {
    for (const { entries, error } of outcomes) {
      if (error === undefined) {
        this.progress.add(entries.length, this.share);
        continue;
      }
      if (error instanceof ConnectionError || hasCode(error, ErrorCode.UNAUTHORIZED)) this.fatal = error;
      for (const { file, record } of entries) this.rejects.add('insert', file, record, failureText(error));
    }
  }
}
