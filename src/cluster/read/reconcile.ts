/**
 * Turns the answers of several replicas into one, and repairs them before it is given: whatever a quorum read has
 * shown, no later one can contradict.
 */
import { compareSlices, type Slice } from '../../base/slice.ts';
import { Writer } from '../../base/writer.ts';
import { Changes, joinChanges } from '../../rows/changes.ts';
import { Keys, partitionOf, sharesPartition, type Span } from '../../rows/keys.ts';
import type { LiveRow, ReadCommand, Verdict } from '../../rows/read.ts';
import { RowStream } from '../../rows/row-stream.ts';
import { ScratchTable } from '../../storage/scratch-table.ts';
import type { Local } from '../local.ts';
import type { Member } from '../metadata/state.ts';
import { gather, type Gathered } from '../net/gather.ts';
import { type Message, spansToJson } from '../net/verb.ts';
import { type Owners, Quorum } from '../ring/owners.ts';
import { Delivery } from '../write/delivery.ts';
import { READ_WHOLE, type ReadAnswer } from './replica-reads.ts';
import { indexOf } from './spans.ts';

/** Rows in the read's order, and where the next chunk starts. */
export interface Chunk {
  readonly rows: Slice;
  readonly exhausted: boolean;
  /** The row up to which the spans are done, if that is beyond the last of `rows`. */
  readonly doneThrough?: Slice;
}

export class Reconciliation {
  /** All who answered must take part in whatever follows. */
  private readonly everyone: Quorum;
  private readonly members: readonly Member[];

  /** The command's spans all belong to `owners`. */
  constructor(
    private readonly local: Local,
    private readonly command: ReadCommand,
    private readonly owners: Owners,
    private readonly answers: Gathered<Message<ReadAnswer>>,
    { consistency }: Quorum,
  ) {
    const members = (this.members = answers.members);
    this.everyone = new Quorum(consistency, [{ members, needed: members.length }]);
  }

  async run(): Promise<Chunk> {
    const { replies } = this.answers;
    const rows = replies.map(({ value, bytes }) => bytes.prefix(value[0]));
    const exhausted = replies.map(({ value }) => value[1]);
    const deletions = replies.map(({ value, bytes }) =>
      changesIn(bytes.prefix().moveTo(bytes.view, bytes.start + value[0], bytes.end)),
    );
    if (deletions.some((some) => some.length > 0)) await this.repair(deletions);
    const agree = rows.every((each, i) => exhausted[i] === exhausted[0] && compareSlices(each, rows[0]) === 0);
    return agree ? { rows: rows[0], exhausted: exhausted[0] } : this.resolve(rows, exhausted);
  }

  /** Fetches all that the replicas hold of the rows that any showed, as far as all of them have scanned. */
  private async resolve(rows: readonly Slice[], exhausted: readonly boolean[]): Promise<Chunk> {
    const { local, command, members } = this;
    const keys = rows.map((bytes) => this.keysIn(bytes));
    const ends = keys.filter((_, i) => !exhausted[i]).map((shown) => shown[shown.length - 1]);
    const bound = ends.toSorted(this.inReadOrder).at(0);
    const disputed = keys.flat().filter((key) => bound === undefined || this.inReadOrder(key, bound) <= 0);
    const args = [local.numberOf(command.table), spansToJson(this.spansOf(disputed))] as const;
    const wholes = await gather(members, this.everyone, 'read', (member) =>
      local.peers.ask(member, READ_WHOLE, [...args]),
    );
    const versions = members.map((member) => wholes.replies[wholes.members.indexOf(member)].bytes);
    await this.repair(versions.map(changesIn));

    const merged = new ScratchTable(command.table, local.env.clock);
    for (const changes of versions) merged.apply({ changes });
    const out = new Writer();
    let doneThrough = bound;
    const accept = (row: LiveRow): Verdict => {
      // The partition may have rows beyond the bound, and then its static row is not shown alone.
      if (row.staticOnly && bound && sharesPartition(bound, row.key)) doneThrough = undefined;
      else row.encode(out);
      return 'continue';
    };
    await merged.read(command, { accept });
    return { rows: out.cut(), exhausted: bound === undefined, doneThrough };
  }

  /** Sends each member the changes that others listed and it did not. */
  private async repair(listed: readonly (readonly Slice[])[]): Promise<void> {
    const { local, owners, members } = this;
    const known = listed.map(
      (changes) => new Map(changes.map((change) => [change.toBuffer().toString('latin1'), change])),
    );
    const union = new Map(known.flatMap((each) => [...each]));
    await gather(members, this.everyone, 'read', async (member) => {
      const own = known[members.indexOf(member)];
      const missing = [...union].filter(([name]) => !own.has(name)).map(([, change]) => change);
      // With three replicas, two that have a deletion are a quorum. With more, the receiver sees to the rest.
      const holders = members.length === 2 ? members.filter((other) => other !== member) : [];
      if (missing.length > 0)
        await new Delivery(local, { owners, changes: joinChanges(missing) }, true, holders).copyTo(member);
    });
  }

  private keysIn(rows: Slice): Slice[] {
    const keys = [];
    for (const stream = new RowStream(this.command.table, rows); stream.next();) keys.push(stream.view.key.prefix());
    return keys;
  }

  /** The rows and their partitions' static rows, once each. */
  private spansOf(rowKeys: readonly Slice[]): Span[] {
    const { table } = this.command;
    const keys = new Keys(table);
    const spans = rowKeys.map((key) => keys.under(key));
    if (table.columns.some(({ kind }) => kind === 'static'))
      spans.push(...rowKeys.map((key) => keys.staticRow(partitionOf(key))));
    return spans
      .toSorted((a, b) => compareSlices(a.from, b.from))
      .filter((span, i, sorted) => i === 0 || compareSlices(sorted[i - 1].from, span.from) !== 0);
  }

  private readonly inReadOrder = (a: Slice, b: Slice): number => {
    const { spans, reversed } = this.command;
    return (spans.length > 1 && indexOf(spans, a) - indexOf(spans, b)) || (reversed ? -1 : 1) * compareSlices(a, b);
  };
}

function changesIn(bytes: Slice): Slice[] {
  const all = [];
  for (const changes = new Changes(bytes); changes.next();) all.push(changes.change);
  return all;
}
