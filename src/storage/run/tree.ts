/** A run that takes writes: a B+ tree in an arena. Entries are added or replaced, never removed. */
import { copyBytes, type Slice } from '../../base/slice.ts';
import type { Entry } from '../../rows/entry.ts';
import type { Arena } from './arena.ts';
import { NO_GUESS, Node, OFFSET_BITS, OFFSET_MASK, prefixOf, type Run, SLOT_BYTES } from './node.ts';

/** Up to this much, a loop costs less than a native move. */
const FEW_SLOTS_BYTES = 4 * SLOT_BYTES;
/** A leaf gets room of its own once a write comes back to so many entries of its partition. */
const MIN_RUN = 16;
const ROOM_BYTES = 2048;

class TreeNode extends Node {
  declare readonly children: TreeNode[] | undefined;
  /** Memory set aside for a leaf's next entries, so that a partition's rows lie together however writes interleave. */
  room = 0;
  roomBytes = 0;

  constructor(
    { chunks }: Arena,
    readonly place: number,
    children: TreeNode[] | undefined,
  ) {
    super(chunks, chunks[place >>> OFFSET_BITS], place & OFFSET_MASK, 0, children, undefined);
  }
}

export class Tree implements Run {
  root: TreeNode;
  /** Never less than the number of different tokens, but for those that agree in 32 bits. */
  partitions = 0;
  size = 0;
  /** Where the last `find` ended: the path from the root, down to a leaf at `depth`. */
  private readonly nodes: TreeNode[] = [];
  private readonly slots: number[] = [];
  private depth = 0;
  private found = false;
  private prefix = 0;
  /** Whether the key before had the same prefix. */
  private isNear = false;
  /** Whether the path still leads to the entry last put. */
  private atLastPut = false;

  constructor(
    private readonly arena: Arena,
    private readonly fanOut: number,
  ) {
    this.root = this.newNode(undefined);
  }

  /** Finds the place of `key` for the next `put`. If there is an entry, loads it and returns its `liveUntil`. */
  find(key: Slice, entry: Entry): number | undefined {
    const prefix = prefixOf(key);
    if (this.followsLast(key, prefix)) {
      this.slots[this.depth]++;
      this.found = false;
      return undefined;
    }
    let node = this.root;
    for (let level = 0, guess = NO_GUESS; ; level++) {
      const slot = node.search(key, prefix, guess);
      this.nodes[level] = node;
      if (node.children !== undefined) {
        const place = (this.slots[level] = Math.min(slot, node.count - 1));
        const child = node.child(place) as TreeNode;
        guess = node.guessIn(place, child, prefix);
        node = child;
        continue;
      }
      this.slots[level] = slot;
      this.depth = level;
      this.found = slot < node.count && node.compare(slot, key, prefix) === 0;
      if (!this.found) return undefined;
      node.loadEntry(slot, entry);
      return node.liveUntil(slot);
    }
  }

  /** Stores a copy of `entry`, whose key was the last given to `find`. */
  put(entry: Entry, liveUntil: number, newest: number): void {
    const { arena, nodes, slots, prefix } = this;
    const { entryStart, entryEnd } = entry;
    const leaf = nodes[this.depth];
    const slot = slots[this.depth];
    const address = this.allocate(leaf, entryEnd - entryStart);
    copyBytes(entry.view, entryStart, entryEnd, arena.chunks[address >>> OFFSET_BITS], address & OFFSET_MASK);

    const shrinks = this.found && liveUntil < leaf.liveUntil(slot);
    if (!this.found) {
      const known =
        (slot > 0 && leaf.prefix(slot - 1) === prefix) || (slot < leaf.count && leaf.prefix(slot) === prefix);
      if (!known) this.partitions++;
      this.size++;
      this.openSlot(leaf, slot);
    }
    leaf.set(slot, prefix, address, liveUntil, newest);
    this.atLastPut = true;

    for (let level = this.depth - 1; level >= 0; level--) {
      const parent = nodes[level];
      const child = nodes[level + 1];
      const place = slots[level];
      if (child.count === this.fanOut) {
        this.split(parent, place, child);
      } else {
        const until = shrinks ? child.maxLiveUntil() : Math.max(parent.liveUntil(place), liveUntil);
        describe(parent, place, child, until, Math.max(parent.newest(place), newest));
      }
    }
    if (this.root.count === this.fanOut) {
      const child = this.root;
      this.root = this.newNode([child]);
      this.root.count = 1;
      this.split(this.root, 0, child);
    }
  }

