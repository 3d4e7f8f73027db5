/**
 * Coordinates reads. One that this node can answer alone goes straight to its store. Any other is fetched in chunks,
 * range by range, and filters and limits apply only to rows that are reconciled.
 */
import type { Consistency } from '../../base/consistency.ts';
import { ShortfallError } from '../../base/errors.ts';
import type { Eventually } from '../../base/eventually.ts';
import type { Slice } from '../../base/slice.ts';
import { isEmpty, isWithinPartition, partitionOf, sharesPartition, type Span } from '../../rows/keys.ts';
import type { ReadCommand, ReadStats, RowSink } from '../../rows/read.ts';
import { RowStream } from '../../rows/row-stream.ts';
import type { Table } from '../../schema/table.ts';
import type { Local } from '../local.ts';
import type { Member } from '../metadata/state.ts';
import { gather } from '../net/gather.ts';
import { spansToJson } from '../net/verb.ts';
import type { Owners } from '../ring/owners.ts';
import { READ_TIMEOUT_MS } from '../timing.ts';
import { type Chunk, Reconciliation } from './reconcile.ts';
import { READ } from './replica-reads.ts';
import { spansAfter } from './spans.ts';

const USUAL_CHUNK_ROWS = 1000;
const MAX_CHUNK_ROWS = 10_000;
const MAX_CHUNK_SPANS = 256;
/** The reads that run share this, so that many at once take small chunks rather than much memory. */
const ALL_CHUNKS_BYTES = 16 * 2 ** 20;
const MAX_CHUNK_BYTES = 2 ** 20;
const MIN_CHUNK_BYTES = 8 * 1024;
/** What a read holds besides its calls and chunks. */
const READ_OVERHEAD_BYTES = 4 * 1024;
/** Unless a table says otherwise, a replica is slow once it takes this many times the recent mean. */
const SLOW_FACTOR = 4;
const MIN_SLOW_MS = 10;

interface Fetched extends Chunk {
  /** Those that were asked for, and those that are still to be. */
  readonly asked: readonly Span[];
  readonly later: readonly Span[];
}

export class Reads {
  private meanMs = 0;
  private fetching = 0;

  constructor(
    private readonly local: Local,
    /** Whether a replica is known to have missed writes. */
    private readonly lags: (member: Member) => boolean,
  ) {}

  get heldBytes(): number {
    return this.fetching * READ_OVERHEAD_BYTES;
  }

  read(command: ReadCommand, consistency: Consistency, sink: RowSink): Eventually<ReadStats> {
    if (this.canServeAlone(command, consistency)) return this.local.store.read(command, sink);
    return this.readFromReplicas(command, consistency, sink);
  }

  private canServeAlone({ table, spans }: ReadCommand, consistency: Consistency): boolean {
    const { local } = this;
    const { self } = local;
    const placement = local.placementOf(table);
    const isEnough = (owners: Owners): boolean =>
      !owners.next && owners.quorum(consistency, self.datacenter).isMetBy([self]);
    if (!local.isAlone && (this.lags(self) || local.marks.at.rebuilding.length > 0)) return false;
    if (placement.ranges.length === 1) return isEnough(placement.ranges[0].owners);
    return spans.every((span) => placement.split(span).every(({ owners }) => isEnough(owners)));
  }

  private async readFromReplicas(command: ReadCommand, consistency: Consistency, sink: RowSink): Promise<ReadStats> {
    const { table, reversed, rowsWanted = Infinity } = command;
    const { clock } = this.local.env;
    const stats = { liveRows: 0, deadEntries: 0, sstables: 0, fromReplicas: true };
    let spans: readonly Span[] = command.spans.filter((span) => !isEmpty(span));
    let limit = Math.min(rowsWanted === Infinity ? USUAL_CHUNK_ROWS : rowsWanted, MAX_CHUNK_ROWS);
    let partition: Slice | undefined;
    let skipping = false;
    let progressMs = clock.elapsedMs();

    while (spans.length > 0) {
      let chunk: Fetched;
      this.fetching++;
      try {
        chunk = await this.local.acrossFences(() => this.fetch({ ...command, spans }, consistency, limit));
      } finally {
        this.fetching--;
      }
      const stream = new RowStream(table, chunk.rows);
      const { view } = stream;
      view.nowSeconds = command.nowSeconds;
      let last: Slice | undefined;
      while (stream.next()) {
        last = view.key;
        view.startsPartition = partition === undefined || !sharesPartition(partition, last);
        if (view.startsPartition) partition = partitionOf(last);
        else if (skipping) continue;
        stats.liveRows++;
        const verdict = sink.accept(view);
        if (verdict === 'stop') return stats;
        skipping = verdict === 'skip-partition';
      }

      const done = chunk.doneThrough ?? last;
      const isSkipped = (key: Slice): boolean => skipping && sharesPartition(partition!, key);
      const rest = chunk.exhausted
        ? []
        : done
          ? spansAfter(table, chunk.asked, done, reversed, isSkipped(done))
          : chunk.asked;
      spans = [...rest, ...chunk.later].filter((span) => !isWithinPartition(span) || !isSkipped(span.from));
      if (!chunk.exhausted && !skipping) limit = Math.min(2 * limit, MAX_CHUNK_ROWS);
      if (last || chunk.exhausted) progressMs = clock.elapsedMs();
      if (clock.elapsedMs() > progressMs + READ_TIMEOUT_MS) {
        throw new ShortfallError(
          'Operation timed out while repairing rows that a replica had missed',
          'read',
          consistency,
          0,
          1,
        );
      }
    }
    return stats;
  }

