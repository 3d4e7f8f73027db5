/** The file that says how far a copy has got. It may lag behind, but is never ahead of what the destination has. */
import { existsSync, readFileSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { messageOf } from '../../base/errors.ts';
import { UsageError } from '../failures.ts';

const FORMAT = 'cenotaph copy 1';
const SAVE_INTERVAL_MS = 1000;

export interface TableProgress {
  rows: number;
  /** By range: true when it is done, or else the paging state after its last written page, in base 64. */
  readonly ranges: Partial<Record<number, string | true>>;
}

interface Saved {
  readonly format: string;
  readonly tables: Partial<Record<string, TableProgress>>;
}

export class Checkpoint {
  private readonly saved: Saved = { format: FORMAT, tables: {} };
  private savedMs = 0;

  constructor(readonly path: string) {
    if (!existsSync(path)) return;
    try {
      this.saved = JSON.parse(readFileSync(path, 'utf8')) as Saved;
      if (this.saved.format !== FORMAT) throw new Error('it has another format');
    } catch (error) {
      throw new UsageError(`Cannot resume from ${path}: ${messageOf(error)}. Remove it, or name another with --state`);
    }
  }

  /** `id` must differ for a table that was dropped and made again, on either side. */
  of(id: string): TableProgress {
    return (this.saved.tables[id] ??= { rows: 0, ranges: {} });
  }

  saveIfDue(): void {
    if (performance.now() - this.savedMs >= SAVE_INTERVAL_MS) this.save();
  }

  save(): void {
    writeFileSync(`${this.path}.tmp`, JSON.stringify(this.saved), { mode: 0o600, flush: true });
    renameSync(`${this.path}.tmp`, this.path);
    this.savedMs = performance.now();
  }

  remove(): void {
    rmSync(this.path, { force: true });
  }
}
