/** `COPY FROM`: streams CSV files into a table. A bad row is reported and set aside, and the rest go on. */
import { readdir, stat } from 'node:fs/promises';
import { basename, dirname, join } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import { messageOf } from '../../base/errors.ts';
import { failureText, UsageError } from '../failures.ts';
import { Progress } from '../progress.ts';
import { expandHome, openBytes, textOf } from '../text-input.ts';
import { Binder } from './binder.ts';
import { announce, type CopyJob } from './command.ts';
import { isHeader, isTitle, mappingOf } from './header.ts';
import { Loader } from './loader.ts';
import { BrokenCsvError, type CsvRecord, recordsOf } from './records.ts';
import { Rejects } from './rejects.ts';

const MAX_TITLE_LINES = 10;
const RATE_SLACK_MS = 20;

export async function importCsv(job: CopyJob, inline: AsyncIterable<string> | undefined): Promise<void> {
  const paths = job.path === undefined ? [] : await pathsOf(job.path);
  const work = new Import(job);
  try {
    if (inline) await work.load('<stdin>', inline);
    for (const path of paths) await work.loadFile(path);
  } finally {
    await work.finish();
  }
}

class Import {
  private readonly progress: Progress;
  private readonly rejects: Rejects;
  private readonly loader: Loader;
  private readonly startMs = performance.now();
  private announced = false;
  private files = 0;
  private skipped = 0;
  private taken = 0;

  constructor(private readonly job: CopyJob) {
    this.progress = new Progress(job.session.streams.stderr);
    this.rejects = new Rejects(job, this.progress);
    this.loader = new Loader(job, this.progress, this.rejects);
  }

  async loadFile(path: string): Promise<void> {
    const [bytes, { size }] = [await openBytes(path), await stat(expandHome(path))];
    const { loader } = this;
    async function* measured() {
      let read = 0;
      for await (const chunk of bytes) {
        loader.share = size > 0 ? (read += chunk.length) / size : undefined;
        yield chunk;
      }
    }
    await this.load(path, textOf(measured(), this.job.options.encoding, 'ENCODING'));
  }

  async load(file: string, text: AsyncIterable<string>): Promise<void> {
    const { job, loader, rejects } = this;
    const { options, session } = job;
    let binder: Binder | undefined;
    let line = 0;
    this.files++;
    try {
      for await (const records of recordsOf(text, options)) {
        for (const record of records) {
          line = record.line;
          if (this.taken === options.maxrows) return;
          if (rejects.excess) throw new UsageError(rejects.excess);
          if (loader.fatal) throw loader.fatal;
          if (!record.fault && record.fields.every((field) => field.trim() === '')) continue;
          if (!binder) {
            if (options.header && record.fault) throw new UsageError(record.fault);
            if (options.header && line <= MAX_TITLE_LINES && isTitle(job, record.fields)) {
              session.warn(`${file}:${line}:Skipped a title above the header`);
              continue;
            }
            binder = await this.start(options.header ? record.fields : undefined);
            if (options.header) {
              rejects.headers.set(file, record.fields);
              continue;
            }
            if (options.skiprows === 0 && isHeader(job, record.fields)) {
              throw new UsageError('This line names the columns. Use WITH HEADER = true');
            }
          }
          const room = this.take(file, record, binder);
          if (room) await room;
          if (options.ingestrate) await this.keepRate(options.ingestrate);
        }
        session.interruption.signal.throwIfAborted();
      }
    } catch (error) {
      const where = `${file}:${error instanceof BrokenCsvError ? error.line : Math.max(line, 1)}`;
      throw new UsageError(`Stopped at ${where}: ${failureText(error)}`);
    }
  }

  async finish(): Promise<void> {
    const { progress } = this;
    await this.loader.finish();
    progress.clear();
    this.rejects.close();
    this.job.session.say(
      `${progress.rows} rows imported from ${this.files} files in ${progress.elapsed} (${this.skipped} skipped).`,
    );
  }

  private start(header: readonly string[] | undefined): Promise<Binder> {
    const mapping = mappingOf(this.job, header);
    const columns = mapping.filter((column) => column !== undefined);
    if (!this.announced) announce(this.job, columns);
    this.announced = true;
    return Binder.create(this.job, mapping);
  }

  private take(file: string, record: CsvRecord, binder: Binder): Promise<void> | undefined {
    if (this.skipped < this.job.options.skiprows) {
      this.skipped++;
      return undefined;
    }
    this.taken++;
    let bound;
    try {
      if (record.fault) throw new UsageError(record.fault);
      bound = binder.bind(record.fields);
    } catch (error) {
      this.rejects.add('parse', file, record, `ParseError - ${messageOf(error)}`);
      return undefined;
    }
    return this.loader.add({ prepared: bound.prepared, values: bound.values, file, record });
  }

  private async keepRate(rowsPerSecond: number): Promise<void> {
    const aheadMs = this.startMs + (this.taken * 1000) / rowsPerSecond - performance.now();
    if (aheadMs > RATE_SLACK_MS) await setTimeout(aheadMs);
  }
}

/** A list with commas, whose file names may have `*` and `?`. A path that exists is taken as it is. */
async function pathsOf(written: string): Promise<string[]> {
  if (await stat(expandHome(written)).catch(() => false)) return [written];
  const paths: string[] = [];
  for (const path of written.split(',').map((each) => each.trim())) {
    if (!/[*?]/.test(basename(path))) {
      paths.push(path);
      continue;
    }
    const source = basename(path).replace(/[^\w]/g, (char) => (char === '*' ? '.*' : char === '?' ? '.' : `\\${char}`));
    const names = (await readdir(expandHome(dirname(path)))).filter((name) => new RegExp(`^${source}$`).test(name));
    if (names.length === 0) throw new UsageError(`Can't open '${path}' for reading: no matching file found`);
    paths.push(...names.sort().map((name) => join(dirname(path), name)));
  }
  return paths;
}
