/**
 * A node of a run as bytes: its entries, its slots, and their count (4). Once read, a page is used as it lies. A leaf
 * page holds entries or fragments; an index page has its children's last keys, each followed by a `BlockPointer`.
 */
import { type Slice, viewOf } from '../../base/slice.ts';
import { Writer } from '../../base/writer.ts';
import { beginEntry, endEntry, endKey, Entry } from '../../rows/entry.ts';
import type { MergedEntry } from '../../rows/merged-entry.ts';
import { type LeafStore, Node, prefixOf, SLOT_BYTES, writeSlot } from '../run/node.ts';
import type { Extent } from './section.ts';

export interface BlockPointer {
  readonly extent: Extent;
  readonly entries: number;
}

/** Keeps an inner node of long keys within what an address can reach. */
const INNER_PAGE_BYTES = 256 * 1024;

export class PageBuilder {
  /** Takes the entries. Each is announced by `add` once it is written. */
  readonly out = new Writer();
  count = 0;
  private readonly slots = new Writer();
  private readonly entry = new Entry();
  private entryOffset = 0;

  get sizeBytes(): number {
    return this.out.length + this.slots.length;
  }

  /** Two long keys at least, so that each level is smaller than the one beneath. */
  isFullInnerNode(fanOut: number): boolean {
    return this.count === fanOut || (this.count > 1 && this.sizeBytes >= INNER_PAGE_BYTES);
  }

  add(liveUntil: number, newest: number): void {
    const { out, slots } = this;
    const prefix = prefixOf(this.entry.load(out.view, out.placeOf(this.entryOffset)));
    const at = slots.reserve(SLOT_BYTES);
    writeSlot(slots.view, at, prefix, this.entryOffset, liveUntil, newest);
    this.entryOffset = out.length;
    this.count++;
  }

  addEntry(entry: MergedEntry, liveUntil: number, newest: number): void {
    entry.encode(this.out);
    this.add(liveUntil, newest);
  }

  addChild(child: Node, pointer?: BlockPointer): void {
    this.addKey(child.loadEntry(child.count - 1, this.entry), child.maxLiveUntil(), child.maxNewest(), pointer);
  }

  addKey(key: Slice, liveUntil: number, newest: number, pointer?: BlockPointer): void {
    const { out } = this;
    const entry = beginEntry(out);
    out.slice(key);
    endKey(out, entry);
    if (pointer) {
      out.f64(pointer.extent[0]);
      out.i32(pointer.extent[1]);
      out.i32(pointer.entries);
    }
    endEntry(out, entry);
    this.add(liveUntil, newest);
  }

  /** The page, which the next one overwrites. */
  finish(): Buffer {
    const { out, slots } = this;
    out.slice(slots.peek());
    out.i32(this.count);
    const page = out.peek().toBuffer();
    out.truncate();
    slots.truncate();
    this.count = this.entryOffset = 0;
    return page;
  }
}

export function nodeOf(page: Buffer, children?: (Node | undefined)[], store?: LeafStore): Node {
  const view = viewOf(page);
  const count = view.getInt32(page.length - 4);
  return new Node([view], view, page.length - 4 - count * SLOT_BYTES, count, children, store);
}

/** Reads what follows the key of an index page's entry. */
export function pointerAfter(key: Slice): BlockPointer {
  const { view, end } = key;
  return { extent: [view.getFloat64(end), view.getInt32(end + 8)], entries: view.getInt32(end + 12) };
}

/** Builds the levels above `nodes`, which are not stored. */
export function rootOver(nodes: Node[], fanOut: number): Node {
  const builder = new PageBuilder();
  if (nodes.length <= 1) return nodes.at(0) ?? nodeOf(builder.finish());
  const parents = [];
  for (let end = 0; end < nodes.length;) {
    const start = end;
    while (end < nodes.length && !builder.isFullInnerNode(fanOut)) builder.addChild(nodes[end++]);
    parents.push(nodeOf(Buffer.from(builder.finish()), nodes.slice(start, end)));
  }
  return rootOver(parents, fanOut);
}
