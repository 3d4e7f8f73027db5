/**
 * Walks a run in either direction and stops only at candidates: entries that may be live at a given second. The
 * others are skipped a subtree at a time, so the next candidate is a logarithmic number of steps away.
 */
import { countWhile } from '../../base/gallop.ts';
import { type Int64, isAtMost } from '../../base/int64.ts';
import type { Slice } from '../../base/slice.ts';
import { Entry } from '../../rows/entry.ts';
import { EVERYTHING } from '../../rows/keys.ts';
import type { MergedEntry } from '../../rows/merged-entry.ts';
import { NO_GUESS, type Node, PREFETCH_ENTRIES, prefixOf, type Run } from './node.ts';

/** A time at which even masked entries are candidates. */
export const ALL_ENTRIES = -1;
/** A time at which expired entries are candidates, and masked ones are not. */
export const UNMASKED = 0;

/** Merging an entry is one unit of work, and so is handling this many bytes of it. */
const BYTES_PER_WORK = 256;

export class Cursor {
  /** Meaningful while `valid`. Only its key is certain to be there: `absorbInto` gives the rest. */
  readonly entry = new Entry();
  valid = false;
  /** Whether the last move passed over any entry. */
  skipped = false;
  /** The path from the root, down to `level`. */
  private readonly nodes: Node[];
  private readonly slots = [0];
  private level = 0;
  private step = 1;
  /** Since the last seek. */
  private moves = 0;
  /** How far a scan has looked ahead, and whether all up to there is within the limit. */
  private aheadLeaf: Node | undefined = undefined;
  private aheadSlot = 0;
  private isAheadClear = false;
  private time = ALL_ENTRIES;
  /** Exclusive going forward, inclusive in reverse. */
  private limit = EVERYTHING.to;
  private limitPrefix = 0;

  /** A cursor that reads a file once through should not be `cached`. */
  constructor(
    private readonly run: Run,
    private readonly cached = true,
  ) {
    this.nodes = [run.root];
  }

  get leaf(): Node {
    return this.nodes[this.level];
  }

  get slot(): number {
    return this.slots[this.level];
  }

  get liveUntil(): number {
    return this.leaf.liveUntil(this.slot);
  }

  get work(): number {
    return 1 + ((this.leaf.bytesOf(this.entry) / BYTES_PER_WORK) | 0);
  }

  absorbInto(merged: MergedEntry, origin: number): void {
    this.leaf.absorb(this.slot, this.entry, merged, origin, this.liveUntil === 0);
  }

  /** How many of the next `most` entries of the leaf, this one included, come strictly before `bound` on the way. */
  countBefore(bound: Slice, most: number): number {
    const { leaf, slot, step } = this;
    const prefix = prefixOf(bound);
    return countWhile(most, (ahead) => step * leaf.compare(slot + step * ahead, bound, prefix) < 0);
  }

  /** Forgets the position, which a write to the run makes meaningless. */
  reset(): void {
    this.valid = false;
  }

  /** Goes to the first candidate in `[from, to)`, or in reverse to the last. */
  seek(from: Slice, to: Slice, reversed: boolean, time: number): boolean {
    const target = reversed ? to : from;
    const prefix = prefixOf(target);
    this.step = reversed ? -1 : 1;
    this.time = time;
    this.moves = 0;
    this.aheadLeaf = undefined;
    this.limit = reversed ? from : to;
    this.limitPrefix = prefixOf(this.limit);
    this.skipped = false;
    if (!this.valid || !holds(this.nodes[this.level], target, prefix)) {
      this.level = 0;
      this.nodes[0] = this.run.root;
    }
    this.slots[this.level] = this.startIn(this.nodes[this.level], target, prefix, NO_GUESS);
    return this.settle(target, prefix);
  }

  /** Goes to the next candidate after `count` entries of this leaf. */
  next(count = 1): boolean {
    this.skipped = false;
    this.slots[this.level] += count * this.step;
    if (!this.settle(undefined, 0)) return false;
    if (++this.moves >= 2 && !this.isAhead(this.leaf, this.slot)) this.lookAhead();
    return true;
  }

  /** Records that the current entry does not live to `liveUntil`, and says whether that was news. */
  lower(liveUntil: number): boolean {
    if (!this.nodes[this.level].lower(this.slots[this.level], liveUntil)) return false;
    for (let level = this.level; level > 0 && this.summarize(level);) level--;
    return true;
  }

  isShadowedBy(timestamp: Int64): boolean {
    return isAtMost(this.nodes[this.level].newest(this.slots[this.level]), timestamp);
  }

