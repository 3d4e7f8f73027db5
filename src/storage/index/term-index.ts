/**
 * An index whose postings are the rows of a hidden table, which is flushed, masked and compacted like any other. It
 * has no log of its own: a replay of the table's changes derives them again. A posting's key is
 *
 *     token (8), 0 (2), term, 0x01, the entry's key
 *
 * The token is the term's hash, or where ranges are asked for, its first bytes. A posting is killed by masking it, with
 * no tombstone: one that comes back with a lost mask is merely stale.
 */
import { Slice } from '../../base/slice.ts';
import { Writer } from '../../base/writer.ts';
import { Cell, FOREVER, ROW_MARKER, writeSize } from '../../rows/cell.ts';
import type { Changes } from '../../rows/changes.ts';
import { beginEntry, endEntry, endKey, Entry } from '../../rows/entry.ts';
import { EVERYTHING, PARTITION_HEADER_BYTES, type Span, TOKEN_BYTES } from '../../rows/keys.ts';
import { textOf, writeText } from '../../rows/lookup.ts';
import { writeToken } from '../../rows/murmur3.ts';
import type { Index } from '../../schema/indexes.ts';
import { buildTable, type Table } from '../../schema/table.ts';
import { BLOB } from '../../types/types.ts';
import { Cancelled } from '../rewrite/pace.ts';
import { ALL_ENTRIES, Cursor } from '../run/cursor.ts';
import type { Source } from '../source.ts';
import type { TableStore } from '../table-store.ts';
import { type IndexParts, LocalIndex } from './local-index.ts';
import type { Posting } from './postings.ts';

const SEPARATOR = 0x01;
/** A posting's one name, after its size (1): the lengths of the term (4) and of the row's key (4). */
const NAME_BYTES = 8;
const SAMPLED_SHARE = 1 / 16;

/** Its name and id give the folder of the index's files. */
export function hiddenTableOf({ keyspace }: Table, { id, name }: Index): Table {
  const columns = [{ name: 'term', type: BLOB, kind: 'partition_key' }] as const;
  return buildTable({ id, keyspace, name: `${name.slice(0, 40)}_index`, columns });
}

/** Truncation gives a table another number, and so another index. */
export function signatureOf(tableNumber: number, index: Index): string {
  return `${tableNumber} ${index.id}`;
}

export class TermIndex extends LocalIndex {
  /** What the last `scan` left unread. */
  rest: Span | undefined = undefined;
  private readonly out = new Writer(8 * 1024);
  private readonly cell = new Cell();
  private readonly change = { entry: new Entry(), deletesSpan: false };
  private readonly suffix = new Slice();
  private readonly cursors = new WeakMap<Source, Cursor>();
  private disowned = false;
  private dice = 0;

  constructor(
    parts: IndexParts,
    table: TableStore,
    index: Index,
    readonly store: TableStore,
  ) {
    super(parts, table, index);
    this.ready = parts.manifest.state.tables[store.number]?.builtFor !== undefined;
    this.cell.slot = ROW_MARKER;
  }

  /** Its memtables push back on writers along with the others. */
  get isBehind(): boolean {
    return false;
  }

  async catchUp(): Promise<void> {
    await this.parts.sweeper.catchUp();
    await this.parts.flusher.makeRoom();
  }

  disown(): Promise<void> {
    this.disowned = true;
    return this.record();
  }

  override prepare(changes: Changes, group: number): void {
    if (!this.started) {
      const flushedGroup = ({ number }: TableStore): number =>
        this.parts.manifest.state.tables[number]?.flushedGroup ?? 0;
      if (!this.ready || group <= flushedGroup(this.store)) return;
      // The values that this change replaced are gone, and their postings cannot be told from it.
      if (group <= flushedGroup(this.table)) this.doubt();
    }
    super.prepare(changes, group);
  }

  /** The postings of one term whose entries lie between two keys. */
  spanOfTerm(term: string, from: string, to: string): Span {
    return { from: this.cutKey(term, from), to: this.cutKey(term, to) };
  }

  spanOfTerms(from: string, to: string): Span {
    return { from: this.cutKey(from), to: this.cutKey(to) };
  }

