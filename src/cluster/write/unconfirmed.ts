/**
 * The deletions and expiring cells that this replica holds and that are not yet known to be on a quorum. A quorum read
 * gets these beside the live rows, and no other dead data. If they grow too many, or were lost in a restart, the replica
 * is in doubt about everything that is not synced, until it has caught up with its peers.
 */
import type { Slice } from '../../base/slice.ts';
import type { Clock } from '../../env/clock.ts';
import { ChangeReader, Changes } from '../../rows/changes.ts';
import { Fragment } from '../../rows/fragment.ts';
import { contains, isStaticRow, isWithinPartition, overlaps, sharesPartition, type Span } from '../../rows/keys.ts';
import { prefixOf } from '../../storage/run/node.ts';

interface Deletion {
  readonly tableNumber: number;
  readonly change: Slice;
  readonly key: Slice;
  /** For a range deletion. */
  readonly span: Span | undefined;
  /** Until then a crash may lose it, so no read may count this replica among those that have it. */
  isDurable: boolean;
}

/** The deletions that one message brought. */
export interface Receipt {
  readonly name: string;
  readonly deletions: readonly Deletion[];
  readonly sizeBytes: number;
  readonly arrivedMs: number;
}

const MAX_BYTES = 32 * 2 ** 20;
const DELETION_OVERHEAD_BYTES = 400;

export class Unconfirmed {
  /** Counts the times that it lost track. Doubt ends when a catch-up that began after the last has ended. */
  doubts = 1;
  dispelled = 0;
  /** In the order of their arrival. */
  private readonly receipts = new Map<string, Receipt>();
  /** By the start of their token. */
  private readonly byPartition = new Map<number, Set<Deletion>>();
  private readonly reader = new ChangeReader();
  private sizeBytes = 0;
  private unnamed = 0;

  constructor(private readonly clock: Clock) {}

  get inDoubt(): boolean {
    return this.dispelled < this.doubts;
  }

  /** Notes the deletions among `bytes`, which `confirm` takes back by the same `name`. Returns the name. */
  add(bytes: Slice, name = String(this.unnamed++)): string {
    if (this.receipts.has(name)) return name;
    const deletions: Deletion[] = [];
    for (const changes = new Changes(bytes); changes.next();) {
      if (!this.reader.isMortal(changes)) continue;
      const span = changes.deletesSpan ? new Fragment(changes.entry) : undefined;
      deletions.push({
        tableNumber: changes.tableNumber,
        change: changes.change,
        key: changes.entry.prefix(),
        span,
        isDurable: false,
      });
    }
    if (deletions.length === 0) return name;
    const sizeBytes = bytes.length + DELETION_OVERHEAD_BYTES * deletions.length;
    this.receipts.set(name, { name, deletions, sizeBytes, arrivedMs: this.clock.elapsedMs() });
    for (const deletion of deletions) {
      const prefix = prefixOf(deletion.key);
      this.byPartition.set(prefix, (this.byPartition.get(prefix) ?? new Set<Deletion>()).add(deletion));
    }
    if ((this.sizeBytes += sizeBytes) > MAX_BYTES) this.loseTrack();
    return name;
  }

  stored(name: string): void {
    for (const deletion of this.receipts.get(name)?.deletions ?? []) deletion.isDurable = true;
  }

  confirm(name: string): void {
    const receipt = this.receipts.get(name);
    if (receipt === undefined) return;
    this.receipts.delete(name);
    this.sizeBytes -= receipt.sizeBytes;
    for (const deletion of receipt.deletions) {
      const prefix = prefixOf(deletion.key);
      const others = this.byPartition.get(prefix)!;
      others.delete(deletion);
      if (others.size === 0) this.byPartition.delete(prefix);
    }
  }

  /** The changes that bear on a read of `span`. */
  within(tableNumber: number, span: Span): Slice[] {
    if (this.receipts.size === 0) return [];
    const sets = isWithinPartition(span)
      ? [this.byPartition.get(prefixOf(span.from)) ?? []]
      : this.byPartition.values();
    const found = [];
    for (const set of sets) {
      for (const deletion of set)
        if (deletion.isDurable && deletion.tableNumber === tableNumber && bearsOn(deletion, span))
          found.push(deletion.change);
    }
    return found;
  }

  olderThan(ageMs: number): Receipt[] {
    const beforeMs = this.clock.elapsedMs() - ageMs;
    const old = [];
    for (const receipt of this.receipts.values()) {
      if (receipt.arrivedMs > beforeMs) break;
      old.push(receipt);
    }
    return old;
  }

  private loseTrack(): void {
    this.doubts++;
    this.receipts.clear();
    this.byPartition.clear();
    this.sizeBytes = 0;
  }
}

function bearsOn({ key, span: deleted }: Deletion, span: Span): boolean {
  return deleted
    ? overlaps(deleted, span)
    : contains(span, key) || (isStaticRow(key) && sharesPartition(key, span.from));
}
