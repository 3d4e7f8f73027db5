/** Answers other nodes' reads: with live rows, and when those disagree, with all that it holds of some rows. */
import { andThen, type Eventually } from '../../base/eventually.ts';
import type { Slice } from '../../base/slice.ts';
import type { Cell } from '../../rows/cell.ts';
import { ChangeWriter } from '../../rows/changes.ts';
import { isWithinPartition, Keys, partitionOf, type Span } from '../../rows/keys.ts';
import type { LiveRow, Verdict } from '../../rows/read.ts';
import type { Table } from '../../schema/table.ts';
import type { MergedScan } from '../../storage/read/merged-scan.ts';
import type { Local } from '../local.ts';
import { answer, type Message, type SpanJson, spansFromJson, type Verb } from '../net/verb.ts';
import type { Rebuilder } from '../repair/rebuilder.ts';
import { READ_TIMEOUT_MS } from '../timing.ts';
import type { Unconfirmed } from '../write/unconfirmed.ts';
import { spansThrough } from './spans.ts';

type ReadArgs = [
  table: number,
  spans: SpanJson[],
  reversed: boolean,
  nowSeconds: number,
  limit: number,
  /** The answer ends with the row that takes it past this. */
  maxBytes: number,
  withDeletions: boolean,
];

/** The bytes are that many of encoded rows, then unconfirmed deletions as changes. */
export type ReadAnswer = [rowBytes: number, exhausted: boolean];

export const READ: Verb<ReadArgs, ReadAnswer> = { name: 'read', timeoutMs: READ_TIMEOUT_MS, fenced: true };
/** Answers with changes. */
export const READ_WHOLE: Verb<[table: number, spans: SpanJson[]], null> = {
  name: 'read-whole',
  timeoutMs: READ_TIMEOUT_MS,
  fenced: true,
};

export class ReplicaReads {
  private readonly writers: ChangeWriter[] = [];

  constructor(
    private readonly local: Local,
    private readonly unconfirmed: Unconfirmed,
    private readonly rebuilder: Rebuilder,
  ) {}

  serve(): void {
    const { local, rebuilder } = this;
    local.peers.handle(READ, (args) => andThen(rebuilder.readable(args[0]), () => this.read(args)));
    local.peers.handle(READ_WHOLE, ([number, spans]) =>
      andThen(rebuilder.readable(number), () => this.readWhole(number, spansFromJson(spans))),
    );
  }

  private read([number, spansJson, reversed, nowSeconds, limit, maxBytes, withDeletions]: ReadArgs): Eventually<
    Message<ReadAnswer>
  > {
    const table = this.local.wholeTableOf(number);
    const spans = spansFromJson(spansJson);
    const out = this.writers.pop() ?? new ChangeWriter();
    let last: Slice | undefined;
    const accept = (row: LiveRow): Verdict => {
      row.encode(out);
      if (--limit > 0 && out.length < maxBytes) return 'continue';
      last = row.key.prefix();
      return 'stop';
    };
    return andThen(this.local.store.read({ table, spans, reversed, nowSeconds }, { accept }), () => {
      this.local.wholeTableOf(number);
      const rowBytes = out.length;
      if (withDeletions)
        this.addDeletions(table, number, last ? spansThrough(table, spans, last, reversed) : spans, out);
      const reply = answer<ReadAnswer>([rowBytes, last === undefined], out.cut());
      if (this.writers.length === 0) this.writers.push(out);
      return reply;
    });
  }

  private addDeletions(table: Table, number: number, spans: readonly Span[], out: ChangeWriter): void {
    if (!this.unconfirmed.inDoubt) {
      for (const span of spans) for (const change of this.unconfirmed.within(number, span)) out.slice(change);
      return;
    }
    const { synced } = this.local.marks.at;
    const scan = this.local.store.scan(table, synced);
    const keys = new Keys(table);
    const statics = spans.filter(isWithinPartition).map(({ from }) => keys.staticRow(partitionOf(from)));
    for (const span of table.clustering.length > 0 ? [...statics, ...spans] : spans) {
      copySpan(scan, span, number, out, (cell) => cell.mortal && cell.stamp > synced, synced);
    }
  }

  private readWhole(number: number, spans: readonly Span[]): Message<null> {
    const scan = this.local.store.scan(this.local.wholeTableOf(number), -Infinity);
    const out = new ChangeWriter();
    for (const span of spans) copySpan(scan, span, number, out, () => true, -Infinity);
    return answer(null, out.cut());
  }
}

function copySpan(
  scan: MergedScan,
  span: Span,
  number: number,
  out: ChangeWriter,
  wanted: (cell: Cell) => boolean,
  fragmentsAfter: number,
): void {
  const { entry } = scan;
  scan.open(span);
  while (scan.nextEntry() > 0) {
    for (let place = entry.count - 1; place >= 0; place--) if (!wanted(entry.cells[place])) entry.remove(place);
    out.addEntry(number, entry);
  }
  for (let fragment = scan.nextFragment(); fragment; fragment = scan.nextFragment()) {
    if (fragment.stamp > fragmentsAfter) out.addFragment(number, fragment);
  }
}