  /** Up to `count` postings of a span, as far as one slice of work goes. Some may be stale. */
  scan(span: Span, nowSeconds: number, count = Infinity): Posting[] {
    this.store.wholeSources();
    const scanner = this.store.sweepScanner;
    const { row } = scanner;
    const { key, names } = row;
    const found: Posting[] = [];
    scanner.work = this.parts.tuning.sliceWork;
    scanner.open(span, false, nowSeconds);
    while (scanner.next()) {
      const text = textOf(this.suffix.moveTo(key.view, key.start + PARTITION_HEADER_BYTES, key.end));
      const termLength = names.view.getInt32(names.start + 1);
      found.push({
        term: text.slice(0, termLength),
        entry: text.slice(termLength + 1),
        rowKeyLength: names.view.getInt32(names.start + 5),
        liveUntil: row.liveUntil(),
      });
      if (found.length >= count) scanner.work = 0;
    }
    this.rest = scanner.rest();
    return found;
  }

  /** False for a posting that turns out to be stale. A restart forgets doubts, so some are checked even without any. */
  passes(posting: Posting): boolean {
    this.dice = (Math.imul(this.dice, 1664525) + 1013904223) >>> 0;
    if ((!this.inDoubt && this.dice > SAMPLED_SHARE * 2 ** 32) || this.confirm(posting)) return true;
    if (!this.inDoubt) this.doubt();
    return false;
  }

  /** Each posting tells the table's state at that moment, so it is dated after all others, whatever clients chose. */
  protected post({ term, entry, rowKeyLength, liveUntil }: Posting, group: number): void {
    const { out, cell, store } = this;
    if (cell.stamp === 0) cell.stamp = Math.max(0, ...store.sources.map(({ stats }) => stats.newestStamp));
    cell.timestamp = cell.stamp = Math.max(cell.stamp + 1, Math.floor(this.clock.nowMs()) * 1000);
    cell.expiresAt = liveUntil === FOREVER ? 0 : liveUntil;
    const start = beginEntry(out);
    this.writeKey(term, entry);
    endKey(out, start);
    writeSize(out, 1 + NAME_BYTES);
    writeSize(out, NAME_BYTES);
    out.i32(term.length);
    out.i32(rowKeyLength);
    cell.encode(out, undefined);
    endEntry(out, start);
    const bytes = out.cut();
    this.change.entry.load(bytes.view, bytes.start);
    this.parts.flusher.sizeBytes += store.apply(this.change, group);
  }

  protected kill({ term, entry }: Posting, group: number): void {
    const { out, store } = this;
    // The commit log has to keep the change until a flush has stored the masks.
    store.memtableFor(group);
    this.writeKey(term, entry);
    out.u8(0);
    const next = out.cut();
    const key = next.prefix(next.length - 1);
    for (const source of store.maskable) {
      if (!source.mayHold(key)) continue;
      let cursor = this.cursors.get(source);
      if (cursor === undefined) this.cursors.set(source, (cursor = new Cursor(source.entries)));
      cursor.reset();
      if (cursor.seek(key, next, false, ALL_ENTRIES) && cursor.lower(0)) source.noteMasked(key, key);
    }
  }

  protected async complete(): Promise<void> {
    await this.parts.flusher.flush(this.store);
    await this.record();
  }

  protected async audit(): Promise<void> {
    for (let rest: Span | undefined = EVERYTHING; rest; await this.pause()) {
      const found = this.scan(rest, 0, this.parts.tuning.sliceWork / 8);
      rest = this.rest;
      for (const posting of found) this.confirm(posting);
    }
  }

  /** Whether the table bears a posting out. If not, no later scan meets it. */
  private confirm(posting: Posting): boolean {
    if (this.postings.of(posting.entry)?.term === posting.term) return true;
    this.kill(posting, this.parts.flusher.appliedGroup);
    return false;
  }

  private async record(): Promise<void> {
    try {
      await this.parts.manifest.updateTable(this.store.number, (record) => {
        if (this.closed) throw new Cancelled();
        const isWhole = !this.disowned && !this.spoiled;
        return { ...record, builtFor: isWhole ? signatureOf(this.table.number, this.index) : undefined };
      });
    } catch (error) {
      if (!(error instanceof Cancelled)) throw error;
    }
  }

  private cutKey(term: string, entry?: string): Slice {
    this.writeKey(term, entry);
    return this.out.cut();
  }

  /** Without an `entry`, the position before all of the term's postings. */
  private writeKey(term: string, entry: string | undefined): void {
    const { out } = this;
    const offset = out.length;
    out.reserve(TOKEN_BYTES);
    out.u16(0);
    writeText(term, out);
    const at = out.placeOf(offset);
    const termAt = at + PARTITION_HEADER_BYTES;
    if (!this.postings.terms.ranged) writeToken(out.view, termAt, termAt + term.length, at);
    else for (let i = 0; i < TOKEN_BYTES; i++) out.bytes[at + i] = i < term.length ? term.charCodeAt(i) : 0;
    if (entry === undefined) return;
    out.u8(SEPARATOR);
    writeText(entry, out);
  }
}
