/** What the executions of one statement have done to one table. */
import type { Written } from '../../query/observer.ts';
import type { Span } from '../../rows/keys.ts';
import type { ReadCommand, ReadStats } from '../../rows/read.ts';
import { noDead, totalOf } from './dead-counts.ts';
import type { WriterReport } from './report.ts';

/** Enough of a read to go through it again. */
export interface ReadSample {
  readonly spans: readonly Span[];
  readonly reversed: boolean;
  readonly rows: number;
}

const SAMPLES = 3;
const SAMPLE_EVERY = 256;
const SAMPLE_SPANS = 4;
const SAMPLE_KEY_BYTES = 512;
/** The driver's usual page, in which Cassandra reads an aggregate's rows. */
const PAGE_ROWS = 5000;
const MAX_COLUMNS = 32;
const KINDS = { 'delete-rows': 'row', 'delete-ranges': 'range', 'delete-partitions': 'partition' } as const;

export class StatementRecord {
  executions = 0;
  /** Some execution stood for others that were not looked at. */
  estimated = false;
  /** The ledger has made room by forgetting it. */
  dropped = false;
  readonly samples: ReadSample[] = [];
  private reads = 0;
  private readonly wrote = noDead();
  private readonly nulled = new Set<string>();
  private readonly overwritten = new Set<string>();
  private longestTtl = 0;
  private strayNulls = 0;
  private readonly asksForNulls: boolean;

  constructor(
    readonly table: number,
    readonly text: string,
  ) {
    this.asksForNulls = /^DELETE|^UPDATE.*= ?null\b/i.test(text);
  }

  get weight(): number {
    return Math.max(this.executions, totalOf(this.wrote));
  }

  get writer(): WriterReport | undefined {
    const { text: statement, executions, estimated, longestTtl, strayNulls, wrote } = this;
    if (totalOf(wrote) === 0) return undefined;
    const columns = { nulled: [...this.nulled], overwritten: [...this.overwritten] };
    return { statement, executions, estimated, wrote: { ...wrote }, longestTtl, strayNulls, ...columns };
  }

  addRead(command: ReadCommand, { liveRows }: ReadStats, weight: number): void {
    this.executions += weight;
    if (weight > 1) this.estimated = true;
    const read = this.reads++;
    if ((read >= SAMPLES && read % SAMPLE_EVERY !== 0) || command.lookup) return;
    const spans = command.spans
      .slice(0, SAMPLE_SPANS)
      .filter(({ from, to }) => Math.max(from.length, to.length) <= SAMPLE_KEY_BYTES)
      .map(({ from, to }) => ({ from: from.copy(), to: to.copy() }));
    const rows = Math.min(Math.max(command.rowsWanted ?? PAGE_ROWS, liveRows), PAGE_ROWS);
    this.samples[read % SAMPLES] = { spans, reversed: command.reversed, rows };
  }

  addWrite({ kind, targets, ttl, deleted, assignments }: Written, weight: number): void {
    const { wrote } = this;
    this.executions += weight;
    if (weight > 1) this.estimated = true;
    if (kind !== 'insert' && kind !== 'update') {
      wrote[KINDS[kind]] += targets * weight;
      return;
    }
    let erased = 0;
    for (let i = 0; deleted !== undefined && i < deleted.length; i++) {
      const { column, how } = deleted[i];
      const isCollection = how !== 'element' && column.type.multiCell !== undefined && column.type.kind !== 'native';
      if (isCollection) wrote.collection += weight;
      else wrote.cell += weight;
      if (how !== 'overwrite') erased++;
      if (how === 'element') continue;
      const names = how === 'whole' ? this.nulled : this.overwritten;
      if (names.size < MAX_COLUMNS) names.add(column.name);
      if (how === 'whole' && !this.asksForNulls && (kind === 'insert' || assignments > 1)) this.strayNulls += weight;
    }
    // A table's default TTL also comes with a statement that only deletes.
    if (ttl === 0 || (kind === 'update' && erased >= assignments * targets)) return;
    wrote.expired += targets * weight;
    this.longestTtl = Math.max(this.longestTtl, ttl);
  }
}