  /** Reads the first of the spans, as far as they have the same owners. */
  private async fetch(command: ReadCommand, consistency: Consistency, limit: number): Promise<Fetched> {
    const { local } = this;
    const { clock } = local.env;
    const { table, reversed, nowSeconds } = command;
    const { owners, asked, later } = this.firstRange(table, command.spans);
    const { quorum, alive } = local.reach(owners, consistency);
    const number = local.numberOf(table);
    const preferred = alive.toSorted((a, b) => this.distanceTo(a, number) - this.distanceTo(b, number));
    const targets = quorum.pick(preferred);
    const spare = preferred.filter(
      (member) => !targets.includes(member) && quorum.demands.some(({ members }) => members.includes(member)),
    );
    const spans = spansToJson(asked);
    const maxBytes = Math.max(MIN_CHUNK_BYTES, Math.min(Math.floor(ALL_CHUNKS_BYTES / this.fetching), MAX_CHUNK_BYTES));
    const startMs = clock.elapsedMs();
    const answers = await gather(
      targets,
      quorum,
      'read',
      (member) =>
        local.peers.ask(member, READ, [
          number,
          spans,
          reversed,
          nowSeconds,
          limit,
          maxBytes,
          owners.all.length > 2 && targets.length > 1,
        ]),
      { members: spare, afterMs: this.patienceMs(table), clock },
    );
    this.meanMs += (clock.elapsedMs() - startMs - this.meanMs) / 64;
    const chunk = await new Reconciliation(
      local,
      { table, spans: asked, reversed, nowSeconds },
      owners,
      answers,
      quorum,
    ).run();
    // A peer's answer may have shown that this node was restored from a backup.
    if (answers.members.includes(local.self) && local.marks.at.rebuilding.includes(number)) {
      return this.fetch(command, consistency, limit);
    }
    return { rows: chunk.rows, exhausted: chunk.exhausted, doneThrough: chunk.doneThrough, asked, later };
  }

  private firstRange(table: Table, spans: readonly Span[]): { owners: Owners; asked: Span[]; later: Span[] } {
    const placement = this.local.placementOf(table);
    const owners = placement.ownersOf(spans[0].from);
    const asked: Span[] = [];
    for (const span of spans.slice(0, MAX_CHUNK_SPANS)) {
      const range = placement.rangeOf(span.from);
      if (range.owners !== owners) break;
      const rest = { from: range.to, to: span.to };
      if (!isEmpty(rest))
        return {
          owners,
          asked: [...asked, { from: span.from, to: range.to }],
          later: [rest, ...spans.slice(asked.length + 1)],
        };
      asked.push(span);
    }
    return { owners, asked, later: spans.slice(asked.length) };
  }

  private distanceTo(member: Member, number: number): number {
    const { self, marks } = this.local;
    if (member === self && marks.at.rebuilding.includes(number)) return Infinity;
    const apart = member === self ? 0 : member.datacenter !== self.datacenter ? 8 : member.rack !== self.rack ? 2 : 1;
    return apart + (this.lags(member) || member.status === 'joining' ? 4 : 0);
  }

  /** How long to wait for a replica before another is asked too. */
  private patienceMs({ options }: Table): number {
    const policy = options.speculative_retry.toUpperCase();
    if (policy === 'NEVER' || policy === 'NONE') return Infinity;
    if (policy === 'ALWAYS') return 0;
    return /^[\d.]+MS$/.test(policy) ? parseFloat(policy) : Math.max(MIN_SLOW_MS, SLOW_FACTOR * this.meanMs);
  }
}
