/**
 * A Bloom filter of partitions. A token is already a good hash, so its low half picks one 64-byte line and its high
 * half the bits within: a look-up misses the processor's cache once. It can hold rows too, by a hash of their clustering.
 */
import { type Slice, viewOf } from '../../base/slice.ts';
import { partitionLength } from '../../rows/keys.ts';

const LINE_BYTES = 64;
const MIXER = 0x9e3779b1;

export class BloomFilter {
  private readonly view: DataView;
  private readonly lines: number;

  constructor(
    readonly bytes: Buffer,
    readonly probes: number,
    readonly hasRows: boolean,
  ) {
    this.view = viewOf(bytes);
    this.lines = bytes.length / LINE_BYTES;
  }

  static sizedFor(partitions: number, rows: number | undefined, falsePositiveChance: number): BloomFilter {
    const probes = Math.min(Math.round(-Math.log2(falsePositiveChance)), 14);
    const lines = Math.ceil(((partitions + (rows ?? 0)) * probes) / Math.LN2 / (8 * LINE_BYTES));
    return new BloomFilter(Buffer.alloc(Math.max(lines, 1) * LINE_BYTES), probes, rows !== undefined);
  }

  add(key: Slice): void {
    this.probe(key, 0, true);
  }

  addRow(key: Slice, rowKeyLength: number): void {
    if (this.hasRows) this.probe(key, hashClustering(key, rowKeyLength), true);
  }

  mayHold(key: Slice): boolean {
    return this.probe(key, 0, false);
  }

  mayHoldRow(key: Slice, rowKeyLength: number): boolean {
    return this.mayHold(key) && (!this.hasRows || this.probe(key, hashClustering(key, rowKeyLength), false));
  }

  private probe(key: Slice, salt: number, adding: boolean): boolean {
    const { view } = this;
    const low = key.view.getInt32(key.start + 4) ^ salt;
    const line = ((low >>> 1) % this.lines) * LINE_BYTES;
    let hash = key.view.getInt32(key.start) ^ low;
    for (let i = 0; i < this.probes; i++) {
      hash = Math.imul(hash, MIXER) + 1;
      const at = line + (hash >>> 26);
      const bit = 1 << ((hash >>> 23) & 7);
      const byte = view.getUint8(at);
      if (adding) view.setUint8(at, byte | bit);
      else if ((byte & bit) === 0) return false;
    }
    return true;
  }
}

function hashClustering(key: Slice, rowKeyLength: number): number {
  let hash = 1;
  for (let at = key.start + partitionLength(key); at < key.start + rowKeyLength; at++) {
    hash = Math.imul(hash ^ key.view.getUint8(at), MIXER);
    hash ^= hash >>> 15;
  }
  return hash;
}
