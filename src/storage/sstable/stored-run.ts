/**
 * A run in an SSTable: its index in memory, its blocks read on demand, and its dead mask, which remembers across
 * evictions and restarts what newer writes have killed. The mask is a bit for each entry, and each block's `liveUntil`.
 */
import type { Writer } from '../../base/writer.ts';
import { Entry } from '../../rows/entry.ts';
import { MergedEntry } from '../../rows/merged-entry.ts';
import type { LeafStore, Node, Run } from '../run/node.ts';
import type { BlockCache } from './block-cache.ts';
import { nodeOf, PageBuilder, pointerAfter, rootOver } from './page.ts';
import type { Extent } from './section.ts';

/** What an index page's objects take beside its bytes. */
const INDEX_PAGE_OVERHEAD_BYTES = 1024;

export class StoredRun implements Run, LeafStore {
  root: Node;
  readonly residentBytes: number;
  /** Whether the mask has changed since it was last encoded. */
  maskChanged = false;
  private readonly indexPages: Node[];
  /** Each block's first entry number, and last the number of entries. */
  private readonly ordinals: Float64Array;
  private readonly maskedInBlock: Uint32Array;
  private bits: Buffer | undefined = undefined;
  private readonly entry = new Entry();

  constructor(
    pages: readonly Buffer[],
    private readonly readLeaf: (extent: Extent, store: LeafStore) => Node,
    private readonly cache: BlockCache,
    private readonly fanOut: number,
  ) {
    const ordinals = [0];
    this.indexPages = pages.map((page) => {
      const node = nodeOf(page, [], this);
      node.block = ordinals.length - 1;
      for (let slot = 0; slot < node.count; slot++) {
        node.children!.push(undefined);
        ordinals.push(ordinals[ordinals.length - 1] + pointerAfter(node.loadEntry(slot, this.entry)).entries);
      }
      return node;
    });
    this.ordinals = Float64Array.from(ordinals);
    this.maskedInBlock = new Uint32Array(ordinals.length - 1);
    this.root = rootOver(this.indexPages, fanOut);
    const pageBytes = pages.reduce((sum, page) => sum + page.length + INDEX_PAGE_OVERHEAD_BYTES, 0);
    this.residentBytes = pageBytes + this.ordinals.byteLength + this.maskedInBlock.byteLength + this.bitmapBytes;
  }

  load(parent: Node, slot: number, cached: boolean): Node {
    const leaf = this.readLeaf(pointerAfter(parent.loadEntry(slot, this.entry)).extent, this);
    leaf.block = parent.block + slot;
    const allMasked = parent.liveUntil(slot) === 0;
    if (allMasked || this.maskedInBlock[leaf.block] > 0) {
      const first = this.ordinals[leaf.block];
      for (let i = 0; i < leaf.count; i++) if (allMasked || this.isMasked(first + i)) leaf.setLiveUntil(i, 0);
    }
    if (cached) this.cache.add(parent, slot, leaf);
    return leaf;
  }

  unfold(parent: Node, slot: number): Node {
    const block = parent.children![slot]!;
    const page = new PageBuilder();
    const merged = new MergedEntry();
    for (let i = 0; i < block.count; i++) {
      merged.reset();
      block.absorb(i, block.loadEntry(i, this.entry), merged, 0, block.liveUntil(i) === 0);
      page.addEntry(merged, block.liveUntil(i), block.newest(i));
    }
    const bytes = page.finish();
    const own = Buffer.allocUnsafeSlow(bytes.length);
    bytes.copy(own);
    const leaf = nodeOf(own, undefined, this);
    leaf.block = block.block;
    leaf.doomed = block.doomed;
    this.cache.replace(parent, slot, leaf);
    return leaf;
  }

  lowered(node: Node, slot: number): void {
    this.maskChanged = true;
    const ordinal = this.ordinals[node.block] + slot;
    if (node.children !== undefined || node.liveUntil(slot) !== 0 || this.isMasked(ordinal)) return;
    this.bits ??= Buffer.alloc(this.bitmapBytes);
    this.bits[Math.floor(ordinal / 8)] |= 1 << (ordinal % 8);
    this.maskedInBlock[node.block]++;
  }

  /** How many entries are masked, or lie in blocks with nothing live. */
  deadEntries(nowSeconds: number): number {
    let dead = 0;
    this.eachBlock((block, liveUntil) => {
      dead += liveUntil <= nowSeconds ? this.ordinals[block + 1] - this.ordinals[block] : this.maskedInBlock[block];
    });
    return dead;
  }

  /** For each block its `liveUntil` (4) and masked entries (4); then the bits, if any is set. */
  encodeMask(out: Writer): void {
    this.eachBlock((block, liveUntil) => {
      out.i32(liveUntil);
      out.i32(this.maskedInBlock[block]);
    });
    if (this.bits) out.raw(this.bits);
    this.maskChanged = false;
  }

  decodeMask(mask: Buffer): void {
    const bitBytes = mask.length - this.maskedInBlock.length * 8;
    if (bitBytes !== 0 && bitBytes !== this.bitmapBytes) throw new RangeError('the mask has the wrong size');
    for (const page of this.indexPages) {
      for (let slot = 0; slot < page.count; slot++) {
        const block = page.block + slot;
        page.setLiveUntil(slot, mask.readUInt32BE(8 * block));
        this.maskedInBlock[block] = mask.readUInt32BE(8 * block + 4);
      }
    }
    const bits = mask.subarray(this.maskedInBlock.length * 8);
    this.bits = bits.length > 0 ? Buffer.from(bits) : undefined;
    this.root = rootOver(this.indexPages, this.fanOut);
  }

  private get bitmapBytes(): number {
    return Math.ceil(this.ordinals[this.ordinals.length - 1] / 8);
  }

  private isMasked(ordinal: number): boolean {
    return this.bits !== undefined && (this.bits[Math.floor(ordinal / 8)] & (1 << (ordinal % 8))) !== 0;
  }

  /** Comes down from the root, which passes on the kills of whole subtrees. */
  private eachBlock(visit: (block: number, liveUntil: number) => void, node = this.root): void {
    for (let slot = 0; slot < node.count; slot++) {
      if (node.store === this) visit(node.block + slot, node.liveUntil(slot));
      else this.eachBlock(visit, node.child(slot));
    }
  }
}
