/** Sorts entries into columns, and writes them as a block. block.ts has the format. */
import { Slice } from '../../base/slice.ts';
import { Writer } from '../../base/writer.ts';
import { type Cell, FOREVER, readSized } from '../../rows/cell.ts';
import { partitionLength } from '../../rows/keys.ts';
import type { MergedEntry } from '../../rows/merged-entry.ts';
import { MAX_ENTRIES, writeCount, writeSigned } from './input.ts';
import { ValueList, ValuesWriter } from './values-writer.ts';

/** Every entry has a state in every slot that the block uses, which adds up in a table of many sparse columns. */
const MAX_STATES = 16 * 1024;
/** A value up to this long is probably a number, and will shrink to about a byte. */
const NUMBER_BYTES = 9;
/** A cell looks for its version among so many before it. */
const VERSION_LOOKBACK = 8;

/** Lists of first values, of second values and so on, for entries that each have a few. */
class Ranks {
  readonly counts = new Int32Array(MAX_ENTRIES);
  private readonly lists: ValueList[] = [];

  at(rank: number): ValueList {
    return (this.lists[rank] ??= new ValueList());
  }

  write(entries: number, values: ValuesWriter, out: Writer): void {
    const used = this.lists.filter(({ count }) => count > 0);
    values.streams.write(this.counts, entries, out);
    writeCount(out, used.length);
    for (const list of used) writeColumn(list, values, out);
  }
}

class SlotColumn extends ValueList {
  readonly states = new Int32Array(MAX_ENTRIES);
  used = false;
}

/** Long-lived, and reused. */
export class BlockBuilder {
  count = 0;
  /** Of keys and values, and of those among them that are too long for numbers. */
  entryBytes = 0;
  longBytes = 0;
  /** About what its numbers and versions will take. */
  private weight = 0;
  private shortestLife = FOREVER;
  private firstExpiry = FOREVER;
  private readonly partitions = new ValueList();
  private readonly partitionNumbers = new Int32Array(MAX_ENTRIES);
  private readonly suffixes = new ValueList();
  private readonly elementBytes = new Int32Array(MAX_ENTRIES);
  private readonly lives = new Int32Array(MAX_ENTRIES);
  private readonly names = new Ranks();
  private readonly versions = new Ranks();
  /** The cells that brought the versions of the entry at hand. */
  private readonly versionCells: Cell[] = [];
  private readonly columns: SlotColumn[] = [];
  private usedSlots: number[] = [];
  private readonly values = new ValuesWriter(MAX_ENTRIES);
  private readonly slice = new Slice();
  private readonly out = new Writer();

  /** A block ends with the entry that takes it past about `blockBytes`. */
  constructor(private readonly blockBytes: number) {}

  get isFull(): boolean {
    const { count } = this;
    return (
      count === MAX_ENTRIES ||
      this.weight + this.longBytes >= this.blockBytes ||
      count * this.usedSlots.length >= MAX_STATES
    );
  }

  add(entry: MergedEntry, liveUntil: number, startsPartition: boolean): void {
    const { key, names } = entry;
    const { slice, count: row } = this;
    const suffixStart = key.start + partitionLength(key);
    if (startsPartition || row === 0) this.addValue(this.partitions, slice.moveTo(key.view, key.start, suffixStart));
    this.partitionNumbers[row] = this.partitions.count - 1;
    this.addValue(this.suffixes, slice.moveTo(key.view, suffixStart, key.end));
    this.elementBytes[row] = key.length - entry.rowKeyLength;
    this.lives[row] = liveUntil;
    this.shortestLife = Math.min(this.shortestLife, liveUntil);

    let rank = 0;
    for (let at = names.start; at < names.end; rank++) {
      at = readSized(names.view, at, slice);
      this.addValue(this.names.at(rank), slice);
    }
    this.names.counts[row] = rank;
    this.versions.counts[row] = 0;
    // In slot order, rows that were written alike rank their versions alike.
    entry.sort();
    for (let place = 0; place < entry.count; place++) this.addCell(entry.cells[place]);
    this.count++;
  }

  /** The block, which the next one overwrites. */
  finish(): Buffer {
    const { out, values, count } = this;
    const { streams } = values;
    out.truncate();
    streams.originalCount = 0;
    writeCount(out, count);
    writeCount(out, Math.floor(this.entryBytes / count));
    writeSigned(out, this.shortestLife | 0);
    writeSigned(out, this.firstExpiry | 0);
    writeCount(out, this.partitions.count);
    // Plain, because a search reads their tokens in place.
    values.writePlain(this.partitions, out);
    if (this.partitions.count < count) streams.write(this.partitionNumbers, count, out);
    values.write(this.suffixes, out);
    streams.write(this.elementBytes, count, out);
    streams.write(this.lives, count, out);
    this.names.write(count, values, out);
    this.versions.write(count, values, out);
    writeCount(out, this.usedSlots.length);
    for (const slot of this.usedSlots) {
      const column = this.columns[slot];
      writeCount(out, slot);
      streams.write(column.states, count, out);
      writeColumn(column, values, out);
      column.states.fill(0, 0, count);
      column.used = false;
    }
    out.i32(0);

    this.partitions.clear();
    this.suffixes.clear();
    this.usedSlots = [];
    this.count = this.weight = this.entryBytes = this.longBytes = 0;
    this.shortestLife = this.firstExpiry = FOREVER;
    return out.peek().toBuffer();
  }

  private addCell(cell: Cell): void {
    const column = (this.columns[cell.slot] ??= new SlotColumn());
    if (!column.used) this.usedSlots.push(cell.slot);
    column.used = true;
    const state = this.rankOf(cell) + 1;
    column.states[this.count] = cell.deleted ? -state : state;
    if (cell.deleted) return;
    this.addValue(column, cell);
    this.firstExpiry = Math.min(this.firstExpiry, cell.liveUntil);
  }

  private rankOf(cell: Cell): number {
    const { versionCells, versions } = this;
    const known = versions.counts[this.count];
    for (let rank = known - 1; rank >= 0 && rank >= known - VERSION_LOOKBACK; rank--) {
      if (cell.sharesVersion(versionCells[rank])) return rank;
    }
    const list = versions.at(known);
    list.bytes.i64(cell.timestamp);
    list.bytes.f64(cell.stamp);
    list.bytes.i32(cell.ttl);
    list.bytes.i32(cell.expiresAt);
    list.endValue();
    this.weight += 2;
    versionCells[known] = cell;
    return versions.counts[this.count]++;
  }

  private addValue(list: ValueList, value: Slice): void {
    const { length } = value;
    list.add(value);
    this.entryBytes += length;
    if (length <= NUMBER_BYTES) this.weight++;
    else this.longBytes += length;
  }
}

function writeColumn(list: ValueList, values: ValuesWriter, out: Writer): void {
  writeCount(out, list.count);
  values.write(list, out);
  list.clear();
}
