/**
 * Coordinates reads that use an index. Enough replicas for the consistency level each name the rows that match in their
 * own copy, and the union of those is read in the ordinary way. A value that wins the reconciliation is on one of them,
 * so no row is missed, and the read's filters drop whatever only a stale replica named.
 */
import type { Consistency } from '../../base/consistency.ts';
import { andThen } from '../../base/eventually.ts';
import { Writer } from '../../base/writer.ts';
import { isEmpty, partitionOf, type Span } from '../../rows/keys.ts';
import { type Candidates, cutText, type Lookup, PAST, textOf, type TextSpan } from '../../rows/lookup.ts';
import type { LiveRow, ReadCommand, ReadStats, RowSink, Verdict } from '../../rows/read.ts';
import type { Table } from '../../schema/table.ts';
import type { Search } from '../../storage/index/search.ts';
import type { Local } from '../local.ts';
import { gather } from '../net/gather.ts';
import { answer, type Verb } from '../net/verb.ts';
import type { Reads } from '../read/reads.ts';
import type { Rebuilder } from '../repair/rebuilder.ts';
import { Quorum } from '../ring/owners.ts';
import { READ_TIMEOUT_MS } from '../timing.ts';

const FIND: Verb<[table: number, lookup: Lookup, search: Search], Candidates> = {
  name: 'find',
  timeoutMs: READ_TIMEOUT_MS,
  fenced: true,
};

const MAX_CANDIDATES = 5000;
/** A range is costly to set up, so it joins terms only once they alone have named this many rows. */
const CANDIDATES_BEFORE_RANGES = 256;
/** Other replicas are asked too when one has not answered by then. */
const PATIENCE_MS = 500;

export class IndexReads {
  private readonly out = new Writer();

  constructor(
    private readonly local: Local,
    private readonly reads: Reads,
    rebuilder: Rebuilder,
  ) {
    local.peers.handle(FIND, ([number, lookup, search]) =>
      andThen(rebuilder.readable(number), () =>
        andThen(local.store.find(local.wholeTableOf(number), lookup, search), (candidates) => {
          local.wholeTableOf(number);
          return answer(candidates);
        }),
      ),
    );
  }

  /** The command's spans must be in key order. */
  async read(command: ReadCommand, lookup: Lookup, consistency: Consistency, sink: RowSink): Promise<ReadStats> {
    const { table, nowSeconds, rowsWanted = Infinity } = command;
    const stats: ReadStats = { liveRows: 0, deadEntries: 0, sstables: 0, candidates: 0 };
    const wanted = command.spans
      .filter((span) => !isEmpty(span))
      .map(({ from, to }) => [textOf(from), textOf(to)] as const);
    const relay = new Relay(sink);
    const end = wanted.at(-1)?.[1] ?? '';
    let limit = Math.min(rowsWanted, MAX_CANDIDATES);
    let at = wanted.at(0)?.[0] ?? '';
    for (let named = 0; at < end && relay.verdict !== 'stop'; limit = Math.min(4 * limit, MAX_CANDIDATES)) {
      const early = named < CANDIDATES_BEFORE_RANGES ? withoutRanges(lookup) : lookup;
      const search: Search = {
        span: [at, end],
        limit: early === lookup ? limit : Math.min(limit, CANDIDATES_BEFORE_RANGES),
        nowSeconds,
      };
      const answers = await this.local.acrossFences(() => this.find(table, early, search, consistency));
      const through = answers.reduce((least, each) => (each.through < least ? each.through : least), end);
      const spans = this.overlap(unionOf(answers, at, through), wanted);
      const read = await this.reads.read({ ...command, spans }, consistency, relay);
      named += search.limit;
      stats.candidates! += spans.length;
      stats.unaided ??= answers.find(({ unaided }) => unaided)?.unaided;
      stats.fromReplicas ||= read.fromReplicas;
      stats.liveRows += read.liveRows;
      stats.deadEntries += read.deadEntries + answers.reduce((sum, { stale = 0 }) => sum + stale, 0);
      stats.sstables = Math.max(stats.sstables, read.sstables);
      at = relay.resumeAt(through);
    }
    return stats;
  }