  /**
   * Masks the entries from here to `end` (as a limit), stopping at the first that is newer than `timestamp`, and goes
   * to the next candidate. Subtrees that are wholly shadowed are masked without being visited.
   */
  maskShadowed(timestamp: Int64, end: Slice): void {
    const { nodes, slots, step } = this;
    const endPrefix = prefixOf(end);
    for (;;) {
      const node = nodes[this.level];
      const slot = slots[this.level];
      if (slot < 0 || slot >= node.count) {
        if (this.level === 0) break;
        this.summarize(this.level);
        slots[--this.level] += step;
      } else if (this.isPast(node, slot, end, endPrefix)) {
        break;
      } else if (
        node.liveUntil(slot) === 0 ||
        (this.isWithin(node, slot, end, endPrefix) && this.isShadowedBy(timestamp))
      ) {
        node.lower(slot, 0);
        slots[this.level] += step;
      } else if (node.children === undefined) {
        break;
      } else {
        this.descend(node, slot, undefined, 0);
      }
    }
    for (let level = this.level; level > 0; level--) this.summarize(level);
    this.settle(undefined, 0);
    this.skipped = true;
  }

  /** Prepares for the next few entries of what has turned out to be a scan. */
  private lookAhead(): void {
    const { leaf, slot, step } = this;
    leaf.prefetch(slot + step, step);
    this.aheadLeaf = leaf;
    this.aheadSlot = Math.max(0, Math.min(slot + step * PREFETCH_ENTRIES, leaf.count - 1));
    this.isAheadClear = !this.isPast(leaf, this.aheadSlot, this.limit, this.limitPrefix);
  }

  /** Whether it has looked beyond the slot. */
  private isAhead(leaf: Node, slot: number): boolean {
    return leaf === this.aheadLeaf && this.step * (this.aheadSlot - slot) > 0;
  }

  /** Moves on from the current slot, itself included, until it is a candidate in a leaf. */
  private settle(target: Slice | undefined, prefix: number): boolean {
    const { nodes, slots, step, time } = this;
    for (;;) {
      const node = nodes[this.level];
      let slot = slots[this.level];
      while (slot >= 0 && slot < node.count && node.liveUntil(slot) <= time) {
        slot += step;
        this.skipped = true;
      }
      if (slot < 0 || slot >= node.count) {
        if (this.level === 0) return (this.valid = false);
        slots[--this.level] += step;
        continue;
      }
      slots[this.level] = slot;
      const isClear = this.isAheadClear && this.isAhead(node, slot - step);
      if (!isClear && this.isPast(node, slot, this.limit, this.limitPrefix)) return (this.valid = false);
      if (node.children === undefined) {
        node.loadEntry(slot, this.entry);
        return (this.valid = true);
      }
      this.descend(node, slot, target, prefix);
    }
  }

  private descend(node: Node, slot: number, target: Slice | undefined, prefix: number): void {
    const child = node.child(slot, this.cached);
    this.nodes[++this.level] = child;
    if (target) this.slots[this.level] = this.startIn(child, target, prefix, node.guessIn(slot, child, prefix));
    else this.slots[this.level] = this.step > 0 ? 0 : child.count - 1;
  }

  private startIn(node: Node, target: Slice, prefix: number, guess: number): number {
    const slot = node.search(target, prefix, guess);
    if (this.step > 0) return slot;
    return node.children === undefined ? slot - 1 : Math.min(slot, node.count - 1);
  }

  /** Whether all under the slot is known to lie beyond `limit`. */
  private isPast(node: Node, slot: number, limit: Slice, prefix: number): boolean {
    if (this.step < 0) return node.compare(slot, limit, prefix) < 0;
    const lowest = node.children === undefined ? slot : slot - 1;
    return lowest >= 0 && node.compare(lowest, limit, prefix) >= 0;
  }

  /** Whether all under the slot is known to lie short of `limit`. */
  private isWithin(node: Node, slot: number, limit: Slice, prefix: number): boolean {
    if (node.children === undefined) return true;
    if (this.step > 0) return node.compare(slot, limit, prefix) < 0;
    return slot > 0 && node.compare(slot - 1, limit, prefix) >= 0;
  }

  private summarize(level: number): boolean {
    return this.nodes[level - 1].lower(this.slots[level - 1], this.nodes[level].maxLiveUntil());
  }
}

/** Whether a search for `key` may start in this leaf. */
function holds(leaf: Node, key: Slice, prefix: number): boolean {
  return leaf.compare(0, key, prefix) <= 0 && leaf.compare(leaf.count - 1, key, prefix) >= 0;
}
