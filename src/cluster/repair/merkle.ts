/**
 * A Merkle tree over rows. A row's leaf is chosen by a hash of its whole key, not by its token, so a difference in a huge
 * partition costs a few rows. A node's digest is the sum of its rows' digests, so the order of rows does not matter
 * and only the leaves need be kept.
 */
import type { Slice } from '../../base/slice.ts';
import type { Floor } from '../../rows/cell.ts';
import { ChangeWriter } from '../../rows/changes.ts';
import type { Span } from '../../rows/keys.ts';
import type { MergedEntry } from '../../rows/merged-entry.ts';
import { writeToken } from '../../rows/murmur3.ts';
import type { Visitor } from './table-scan.ts';

const LEVEL_BITS = 4;
const BRANCHES = 2 ** LEVEL_BITS;
const MAX_DEPTH = 5;
const ROWS_A_LEAF = 8;
export const DIGEST_BYTES = 8;

/** What makes replicas that hold the same rows agree, however far each has compacted. */
export interface Outlook {
  readonly nowSeconds: number;
  /** Deletions from before this may be purged on one replica and not on another. */
  readonly purgeableBefore: number;
}

export function depthFor(rows: number): number {
  return Math.min(Math.max(Math.ceil(Math.log2(rows / ROWS_A_LEAF) / LEVEL_BITS), 1), MAX_DEPTH);
}

export class Hasher {
  /** Takes the bytes to hash. */
  readonly out = new ChangeWriter();

  /** Hashes what `out` holds, and empties it. Returns where in `out.view` the digest lies. */
  finish(): number {
    const { out } = this;
    const at = out.reserve(DIGEST_BYTES);
    writeToken(out.view, out.placeOf(0), at, at);
    out.truncate();
    return at;
  }

  /** The number of the node at `level` that a key lies under. */
  nodeOf(key: Slice, level: number): number {
    this.out.slice(key);
    const at = this.finish();
    return level === 0 ? 0 : this.out.view.getUint32(at) >>> (32 - level * LEVEL_BITS);
  }
}

export class MerkleTree implements Visitor {
  /** Two halves for each leaf. */
  private readonly sums: Int32Array;
  private readonly hasher = new Hasher();

  constructor(
    readonly depth: number,
    private readonly outlook: Outlook,
  ) {
    this.sums = new Int32Array(2 * BRANCHES ** depth);
  }

  entry(entry: MergedEntry): void {
    const { nowSeconds, purgeableBefore } = this.outlook;
    for (let place = entry.count - 1; place >= 0; place--) {
      const cell = entry.cells[place];
      cell.deleted = cell.liveUntil <= nowSeconds;
      if (cell.deleted && cell.deathStamp < purgeableBefore) entry.remove(place);
      // Each replica rounds the stamps of its values when it happens to rewrite them.
      else if (!cell.deleted || cell.expiresAt !== 0) cell.stamp = 0;
    }
    if (entry.count === 0) return;
    const leaf = this.hasher.nodeOf(entry.key, this.depth);
    this.hasher.out.addEntry(0, entry);
    this.add(leaf);
  }

  fragment(fragment: Span & Floor): void {
    if (fragment.stamp < this.outlook.purgeableBefore) return;
    const leaf = this.hasher.nodeOf(fragment.to, this.depth);
    this.hasher.out.addFragment(0, fragment);
    this.add(leaf);
  }

  /** The digests of some nodes of one level. */
  digests(level: number, nodes: readonly number[]): Buffer {
    const { sums } = this;
    const width = 2 * BRANCHES ** (this.depth - level);
    const digests = Buffer.allocUnsafe(DIGEST_BYTES * nodes.length);
    for (const [i, node] of nodes.entries()) {
      for (const half of [0, 1]) {
        let sum = 0;
        for (let at = node * width + half; at < (node + 1) * width; at += 2) sum = (sum + sums[at]) | 0;
        digests.writeInt32BE(sum, DIGEST_BYTES * i + 4 * half);
      }
    }
    return digests;
  }

  private add(leaf: number): void {
    const at = this.hasher.finish();
    const { view } = this.hasher.out;
    this.sums[2 * leaf] += view.getInt32(at);
    this.sums[2 * leaf + 1] += view.getInt32(at + 4);
  }
}

export function childrenOf(nodes: readonly number[]): number[] {
  return nodes.flatMap((node) => Array.from({ length: BRANCHES }, (_, branch) => node * BRANCHES + branch));
}
