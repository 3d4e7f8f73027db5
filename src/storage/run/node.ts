/**
 * A node of a run: an ordered tree of entries, the same in memtables and SSTables. Each slot has a key, which in an
 * inner node is its child's last, and two upper bounds on everything beneath it: when it stops being live, and its
 * newest timestamp. The first lets a scan skip dead entries by whole subtrees; the second lets a range deletion
 * kill them likewise.
 *
 * An SSTable's leaves may be column blocks, which answer the same questions in their own way. Elsewhere,
 * a slot is 20 bytes, little-endian: newest (8), the key's first four bytes (4), entry address (4), liveUntil (4).
 */
import { compareBytes, NO_BYTES, type Slice } from '../../base/slice.ts';
import { FOREVER, NO_TIMESTAMP } from '../../rows/cell.ts';
import { type Entry, ENTRY_HEADER_BYTES } from '../../rows/entry.ts';
import type { MergedEntry } from '../../rows/merged-entry.ts';

export const SLOT_BYTES = 20;
const PREFIX = 8;
const ADDRESS = 12;
const LIVE_UNTIL = 16;

/** An address is a chunk's number, then this many bits of offset. */
export const OFFSET_BITS = 20;
export const OFFSET_MASK = 2 ** OFFSET_BITS - 1;

export const PREFETCH_ENTRIES = 16;
const CACHE_LINE_BYTES = 64;
export const NO_GUESS = -1;

/** Where the leaves of a run on disk come from, and where their kills are remembered. */
export interface LeafStore {
  load(parent: Node, slot: number, cached: boolean): Node;
  lowered(node: Node, slot: number): void;
  /** Replaces a cached leaf by a form that is quicker to look up in. */
  unfold?(parent: Node, slot: number): Node;
}

export interface Run {
  readonly root: Node;
}

export class Node {
  /** In an SSTable, a leaf's block number, or that of a leaf parent's first child. */
  block = 0;
  /** Set at each use, cleared by the block cache. */
  used = false;
  /** Everything beneath is dead, and the slots have yet to say so. */
  doomed = false;
  /** If positive, the leaf is unfolded at the last of so many more visits. */
  visitsToUnfold = 0;
  /** Keeps the compiler from dropping what `prefetch` loads. */
  touched = 0;

  constructor(
    readonly chunks: readonly DataView[],
    readonly slots: DataView,
    readonly base: number,
    public count: number,
    /** Undefined in a leaf. A child is missing while its block is not cached. */
    readonly children: (Node | undefined)[] | undefined,
    readonly store: LeafStore | undefined,
  ) {}

  liveUntil(slot: number): number {
    return this.slots.getUint32(this.base + slot * SLOT_BYTES + LIVE_UNTIL, true);
  }

  /** Rounded beyond 2^53: compare it with `isAtMost`. */
  newest(slot: number): number {
    return this.slots.getFloat64(this.base + slot * SLOT_BYTES, true);
  }

  prefix(slot: number): number {
    return this.slots.getInt32(this.base + slot * SLOT_BYTES + PREFIX, true);
  }

  address(slot: number): number {
    return this.slots.getInt32(this.base + slot * SLOT_BYTES + ADDRESS, true);
  }

  set(slot: number, prefix: number, address: number, liveUntil: number, newest: number): void {
    writeSlot(this.slots, this.base + slot * SLOT_BYTES, prefix, address, liveUntil, newest);
  }

  setLiveUntil(slot: number, liveUntil: number): void {
    this.slots.setUint32(this.base + slot * SLOT_BYTES + LIVE_UNTIL, liveUntil, true);
  }

  loadEntry(slot: number, entry: Entry): Entry {
    const address = this.address(slot);
    return entry.load(this.chunks[address >>> OFFSET_BITS], address & OFFSET_MASK);
  }

  /**
   * Touches some entries that a scan is about to read. They lie scattered through the arena, and the processor waits
   * for such loads together only when nothing comes between them.
   */
  prefetch(slot: number, step: number): void {
    if (this.slots === NO_BYTES) return;
    let sum = 0;
    for (let left = PREFETCH_ENTRIES; left > 0 && slot >= 0 && slot < this.count; left--, slot += step) {
      const address = this.address(slot);
      const view = this.chunks[address >>> OFFSET_BITS];
      const at = address & OFFSET_MASK;
      const last = at + view.getInt32(at) - 1;
      sum += view.getUint8(Math.min(at + CACHE_LINE_BYTES, last)) + view.getUint8(last);
    }
    this.touched = sum;
  }