  /** Asks each replica once for all of its ranges, and so few that every range has its consistency level. */
  private async find(table: Table, lookup: Lookup, search: Search, consistency: Consistency): Promise<Candidates[]> {
    const { local } = this;
    const { self, env } = local;
    const ranges = local.placementOf(table).split(this.spanOf(search.span));
    const owners = [...new Set(ranges.map((range) => range.owners))];
    const reached = owners.map((each) => local.reach(each, consistency));
    const quorum = new Quorum(
      consistency,
      reached.flatMap((each) => each.quorum.demands),
    );
    const alive = [...new Set(reached.flatMap((each) => each.alive))];
    const preferred = alive.includes(self) ? [self, ...alive.filter((member) => member !== self)] : alive;
    const targets = quorum.pick(preferred);
    const spare = preferred.filter(
      (member) => !targets.includes(member) && quorum.demands.some(({ members }) => members.includes(member)),
    );
    // Two cells of a row may each be current on only one of the replicas, and then none of them sees both match.
    const reconciles = reached.some(({ quorum: { demands } }) => demands.length > 1 || demands[0].needed > 1);
    const asked = reconciles && lookup.kind === 'match' ? { ...lookup, probes: lookup.probes.slice(0, 1) } : lookup;
    const number = local.numberOf(table);
    const { replies } = await gather(
      targets,
      quorum,
      'read',
      (member) => local.peers.ask(member, FIND, [number, asked, search]),
      { members: spare, afterMs: PATIENCE_MS, clock: env.clock },
    );
    return replies.map(({ value }) => value);
  }

  /** What two lists of spans, each in order, have in common. */
  private overlap(found: readonly TextSpan[], wanted: readonly TextSpan[]): Span[] {
    const spans: Span[] = [];
    for (let i = 0, j = 0; i < found.length && j < wanted.length;) {
      const from = found[i][0] > wanted[j][0] ? found[i][0] : wanted[j][0];
      const to = found[i][1] < wanted[j][1] ? found[i++][1] : wanted[j++][1];
      if (from < to) spans.push(this.spanOf([from, to]));
    }
    return spans;
  }

  private spanOf([from, to]: TextSpan): Span {
    return { from: cutText(from, this.out), to: cutText(to, this.out) };
  }
}

/** Carries a sink's verdict from one read to the next. The first row of each says that it starts a partition. */
class Relay implements RowSink {
  verdict: Verdict = 'continue';
  private pastSkipped = '';

  constructor(private readonly sink: RowSink) {}

  accept(row: LiveRow): Verdict {
    this.verdict = this.sink.accept(row);
    if (this.verdict === 'skip-partition') this.pastSkipped = textOf(partitionOf(row.key)) + PAST;
    return this.verdict;
  }

  /** Where the next read begins, given where the last one ended. */
  resumeAt(through: string): string {
    return this.pastSkipped > through ? this.pastSkipped : through;
  }
}

function withoutRanges(lookup: Lookup): Lookup {
  if (lookup.kind !== 'match') return lookup;
  const probes = lookup.probes.filter(({ kind }) => kind === 'term');
  return probes.length === 0 || probes.length === lookup.probes.length ? lookup : { kind: 'match', probes };
}

/** In order and apart, from `start` up to `end`. */
function unionOf(answers: readonly Candidates[], start: string, end: string): TextSpan[] {
  const union: TextSpan[] = [];
  let at = start;
  for (const [from, to] of answers.flatMap(({ spans }) => spans).toSorted((a, b) => (a[0] < b[0] ? -1 : 1))) {
    const piece = [from > at ? from : at, to < end ? to : end] as const;
    if (piece[0] >= piece[1]) continue;
    union.push(piece);
    at = piece[1];
  }
  return union;
}
