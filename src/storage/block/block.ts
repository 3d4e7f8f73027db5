/**
 * A leaf of an SSTable: consecutive entries, stored by column. Nothing is decoded until it is asked for, so a read
 * pays only for the columns that it selects, and only as far as its last row.
 *
 *     counts      entries, their mean size, the least `liveUntil`, the first expiry of any value
 *     partitions  how many, their keys, and unless each entry has its own, a stream of each entry's
 *     keys        what follows the partition, and a stream of how much of that goes beyond the row's key
 *     liveUntil   a stream
 *     names       a stream of how many each entry has; then a column of first names, one of second names, and so on
 *     versions    the same for each entry's distinct versions: timestamp (8), stamp (8), ttl (4), expiry (4)
 *     cells       how many slots; for each its number, a stream of states, and a column of values
 *     padding     four bytes, so that bits can be read a word at a time; zero, which no page ends with
 *
 * A state is 0 without a cell, and otherwise which of the entry's versions it has, from 1, negated for a deletion.
 */
import { getInt64 } from '../../base/int64.ts';
import { compareSlices, NO_BYTES, Slice, viewOf } from '../../base/slice.ts';
import { Writer } from '../../base/writer.ts';
import { type Cell, FOREVER, NO_TIMESTAMP, writeSize } from '../../rows/cell.ts';
import { type Entry, ENTRY_HEADER_BYTES } from '../../rows/entry.ts';
import type { MergedEntry } from '../../rows/merged-entry.ts';
import { type LeafStore, Node, prefixOfWord } from '../run/node.ts';
import { BlockInput, MAX_ENTRIES, SpareWords } from './input.ts';
import { Stream } from './stream.ts';
import { Column, ONE, Plain, readValues, type Values } from './values.ts';

const VERSION_BYTES = 24;
const MAX_UNFOLDED_BYTES = 32 * 1024;
const FEW_VISITS = 8;
/** What the objects of a column take, with its streams. */
const COLUMN_OVERHEAD_BYTES = 640;

/** Where a node's blocks put what they decode. */
export class BlockScratch {
  /** For keys and values that are handed out, and so never change. */
  readonly lasting = new Writer();
  readonly passing = new Writer();
  readonly spares = new SpareWords();
  readonly slice = new Slice();
  readonly version = new DataView(new ArrayBuffer(VERSION_BYTES));
}

export class Block extends Node {
  /** By position in the key. An element's path comes last. */
  readonly names: readonly Column[];
  /** By slot. */
  readonly cells: (Column | undefined)[] = [];
  private readonly input: BlockInput;
  private readonly decodedBytes: number;
  private readonly meanBytes: number;
  private shortestLife: number;
  private readonly firstExpiry: number;
  private readonly partitions: Plain;
  /** Undefined if each entry has a partition of its own. */
  private readonly partitionNumbers: Stream | undefined;
  private readonly suffixes: Values;
  private readonly elementBytes: Stream;
  private readonly lives: Stream;
  private readonly versions: readonly Column[];
  private readonly usedSlots: number[] = [];
  /** Each entry's `liveUntil`, once any is lowered. */
  private lowered: Uint32Array | undefined = undefined;

  constructor(
    bytes: Buffer,
    store: LeafStore,
    private readonly scratch: BlockScratch,
  ) {
    const input = new BlockInput(viewOf(bytes), scratch.spares);
    const count = input.countUpTo(MAX_ENTRIES);
    super([], NO_BYTES, 0, count, undefined, store);
    this.input = input;
    this.meanBytes = input.count();
    this.shortestLife = input.signed() >>> 0;
    this.firstExpiry = input.signed() >>> 0;
    const partitionCount = input.countUpTo(count);
    this.partitions = new Plain(input, partitionCount, input.byte());
    this.partitionNumbers = partitionCount < count ? new Stream(input, count) : undefined;
    this.suffixes = readValues(input, count);
    this.elementBytes = new Stream(input, count);
    // Point reads and collections gain nothing from columns, and touch less memory in a page.
    const isForRuns = partitionCount < count && this.elementBytes.isConstant && this.elementBytes.at(0) === 0;
    if (!isForRuns && count * this.meanBytes < MAX_UNFOLDED_BYTES) this.visitsToUnfold = partitionCount + FEW_VISITS;
    this.lives = new Stream(input, count);
    this.names = readRanks(input, count);
    this.versions = readRanks(input, count);
    for (let left = input.count(); left > 0; left--) {
      const slot = input.countUpTo(0xffff);
      this.usedSlots.push(slot);
      this.cells[slot] = new Column(input, count, new Stream(input, count), 1);
    }
    const columns = 2 + this.names.length + this.versions.length + this.usedSlots.length;
    this.decodedBytes =
      bytes.length + 4 * (SpareWords.lengthFor(input.wordCount) + count) + columns * COLUMN_OVERHEAD_BYTES;
  }

  override get memoryBytes(): number {
    return this.decodedBytes;
  }

  override evicted(): void {
    this.input.forget();
  }

  override liveUntil(slot: number): number {
    if (this.shortestLife === FOREVER) return FOREVER;
    return this.lowered === undefined ? this.lives.at(slot) >>> 0 : this.lowered[slot];
  }

