/** An open SSTable: an immutable file, and beside it a mask that only gains and can always be rebuilt. */
import { StorageError } from '../../base/errors.ts';
import { Slice } from '../../base/slice.ts';
import { Writer } from '../../base/writer.ts';
import { nextTurn } from '../../env/clock.ts';
import type { Env } from '../../env/env.ts';
import type { File, FileSystem } from '../../env/file-system.ts';
import type { Entry } from '../../rows/entry.ts';
import { Block } from '../block/block.ts';
import { checkFormat, damaged, DamageError, malformed } from '../failures.ts';
import type { LeafStore, Node } from '../run/node.ts';
import { Source, SourceStats } from '../source.ts';
import type { Tuning } from '../tuning.ts';
import type { BlockCache } from './block-cache.ts';
import { BloomFilter } from './bloom.ts';
import { FOOTER_BYTES, MAGIC, maskPathOf, type Summary, VERSION } from './format.ts';
import { nodeOf } from './page.ts';
import type { Extent, SectionCodec } from './section.ts';
import { StoredRun } from './stored-run.ts';

/** What all of a node's SSTables share. */
export interface SSTableContext {
  readonly env: Env;
  readonly tuning: Tuning;
  readonly cache: BlockCache;
  readonly codec: SectionCodec;
  readonly onDamage: (generation: number, error: DamageError) => void;
}

/** How much of its index and filter a file reads before it lets other work run. */
const OPEN_SLICE_BYTES = 1024 * 1024;

export class SSTable extends Source {
  readonly onDisk = true;
  readonly entries: StoredRun;
  readonly fragments: StoredRun;
  readonly stats: SourceStats;
  readonly partitions: number;
  readonly sizeBytes: number;
  private readonly bloom: BloomFilter;
  private readonly residentBytes: number;
  private maskStored = false;

  private constructor(
    private readonly context: SSTableContext,
    readonly generation: number,
    readonly path: string,
    private readonly file: File,
    readonly summary: Summary,
    [entryPages, fragmentPages, bloomParts]: Buffer[][],
  ) {
    super();
    const { cache, codec, tuning } = context;
    const readBlock = ([position, length]: Extent): Buffer => {
      try {
        return codec.read(file.read(position, length), path, position);
      } catch (error) {
        if (error instanceof DamageError) context.onDamage(generation, error);
        throw error;
      }
    };
    const readLeaf = (extent: Extent, run: LeafStore): Node => {
      const bytes = readBlock(extent);
      // A page ends with its count, and a block with zeros.
      const isBlock = bytes.readInt32BE(bytes.length - 4) === 0;
      return isBlock ? new Block(bytes, run, codec.scratch) : nodeOf(bytes, undefined, run);
    };
    this.entries = new StoredRun(entryPages, readLeaf, cache, tuning.fanOut);
    this.fragments = new StoredRun(fragmentPages, readLeaf, cache, tuning.fanOut);
    this.bloom = new BloomFilter(Buffer.concat(bloomParts), summary.bloom.probes, summary.bloom.hasRows);
    this.stats = Object.assign(new SourceStats(), summary.stats);
    this.partitions = summary.partitions;
    const bounds = summary.clusterings?.map((hex) => Slice.of(Buffer.from(hex, 'hex')));
    this.clusterings = bounds && { from: bounds[0], to: bounds[1] };
    this.sizeBytes = file.size();
    this.residentBytes = this.entries.residentBytes + this.fragments.residentBytes + this.bloom.bytes.length;
    cache.pinnedBytes += this.residentBytes;
  }

  static async open(context: SSTableContext, generation: number, path: string): Promise<SSTable> {
    const { env, codec } = context;
    if (!env.files.exists(path)) throw damaged(path, 'it is missing');
    const file = env.files.open(path);
    try {
      const summary = readSummary(file, path, codec);
      const sections: Buffer[][] = [];
      let sliceBytes = 0;
      for (const extents of [summary.entries, summary.fragments, summary.bloom.parts]) {
        const read = [];
        for (const [position, length] of extents) {
          read.push(codec.read(file.read(position, length), path, position));
          if ((sliceBytes += length) < OPEN_SLICE_BYTES) continue;
          sliceBytes = 0;
          await nextTurn(env.clock);
        }
        sections.push(read);
      }
      return new SSTable(context, generation, path, file, summary, sections);
    } catch (error) {
      file.close();
      throw malformed(path, error);
    }
  }

  mayHold(key: Slice): boolean {
    return this.bloom.mayHold(key);
  }

  protected override mayHoldRow(key: Entry): boolean {
    return this.bloom.mayHoldRow(key, key.rowKeyLength);
  }

  /** Whether nothing in it is live, and all of it is past its grace. */
  isSpent(nowSeconds: number, dueBeforeStamp: number): boolean {
    return this.stats.liveUntil <= nowSeconds && this.deathStamp < dueBeforeStamp;
  }

  /** When the grace of the last cell to die begins. */
  get deathStamp(): number {
    const { lastDeathStamp, newestStamp, liveUntil } = this.stats;
    return Math.max(lastDeathStamp, newestStamp, liveUntil * 1e6);
  }

  /** Call it before anything is read. False if the mask is lost. */
  loadMask(): boolean {
    const { env, codec } = this.context;
    const path = maskPathOf(this.path);
    if (!env.files.exists(path)) return false;
    const file = env.files.open(path);
    try {
      const mask = codec.read(file.read(0, file.size()), path, 0);
      const header = this.maskHeader();
      if (!mask.subarray(0, header.length).equals(header)) return false;
      this.entries.decodeMask(mask.subarray(header.length));
      return (this.maskStored = true);
    } catch (error) {
      if (malformed(path, error) instanceof StorageError) return false;
      throw error;
    } finally {
      file.close();
    }
  }

  /** The mask is not synced: it rests on durable writes only, and a torn one fails its checksum and is rebuilt. */
  storeMask(): void {
    if (this.maskStored && !this.entries.maskChanged) return;
    const { env, codec } = this.context;
    const out = new Writer();
    out.raw(this.maskHeader());
    this.maskStored = false;
    this.entries.encodeMask(out);
    codec.write(out.cutBuffer(), true, out);
    const file = env.files.create(maskPathOf(this.path));
    try {
      file.write(0, out.cutBuffer());
    } finally {
      file.close();
    }
    this.maskStored = true;
  }

  close(): void {
    const { cache } = this.context;
    cache.pinnedBytes -= this.residentBytes;
    cache.forget(({ store }) => store === this.entries || store === this.fragments);
    this.file.close();
  }

  private maskHeader(): Buffer {
    return Buffer.from(`${VERSION} ${this.summary.id}\n`);
  }
}

export async function removeSSTable(files: FileSystem, path: string): Promise<void> {
  await files.remove(path);
  await files.remove(maskPathOf(path));
}

function readSummary(file: File, path: string, codec: SectionCodec): Summary {
  const end = file.size() - FOOTER_BYTES;
  const footer = file.read(Math.max(end, 0), FOOTER_BYTES);
  if (footer.toString('latin1', 8) !== MAGIC) throw damaged(path, 'its footer is missing');
  if (footer.readUInt16BE(4) !== footer.readUInt16BE(6)) throw damaged(path, 'its footer is garbled');
  checkFormat(path, footer.readUInt16BE(4), VERSION);
  const length = Math.min(footer.readUInt32BE(0), end);
  return JSON.parse(codec.read(file.read(end - length, length), path, end - length).toString());
}
