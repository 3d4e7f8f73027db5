/**
 * Finds the rows that meet several probes, in key order. Each probe is a stream of postings, and each stream in turn
 * leaps to where the others stand. The generators here yield where the search should let other work run.
 */
import { PARTITION_HEADER_BYTES, type Span, STATIC_ROW, TOKEN_BYTES } from '../../rows/keys.ts';
import { type Candidates, PAST, type Probe, type TextSpan } from '../../rows/lookup.ts';
import { SEEK_WORK } from '../read/reader.ts';
import type { Posting } from './postings.ts';
import type { TermIndex } from './term-index.ts';

export interface Search {
  readonly span: TextSpan;
  /** The most spans to find. */
  readonly limit: number;
  readonly nowSeconds: number;
}

/** Postings of one term are read this many at a time. */
const TERM_BATCH = 128;
/** Those of a range are not in key order, so all are read, and this many with the least keys are kept. */
const RANGE_BATCH = 16_384;
/** A range with no more postings than this is always worth sorting. */
const FEW_POSTINGS = 256;
/** Reading a row that an index names costs about as much as scanning this many. */
const ROW_LOOKUP_COST = 8;
/** A search then answers with what it has, long before its coordinator would give up on it. */
const MAX_STEPS = 50_000;

class Stream {
  head: Posting | undefined = undefined;
  /** Set when a scan of the table would find the rows sooner, or the index is gone. */
  useless = false;
  private batch: Posting[] = [];
  private next = 0;
  private isLast = false;

  constructor(
    readonly index: TermIndex,
    private readonly probe: Probe,
    private readonly search: Search,
  ) {}

  /** Goes to the first posting whose rows end after `at`. False if that takes a `refill`. */
  leap(at: string): boolean {
    const start = this.startOf(at);
    while (this.next < this.batch.length && this.batch[this.next].entry < start) this.next++;
    this.head = this.batch.at(this.next);
    return this.head !== undefined || this.isLast;
  }

  drop(): void {
    this.next++;
  }

  *refill(at: string): Generator<void> {
    const { index, probe, search } = this;
    const [from, to] = [this.startOf(at), search.span[1]];
    const isRange = probe.kind === 'range';
    const wanted = isRange ? RANGE_BATCH : Math.min(search.limit, TERM_BATCH);
    let rest: Span | undefined = isRange
      ? index.spanOfTerms(probe.from, probe.to)
      : index.spanOfTerm(probe.term, from, to);
    let budget = isRange ? this.rangeBudget() : Infinity;
    let found: Posting[] = [];
    let isCut = false;
    for (;;) {
      const some = index.scan(rest, search.nowSeconds, isRange ? budget + 1 : wanted);
      rest = index.rest;
      for (const posting of some) if (posting.entry >= from && posting.entry < to) found.push(posting);
      if ((this.useless = (budget -= some.length) < 0)) return;
      if (isRange && (rest === undefined || found.length > 2 * wanted)) {
        isCut ||= found.length > wanted;
        found = found.toSorted((a, b) => (a.entry < b.entry ? -1 : 1)).slice(0, wanted);
      }
      if (rest === undefined || (!isRange && found.length > 0)) break;
      yield;
      if ((this.useless = !index.ready)) return;
    }
    this.batch = found;
    this.next = 0;
    this.isLast = rest === undefined && !isCut;
  }

  /** A static cell's posting stands for its whole partition, and comes before the rows. */
  private startOf(at: string): string {
    const length = partitionLengthOf(at);
    const isInside = at.length >= length && at[length] !== PAST;
    return isInside && this.index.postings.terms.column.kind === 'static' ? at.slice(0, length) : at;
  }

  /** With `m` postings in range among `n` rows, the index costs `m` steps, and a scan `limit * n / m`. */
  private rangeBudget(): number {
    const { span, limit } = this.search;
    let entries = 0;
    let partitions = 0;
    for (const source of this.index.table.sources) {
      entries += source.stats.entries;
      partitions += source.partitions;
    }
    const length = partitionLengthOf(span[0]);
    if (span[0].length >= length && span[1].startsWith(span[0].slice(0, length))) entries /= Math.max(partitions, 1);
    return Math.max(FEW_POSTINGS, Math.min(entries / ROW_LOOKUP_COST, Math.sqrt(limit * entries)));
  }
}

export function* findMatches(
  probes: readonly (readonly [TermIndex, Probe])[],
  search: Search,
  sliceWork: number,
): Generator<void, Candidates> {
  const [start, end] = search.span;
  const spans: TextSpan[] = [];
  let streams = probes.map(([index, probe]) => new Stream(index, probe, search));
  let at = start;
  let stale = 0;
  const stepsPerSlice = Math.ceil(sliceWork / SEEK_WORK);
  for (let step = 1; at < end && spans.length < search.limit && step < MAX_STEPS; step++) {
    if (step % stepsPerSlice === 0) yield;
    const isUseless = ({ useless, index }: Stream): boolean => useless || !index.ready;
    if (streams.some(isUseless)) streams = streams.filter((stream) => !isUseless(stream));
    if (streams.length === 0) return { spans: [...spans, [at, end]], through: end, unaided: 'most rows may match' };
    const spent = streams.find((stream) => !stream.leap(at));
    if (spent) {
      yield* spent.refill(at);
      continue;
    }

    let [from, to] = [at, end];
    for (const { head } of streams) {
      if (head === undefined) return { spans, through: end, stale };
      const rows = rowsOf(head);
      if (rows[0] > from) from = rows[0];
      if (rows[1] < to) to = rows[1];
    }
    if (from >= to) {
      at = from;
      continue;
    }
    const refuted = streams.find(({ index, head }) => !index.passes(head!));
    if (refuted) {
      refuted.drop();
      stale++;
    } else {
      spans.push([from, to]);
      at = to;
    }
  }
  return { spans, through: at < end ? at : end, stale };
}

/** The posting's row, or for one of a static row, its partition. */
export function rowsOf({ entry, rowKeyLength }: Pick<Posting, 'entry' | 'rowKeyLength'>): TextSpan {
  const length = partitionLengthOf(entry);
  const key = entry.slice(0, rowKeyLength > length && entry.charCodeAt(length) === STATIC_ROW ? length : rowKeyLength);
  return [key, key + PAST];
}

/** Not a number for a bound that is only a token. */
function partitionLengthOf(key: string): number {
  return PARTITION_HEADER_BYTES + 256 * key.charCodeAt(TOKEN_BYTES) + key.charCodeAt(TOKEN_BYTES + 1);
}
