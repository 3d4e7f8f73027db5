/** Walks what a replica holds of some spans within a window of stamps, a step at a time, while writes go on. */
import type { Slice } from '../../base/slice.ts';
import type { Floor } from '../../rows/cell.ts';
import type { Span } from '../../rows/keys.ts';
import type { MergedEntry } from '../../rows/merged-entry.ts';
import type { MergedScan } from '../../storage/read/merged-scan.ts';
import { SEEK_WORK } from '../../storage/read/reader.ts';
import type { Local } from '../local.ts';

/** The rows that two replicas compare. */
export interface Scope {
  readonly table: number;
  /** In order. */
  readonly spans: readonly Span[];
  readonly afterStamp: number;
  readonly upToStamp: number;
}

export interface Visitor {
  /** It may edit the entry. */
  entry(entry: MergedEntry): void;
  fragment(fragment: Span & Floor): void;
}

export const STEP_WORK = 1024;

export class TableScan {
  /** Each span is walked twice: for its entries, then for its fragments. */
  private pass = 0;
  private rest: Span | undefined = undefined;

  constructor(
    private readonly local: Local,
    private readonly scope: Scope,
  ) {}

  get isOver(): boolean {
    return this.pass === 2 * this.scope.spans.length;
  }

  step(visitor: Visitor): void {
    const { table, spans, afterStamp } = this.scope;
    const scan = this.local.store.scan(this.local.tableOf(table), afterStamp);
    for (let work = STEP_WORK; work > 0 && !this.isOver; work -= SEEK_WORK) {
      const span = this.rest ?? spans[this.pass >>> 1];
      scan.open(span);
      const from =
        this.pass % 2 === 0 ? this.visitEntries(scan, visitor, work) : this.visitFragments(scan, visitor, work);
      this.rest = from && { from, to: span.to };
      if (from) return;
      this.pass++;
    }
  }

  /** Returns where to go on, unless it reached the end. */
  private visitEntries(scan: MergedScan, visitor: Visitor, work: number): Slice | undefined {
    const { entry } = scan;
    for (let done = scan.nextEntry(); done > 0; done = scan.nextEntry()) {
      entry.keepStamped(this.scope.afterStamp, this.scope.upToStamp);
      if (entry.count > 0) visitor.entry(entry);
      const next = (work -= done) > 0 ? undefined : scan.nextRow;
      if (next) return next;
    }
    return undefined;
  }

  private visitFragments(scan: MergedScan, visitor: Visitor, work: number): Slice | undefined {
    for (let fragment = scan.nextFragment(); fragment; fragment = scan.nextFragment()) {
      if (fragment.stamp > this.scope.afterStamp && fragment.stamp <= this.scope.upToStamp) visitor.fragment(fragment);
      if (--work <= 0) return fragment.to;
    }
    return undefined;
  }
}
