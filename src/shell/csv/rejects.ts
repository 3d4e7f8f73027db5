/** Reports each row that could not be imported by its line, and keeps it in a file that COPY FROM can read. */
import { closeSync, existsSync, openSync, renameSync, statSync, writeFileSync } from 'node:fs';
import type { Progress } from '../progress.ts';
import { expandHome } from '../text-input.ts';
import { escapeText } from '../values.ts';
import type { CopyJob } from './command.ts';
import { csvLine } from './quoting.ts';
import type { CsvRecord } from './records.ts';

const MAX_REASON_LENGTH = 400;

export class Rejects {
  /** Set once there are too many. */
  excess: string | undefined;
  /** Each file's header. The kept rows come under it, so that the command that failed can read them. */
  readonly headers = new Map<string, readonly string[]>();
  private lastHeader = '';
  private readonly counts = { parse: 0, insert: 0 };
  private readonly path: string;
  private descriptor: number | undefined;

  constructor(
    private readonly job: CopyJob,
    private readonly progress: Progress,
  ) {
    this.path = expandHome(job.options.errfile ?? `import_${job.table.keyspace}_${job.table.name}.err`);
  }

  add(stage: 'parse' | 'insert', file: string, { line, fields }: CsvRecord, reason: string): void {
    const { session, options } = this.job;
    this.progress.clear();
    const shown = reason.length > MAX_REASON_LENGTH ? `${reason.slice(0, MAX_REASON_LENGTH)}...` : reason;
    session.fail(`Failed to import 1 rows: ${shown.replace(/\p{Cc}/gu, escapeText)}`, `${file}:${line}:`);
    if (fields.length > 0) this.keep(file, fields);
    const limit = options[`max${stage}errors`];
    if (++this.counts[stage] > limit) this.excess = `Exceeded maximum number of ${stage} errors ${limit}`;
  }

  close(): void {
    const count = this.counts.parse + this.counts.insert;
    const kept = this.descriptor === undefined ? '' : `; failed rows written to ${this.path}`;
    if (count > 0) this.job.session.fail(`Failed to process ${count} rows${kept}`);
    if (this.descriptor !== undefined) closeSync(this.descriptor);
  }

  private keep(file: string, fields: readonly string[]): void {
    const { options } = this.job;
    const titles = this.headers.get(file);
    const header = titles ? csvLine(titles, options) : '';
    const text = (header === this.lastHeader ? '' : header) + csvLine(fields, options);
    this.lastHeader = header;
    writeFileSync((this.descriptor ??= this.create()), text);
  }

  private create(): number {
    // It may be the very file that is being imported.
    if (existsSync(this.path) && statSync(this.path).isFile()) renameSync(this.path, `${this.path}.${Date.now()}`);
    return openSync(this.path, 'w');
  }
}
