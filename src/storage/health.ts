/** Whether the disk can still be trusted with writes. A full disk passes; a failed sync does not. */
import type { StorageError } from '../base/errors.ts';
import type { Env } from '../env/env.ts';
import { SyncError, writeFailure } from './failures.ts';

const REPEAT_LOG_MS = 60_000;

export class Health {
  private fatal: SyncError | undefined = undefined;
  private logged = { message: '', atMs: 0 };

  constructor(
    private readonly env: Env,
    private readonly directory: string,
  ) {}

  get isSound(): boolean {
    return this.fatal === undefined;
  }

  check(): void {
    if (this.fatal) throw this.fatal;
  }

  /** Logs a failure to write, and returns the error to give to whoever asked for the write. */
  report(cause: unknown): StorageError {
    const error = writeFailure(cause, this.directory);
    if (error instanceof SyncError) this.fatal ??= error;
    const atMs = this.env.clock.elapsedMs();
    if (error.message !== this.logged.message || atMs > this.logged.atMs + REPEAT_LOG_MS) {
      this.logged = { message: error.message, atMs };
      this.env.log.error(error.message);
    }
    return error;
  }

  /** Runs a job that writes to the disk. */
  async guard<T>(job: () => Promise<T>): Promise<T> {
    this.check();
    try {
      return await job();
    } catch (cause) {
      throw this.report(cause);
    }
  }
}