  override setLiveUntil(slot: number, liveUntil: number): void {
    if (this.lowered === undefined) {
      this.lowered = new Uint32Array(this.count);
      for (let i = 0; i < this.count; i++) this.lowered[i] = this.lives.at(i);
    }
    this.lowered[slot] = liveUntil;
    this.shortestLife = Math.min(this.shortestLife, liveUntil);
  }

  override newest(slot: number): number {
    let newest = NO_TIMESTAMP;
    for (let rank = 0; rank < this.versions.length && this.versions[rank].has(slot); rank++) {
      newest = Math.max(newest, Number(getInt64(this.versionOf(slot, rank), 0)));
    }
    return newest;
  }

  override prefix(slot: number): number {
    return prefixOfWord(this.partitions.firstWordOf(this.partitionNumber(slot)));
  }

  override compare(slot: number, key: Slice, prefix: number): number {
    const own = this.prefix(slot);
    if (own !== prefix) return own < prefix ? -1 : 1;
    const { passing, slice } = this.scratch;
    passing.truncate();
    this.writeKey(slot, passing);
    return compareSlices(passing.peek(slice), key);
  }

  /** Gives the entry its key alone. */
  override loadEntry(slot: number, entry: Entry): Entry {
    const { lasting } = this.scratch;
    // A malformed block, of any table, may have left something half written.
    lasting.truncate();
    lasting.reserve(ENTRY_HEADER_BYTES);
    this.writeKey(slot, lasting);
    const length = lasting.length - ENTRY_HEADER_BYTES;
    lasting.take(0, entry);
    return entry.frame(length - this.elementBytes.at(slot));
  }

  override bytesOf(): number {
    return this.meanBytes;
  }

  override absorb(slot: number, key: Entry, into: MergedEntry, origin: number, masked: boolean): void {
    const { lasting } = this.scratch;
    into.identify(key);
    this.loadNames(slot, into.names);
    let loaded = 0;
    for (const cellSlot of this.usedSlots) {
      const column = this.cells[cellSlot]!;
      const state = column.marks.at(slot);
      if (state === 0 || (masked && state > 0)) continue;
      if (loaded !== Math.abs(state)) this.versionOf(slot, (loaded = Math.abs(state)) - 1);
      const cell = into.spare;
      cell.slot = cellSlot;
      readVersion(this.scratch.version, cell);
      cell.deleted = state < 0;
      if (state < 0) cell.end = cell.start;
      else column.values.locate(column.indexOf(slot), cell, lasting);
      into.absorbSpare(origin);
    }
  }

  partitionNumber(slot: number): number {
    return this.partitionNumbers === undefined ? slot : this.partitionNumbers.at(slot);
  }

  partitionOf(slot: number, slice: Slice): Slice {
    return this.partitions.locate(this.partitionNumber(slot), slice);
  }

  /** Good until the next call. */
  valueIn(column: Column, slot: number): Slice {
    return column.values.locate(column.indexOf(slot), this.scratch.slice, this.scratch.lasting);
  }

  /** The first entry from `slot` towards `end`, which is excluded, that is dead by then; or `end`. */
  firstDead(slot: number, end: number, nowSeconds: number): number {
    if (this.shortestLife > nowSeconds) return end;
    for (const step = Math.sign(end - slot); slot !== end && this.liveUntil(slot) > nowSeconds;) slot += step;
    return slot;
  }

  mayHaveExpired(nowSeconds: number): boolean {
    return this.firstExpiry <= nowSeconds;
  }

  /** Whether the entry has a value in one of `cells`, and it has not expired. */
  hasLive(column: Column, slot: number, nowSeconds: number): boolean {
    if (!column.has(slot)) return false;
    if (!this.mayHaveExpired(nowSeconds)) return true;
    const expiresAt = this.versionOf(slot, column.marks.at(slot) - 1).getUint32(20);
    return expiresAt === 0 || expiresAt > nowSeconds;
  }

  private writeKey(slot: number, out: Writer): void {
    out.slice(this.partitionOf(slot, this.scratch.slice));
    const at = out.reserve(this.suffixes.sizeOf(slot));
    this.suffixes.copy(slot, out.view, at, ONE);
  }

  private loadNames(slot: number, names: Slice): void {
    const { lasting } = this.scratch;
    for (const column of this.names) {
      if (!column.has(slot)) break;
      const index = column.indexOf(slot);
      const size = column.values.sizeOf(index);
      writeSize(lasting, size);
      const at = lasting.reserve(size);
      column.values.copy(index, lasting.view, at, ONE);
    }
    lasting.take(0, names);
  }

  private versionOf(slot: number, rank: number): DataView {
    const column = this.versions[rank];
    column.values.copy(column.indexOf(slot), this.scratch.version, 0, ONE);
    return this.scratch.version;
  }
}

function readVersion(view: DataView, cell: Cell): void {
  cell.timestamp = getInt64(view, 0);
  cell.stamp = view.getFloat64(8);
  cell.ttl = view.getUint32(16);
  cell.expiresAt = view.getUint32(20);
}

function readRanks(input: BlockInput, rows: number): Column[] {
  const counts = new Stream(input, rows);
  const columns = [];
  for (let rank = 0, ranks = input.count(); rank < ranks; rank++)
    columns.push(new Column(input, rows, counts, rank + 1));
  return columns;
}