  /** Whether an entry that starts with `key` follows the one last found. True where it cannot cheaply be told. */
  mayHoldUnder(key: Slice, entry: Entry): boolean {
    const leaf = this.nodes[this.depth];
    const next = this.slots[this.depth] + Number(this.found);
    return next < leaf.count ? leaf.loadEntry(next, entry).startsWith(key) : this.found;
  }

  /** Whether `key` belongs just after the entry last put, as the elements of a collection and the rows of a batch do. */
  private followsLast(key: Slice, prefix: number): boolean {
    this.isNear = prefix === this.prefix;
    const mayFollow = this.atLastPut && this.isNear;
    this.atLastPut = false;
    this.prefix = prefix;
    if (!mayFollow) return false;
    // Only a descent passes a kill on to the slots beneath it.
    for (let level = 1; level <= this.depth; level++) if (this.nodes[level].doomed) return false;
    const leaf = this.nodes[this.depth];
    const slot = this.slots[this.depth];
    return slot + 1 < leaf.count && leaf.compare(slot + 1, key, prefix) > 0 && leaf.compare(slot, key, prefix) < 0;
  }

  private split(parent: TreeNode, place: number, left: TreeNode): void {
    this.atLastPut = false;
    const kept = left.count >>> 1;
    const right = this.newNode(left.children?.splice(kept));
    copyBytes(left.slots, left.base + kept * SLOT_BYTES, left.base + left.count * SLOT_BYTES, right.slots, right.base);
    right.count = left.count - kept;
    left.count = kept;
    if (this.slots[this.depth] >= kept) {
      right.room = left.room;
      right.roomBytes = left.roomBytes;
      left.roomBytes = 0;
    }
    this.openSlot(parent, place + 1);
    parent.children!.splice(place + 1, 0, right);
    describe(parent, place, left, left.maxLiveUntil(), left.maxNewest());
    describe(parent, place + 1, right, right.maxLiveUntil(), right.maxNewest());
  }

  private allocate(leaf: TreeNode, count: number): number {
    if (count > leaf.roomBytes) {
      const slot = this.slots[this.depth];
      const resumesRun = !this.found && !this.isNear && slot >= MIN_RUN && leaf.prefix(slot - MIN_RUN) === this.prefix;
      if (!resumesRun || count > ROOM_BYTES / 8) return this.arena.allocate(count);
      leaf.room = this.arena.allocate((leaf.roomBytes = ROOM_BYTES));
    }
    leaf.roomBytes -= count;
    return (leaf.room += count) - count;
  }

  private openSlot(node: TreeNode, slot: number): void {
    const { slots } = node;
    const first = node.base + slot * SLOT_BYTES;
    const end = node.base + node.count++ * SLOT_BYTES;
    if (end - first > FEW_SLOTS_BYTES) this.arena.shift(node.place, first + SLOT_BYTES, first, end);
    else for (let at = end - 4; at >= first; at -= 4) slots.setInt32(at + SLOT_BYTES, slots.getInt32(at, true), true);
  }

  private newNode(children: TreeNode[] | undefined): TreeNode {
    return new TreeNode(this.arena, this.arena.allocate(this.fanOut * SLOT_BYTES), children);
  }
}

function describe(parent: Node, place: number, child: Node, liveUntil: number, newest: number): void {
  parent.set(place, child.prefix(child.count - 1), child.address(child.count - 1), liveUntil, newest);
}
