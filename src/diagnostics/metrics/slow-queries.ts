/** Logs the statements that take long, without their values. */
import type { Env } from '../../env/env.ts';
import type { Observer, Origin, WriteKind, Written } from '../../query/observer.ts';
import type { ReadCommand, ReadStats } from '../../rows/read.ts';
import { maskLiterals } from '../masking.ts';

/** A stalled node makes every request slow, and must not be slowed further by its log. */
const LINES_A_SECOND = 10;

export class SlowQueries implements Observer {
  /** Those that were not logged included. */
  count = 0;
  private second = 0;
  private lines = 0;
  private unlogged = 0;
  private readonly thresholdMs: number;

  /** A threshold of zero logs nothing. */
  constructor(
    private readonly env: Env,
    thresholdMs: number,
  ) {
    this.thresholdMs = thresholdMs || Infinity;
  }

  read(origin: Origin, _command: ReadCommand, stats: ReadStats, tookMs: number): void {
    if (tookMs < this.thresholdMs) return;
    this.log(origin, tookMs, { liveRows: stats.liveRows, tombstones: stats.deadEntries, sstables: stats.sstables });
  }

  wrote(_kind: WriteKind, statements: readonly Written[], sizeBytes: number, tookMs: number): void {
    if (tookMs < this.thresholdMs || statements.length === 0) return;
    this.log(statements[0].origin, tookMs, { statements: statements.length, sizeBytes });
  }

  private log({ text, table }: Origin, exactMs: number, counts: Record<string, number>): void {
    const second = Math.floor(this.env.clock.elapsedMs() / 1000);
    if (second !== this.second) [this.second, this.lines] = [second, 0];
    this.count++;
    if (++this.lines > LINES_A_SECOND) {
      this.unlogged++;
      return;
    }
    const [statement, tookMs] = [maskLiterals(text), Math.round(exactMs)];
    const all = { ...counts, ...(this.unlogged > 0 && { unloggedBefore: this.unlogged }) };
    const listed = Object.entries(all).map((entry) => entry.join('='));
    this.unlogged = 0;
    this.env.log.warn(`Slow query: <${statement}>, time ${tookMs} msec (${listed.join(', ')})`, {
      event: 'slow-query',
      statement,
      keyspace: table.keyspace,
      table: table.name,
      tookMs,
      ...all,
    });
  }
}
