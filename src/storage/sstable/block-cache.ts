/**
 * Keeps recently used blocks in memory, evicting by the clock algorithm. A cached block hangs in its parent node, so a
 * hit is just a step down the tree, and the cache is only the list of what to unhook.
 */
import type { Node } from '../run/node.ts';

/** What a cached block's objects take beside its bytes. */
const OVERHEAD_BYTES = 512;
const MAX_PINNED_SHARE = 0.9;

interface Cached {
  readonly parent: Node;
  readonly slot: number;
}

export class BlockCache {
  /** Indexes and Bloom filters, which stay in memory and leave that much less for blocks. */
  pinnedBytes = 0;
  sizeBytes = 0;
  private readonly ring: Cached[] = [];
  private hand = 0;

  constructor(private readonly capacityBytes: number) {}

  /** Whether what is pinned leaves too little for blocks. */
  get isCrowded(): boolean {
    return this.pinnedBytes > MAX_PINNED_SHARE * this.capacityBytes;
  }

  add(parent: Node, slot: number, block: Node): void {
    parent.children![slot] = block;
    this.sizeBytes += block.memoryBytes + OVERHEAD_BYTES;
    this.makeRoom();
    this.ring.push({ parent, slot });
  }

  /** Puts another form of a cached block in its place. */
  replace(parent: Node, slot: number, block: Node): void {
    this.sizeBytes += block.memoryBytes - parent.children![slot]!.memoryBytes;
    parent.children![slot] = block;
    block.used = true;
    this.makeRoom();
  }

  /** Evicts the blocks under the parents that `gone` picks. */
  forget(gone: (parent: Node) => boolean): void {
    for (let place = this.ring.length - 1; place >= 0; place--) if (gone(this.ring[place].parent)) this.evict(place);
  }

  private makeRoom(): void {
    const { ring } = this;
    while (this.sizeBytes + this.pinnedBytes > this.capacityBytes && ring.length > 0) {
      this.hand = (this.hand + 1) % ring.length;
      const cached = ring[this.hand];
      const candidate = cached.parent.children![cached.slot]!;
      if (candidate.used) candidate.used = false;
      else this.evict(this.hand);
    }
  }

  private evict(place: number): void {
    const { ring } = this;
    const { parent, slot } = ring[place];
    this.sizeBytes -= parent.children![slot]!.memoryBytes + OVERHEAD_BYTES;
    parent.children![slot]!.evicted();
    parent.children![slot] = undefined;
    ring[place] = ring[ring.length - 1];
    ring.pop();
  }
}