  /** About how large the entry is that `loadEntry` gave. */
  bytesOf(entry: Entry): number {
    return entry.entryEnd - entry.start;
  }

  /** Merges the cells of a slot, whose entry `loadEntry` gave, into `into`. Of a `masked` one, only the deletions. */
  absorb(_slot: number, entry: Entry, into: MergedEntry, origin: number, masked: boolean): void {
    into.absorb(entry, origin, masked);
  }

  /** What a leaf takes in the block cache. */
  get memoryBytes(): number {
    return this.slots.buffer.byteLength;
  }

  /** Called when a leaf leaves the block cache. A cursor may still be on it. */
  evicted(): void {}

  /** Orders a slot's key against `key`, whose `prefixOf` is given. */
  compare(slot: number, key: Slice, prefix: number): number {
    const own = this.prefix(slot);
    if (own !== prefix) return own < prefix ? -1 : 1;
    const address = this.address(slot);
    const view = this.chunks[address >>> OFFSET_BITS];
    const at = address & OFFSET_MASK;
    const start = at + ENTRY_HEADER_BYTES;
    return compareBytes(view, start, start + view.getInt32(at + 4), key);
  }

  /** The first slot whose key is not below `key`, or `count`. It gallops from a `guess`, and then halves. */
  search(key: Slice, prefix: number, guess = NO_GUESS): number {
    let low = 0;
    let high = this.count;
    for (let stride = 1; low < high; stride *= 2) {
      const isGuess = guess >= low && guess < high;
      const slot = isGuess ? guess : (low + high) >>> 1;
      const isBelow = this.compare(slot, key, prefix) < 0;
      if (isBelow) low = slot + 1;
      else high = slot;
      if (isGuess) guess += isBelow ? stride : -stride;
    }
    return low;
  }

  /** Where among a child's slots a token should be. Tokens are evenly spread, so this spares most cache misses. */
  guessIn(slot: number, child: Node, prefix: number): number {
    if (slot === 0) return NO_GUESS;
    const low = this.prefix(slot - 1);
    const high = this.prefix(slot);
    return prefix > low && prefix < high ? (((prefix - low) / (high - low)) * child.count) | 0 : NO_GUESS;
  }

  /** A leaf that has to be read from disk enters the cache only if `cached`. */
  child(slot: number, cached = true): Node {
    let child = this.children![slot] ?? this.store!.load(this, slot, cached);
    if (child.visitsToUnfold > 0 && cached && --child.visitsToUnfold === 0) child = this.store!.unfold!(this, slot);
    if (child.doomed) {
      child.doomed = false;
      for (let i = 0; i < child.count; i++) child.lower(i, 0);
    }
    child.used = true;
    return child;
  }

  /** Records that nothing under a slot lives to `liveUntil`, if that is news. Zero masks it for good. */
  lower(slot: number, liveUntil: number): boolean {
    if (liveUntil >= this.liveUntil(slot)) return false;
    this.setLiveUntil(slot, liveUntil);
    const child = this.children?.[slot];
    if (child !== undefined && liveUntil === 0) child.doomed = true;
    this.store?.lowered(this, slot);
    return true;
  }

  maxLiveUntil(): number {
    let max = 0;
    for (let slot = this.count - 1; slot >= 0 && max !== FOREVER; slot--) max = Math.max(max, this.liveUntil(slot));
    return max;
  }

  maxNewest(): number {
    let max = NO_TIMESTAMP;
    for (let slot = 0; slot < this.count; slot++) max = Math.max(max, this.newest(slot));
    return max;
  }
}

export function writeSlot(
  view: DataView,
  at: number,
  prefix: number,
  address: number,
  liveUntil: number,
  newest: number,
): void {
  view.setFloat64(at, newest, true);
  view.setInt32(at + PREFIX, prefix, true);
  view.setInt32(at + ADDRESS, address, true);
  view.setUint32(at + LIVE_UNTIL, liveUntil, true);
}

/** The start of a key's token as a signed number, which settles most comparisons without touching the key. */
export function prefixOf(key: Slice): number {
  return prefixOfWord(key.end - key.start >= 4 ? key.view.getInt32(key.start) : 0);
}

export function prefixOfWord(word: number): number {
  return word ^ 0x80000000;
}
