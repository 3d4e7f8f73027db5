/**
 * Copies of a run that share its entries, which never change, and have masks of their own. So what a write kills in one
 * copy lives on in the others.
 */
import { NO_BYTES, type Slice, viewOf } from '../../base/slice.ts';
import type { Entry } from '../../rows/entry.ts';
import type { MergedEntry } from '../../rows/merged-entry.ts';
import { type LeafStore, Node, type Run, SLOT_BYTES } from '../run/node.ts';

/** Shows a node that nothing changes any more, under a mask of its own. */
class Overlay extends Node {
  /** Each slot's `liveUntil`, once any is lowered. */
  lives: Uint32Array | undefined = undefined;

  constructor(
    readonly original: Node,
    children: (Node | undefined)[] | undefined,
    store: LeafStore,
  ) {
    super(original.chunks, NO_BYTES, 0, original.count, children, store);
  }

  override liveUntil(slot: number): number {
    return this.lives === undefined ? this.original.liveUntil(slot) : this.lives[slot];
  }

  override setLiveUntil(slot: number, liveUntil: number): void {
    this.lives ??= new Uint32Array(this.count).map((_, i) => this.original.liveUntil(i));
    this.lives[slot] = liveUntil;
  }

  override newest(slot: number): number {
    return this.original.newest(slot);
  }

  override prefix(slot: number): number {
    return this.original.prefix(slot);
  }

  override compare(slot: number, key: Slice, prefix: number): number {
    return this.original.compare(slot, key, prefix);
  }

  override loadEntry(slot: number, entry: Entry): Entry {
    return this.original.loadEntry(slot, entry);
  }

  override bytesOf(entry: Entry): number {
    return this.original.bytesOf(entry);
  }

  override absorb(slot: number, entry: Entry, into: MergedEntry, origin: number, masked: boolean): void {
    this.original.absorb(slot, entry, into, origin, masked);
  }
}

/** Starts as a run that nothing changes any more, and overlays each of its nodes when a cursor first comes to it. */
export class ForkedRun implements Run, LeafStore {
  readonly root: Overlay;
  /** Whether anything has been masked here. */
  changed = false;

  constructor(private readonly original: Run) {
    this.root = this.overlay(original.root);
  }

  load(parent: Overlay, slot: number, cached: boolean): Node {
    const child = this.overlay(parent.original.child(slot, cached));
    child.doomed = parent.liveUntil(slot) === 0;
    if (cached || child.children !== undefined) parent.children![slot] = child;
    return child;
  }

  lowered(): void {
    this.changed = true;
  }

  /** The run as it is now, whatever is masked later. */
  freeze(): Run {
    const copy = (node: Overlay): Node => {
      const children = node.children?.map((child) => child && copy(child as Overlay));
      return Object.assign(new Overlay(node.original, children, this), {
        doomed: node.doomed,
        lives: node.lives?.slice(),
      });
    };
    return this.changed ? { root: copy(this.root) } : this.original;
  }

  private overlay(node: Node): Overlay {
    return new Overlay(node, node.children?.map(missing), this);
  }
}

/** A memtable's run as it is now, whatever is written or masked later. */
export function freezeTree({ root }: Run): Run {
  const bytes = Buffer.allocUnsafeSlow(slotsUnder(root) * SLOT_BYTES);
  const view = viewOf(bytes);
  let used = 0;
  const copy = (node: Node): Node => {
    const base = used;
    bytes.set(slotsOf(node), base);
    used += node.count * SLOT_BYTES;
    const children = node.children?.map((child) => copy(child!));
    const copied = new Node(node.chunks, view, base, node.count, children, undefined);
    copied.doomed = node.doomed;
    return copied;
  };
  return { root: copy(root) };
}

function slotsUnder({ count, children }: Node): number {
  return children?.reduce((sum, child) => sum + slotsUnder(child!), count) ?? count;
}

function slotsOf({ slots, base, count }: Node): Uint8Array {
  return new Uint8Array(slots.buffer, slots.byteOffset + base, count * SLOT_BYTES);
}

function missing(): undefined {
  return undefined;
}
