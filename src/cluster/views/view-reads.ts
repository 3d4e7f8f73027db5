/** Reads a view: its stored rows, then the base rows that they point to, both at the level asked for. */
import type { Consistency } from '../../base/consistency.ts';
import { andThen, type Eventually } from '../../base/eventually.ts';
import { compareSlices, type Slice } from '../../base/slice.ts';
import { Writer } from '../../base/writer.ts';
import { nextTurn } from '../../env/clock.ts';
import { joinChanges } from '../../rows/changes.ts';
import { sharesPartition, type Span } from '../../rows/keys.ts';
import { textOf } from '../../rows/lookup.ts';
import type { LiveRow, ReadCommand, ReadStats, RowSink, Verdict } from '../../rows/read.ts';
import { RowStream } from '../../rows/row-stream.ts';
import type { Table } from '../../schema/table.ts';
import { RowFinder } from '../../storage/read/row-finder.ts';
import type { Local } from '../local.ts';
import type { Reads } from '../read/reads.ts';
import { spansAfter } from '../read/spans.ts';
import type { Owners } from '../ring/owners.ts';
import { Join, type Lookup } from './join.ts';
import type { Pointers } from './pointers.ts';
import type { Projection } from './projection.ts';

/** Base rows are held in memory a chunk at a time. */
const MAX_CHUNK_ROWS = 256;

export class ViewReads {
  private readonly out = new Writer();

  constructor(
    private readonly local: Local,
    private readonly reads: Reads,
    private readonly pointers: Pointers,
  ) {}

  read(projection: Projection, asked: ReadCommand, consistency: Consistency, sink: RowSink): Eventually<ReadStats> {
    const { marks, store, isAlone } = this.local;
    const command = { ...asked, table: projection.table };
    if (!isAlone) return this.readInChunks(projection, command, consistency, sink);
    marks.settleAlone();
    const { nowSeconds } = command;
    const finder = new RowFinder(store.storeOf(projection.base));
    const lookup: Lookup = (stored) => finder.find(projection.target(stored), nowSeconds);
    const join = new Join(projection, this.pointers, marks.at.settled, lookup, sink);
    return andThen(this.reads.read(command, consistency, join), (stats) => statsOf(join, stats));
  }

  private async readInChunks(
    projection: Projection,
    command: ReadCommand,
    consistency: Consistency,
    sink: RowSink,
  ): Promise<ReadStats> {
    const { table, reversed, nowSeconds } = command;
    const { marks, env } = this.local;
    let baseRow: LiveRow | undefined;
    const join = new Join(projection, this.pointers, marks.at.settled, () => baseRow, sink);
    let { spans, rowsWanted = MAX_CHUNK_ROWS } = command;
    for (; ; rowsWanted *= 2) {
      rowsWanted = Math.min(rowsWanted, MAX_CHUNK_ROWS);
      const stored: Slice[] = [];
      const targets: Span[] = [];
      const accept = (row: LiveRow): Verdict => {
        targets.push(projection.target(row));
        return stored.push(this.encode(row)) < rowsWanted ? 'continue' : 'stop';
      };
      const stats = await this.reads.read({ ...command, spans, rowsWanted }, consistency, { accept });
      const found = await this.fetch(projection.base, targets, nowSeconds, consistency);

      const storedRows = streamOf(table, stored, nowSeconds);
      const baseRows = streamOf(projection.base, found, nowSeconds);
      const row = storedRows.view;
      let last: Slice | undefined;
      let verdict: Verdict = 'continue';
      for (let i = 0; storedRows.next(); i++) {
        baseRow = found[i] && baseRows.next() ? baseRows.view : undefined;
        if (verdict === 'skip-partition' && sharesPartition(last!, row.key)) continue;
        last = row.key.prefix();
        verdict = join.accept(row);
        if (verdict === 'stop') break;
      }
      if (!last || verdict === 'stop' || stored.length < rowsWanted) return statsOf(join, stats);
      spans = spansAfter(table, spans, last, reversed, verdict === 'skip-partition');
      await nextTurn(env.clock);
    }
  }

  /** Each target's live row, if it has one, in one read for each set of owners. */
  private async fetch(
    table: Table,
    targets: readonly Span[],
    nowSeconds: number,
    consistency: Consistency,
  ): Promise<(Slice | undefined)[]> {
    const groups = new Map<Owners, Span[]>();
    for (const span of targets.toSorted((a, b) => compareSlices(a.from, b.from))) {
      const owners = this.local.ownersOf(table, span.from);
      const group = groups.get(owners);
      if (!group) groups.set(owners, [span]);
      else if (compareSlices(group[group.length - 1].from, span.from) !== 0) group.push(span);
    }
    const rows = new Map<string, Slice>();
    const accept = (row: LiveRow): Verdict => {
      if (!row.staticOnly) rows.set(textOf(row.key), this.encode(row));
      return 'continue';
    };
    const read = async (spans: Span[]) =>
      this.reads.read({ table, spans, reversed: false, nowSeconds }, consistency, { accept });
    await Promise.all(Array.from(groups.values(), read));
    return targets.map(({ from }) => rows.get(textOf(from)));
  }

  private encode(row: LiveRow): Slice {
    row.encode(this.out);
    return this.out.cut();
  }
}

function streamOf(table: Table, encoded: readonly (Slice | undefined)[], nowSeconds: number): RowStream {
  const stream = new RowStream(table, joinChanges(encoded.filter((row) => row !== undefined)));
  stream.view.nowSeconds = nowSeconds;
  return stream;
}

function statsOf({ liveRows, staleRows }: Join, { deadEntries, sstables }: ReadStats): ReadStats {
  return { liveRows, deadEntries: deadEntries + staleRows, sstables };
}
