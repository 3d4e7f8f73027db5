/** What a copy tells its user: results on standard output, and notes and problems on standard error. */
import type { Streams } from '../session.ts';

export class Report {
  /** How many things were not carried or did not match. */
  problems = 0;

  constructor(readonly streams: Pick<Streams, 'stdout' | 'stderr'>) {}

  result(line: string): void {
    this.streams.stdout.write(`${line}\n`);
  }

  note(line: string): void {
    this.streams.stderr.write(`${line}\n`);
  }

  problem(line: string): void {
    this.problems++;
    this.note(line);
  }
}
