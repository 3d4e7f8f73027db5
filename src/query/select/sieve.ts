/** Passes on only the rows that meet a statement's filters and, for DISTINCT, only the first of each partition. */
import { type Filter, type Judge, judgeOf } from '../../rows/filter.ts';
import type { LiveRow, RowSink, Verdict } from '../../rows/read.ts';

export class Sieve implements RowSink {
  private readonly judges: readonly Judge[];

  constructor(
    filters: readonly Filter[],
    private readonly distinct: boolean,
    private readonly next: RowSink,
  ) {
    this.judges = filters.map(judgeOf);
  }

  accept(row: LiveRow): Verdict {
    for (const judge of this.judges) {
      const judgement = judge(row);
      if (judgement !== 'match') return judgement;
    }
    const verdict = this.next.accept(row);
    return this.distinct && verdict === 'continue' ? 'skip-partition' : verdict;
  }
}
