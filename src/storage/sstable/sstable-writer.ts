/** Writes an SSTable from entries and fragments, each given in key order. */
import { compareSlices, Slice } from '../../base/slice.ts';
import { Writer } from '../../base/writer.ts';
import { type Clock, nextTurn } from '../../env/clock.ts';
import type { File } from '../../env/file-system.ts';
import { type Floor, FOREVER, NO_TIMESTAMP } from '../../rows/cell.ts';
import { writeFragment } from '../../rows/fragment.ts';
import { partitionLength, PAST, type Span } from '../../rows/keys.ts';
import type { MergedEntry } from '../../rows/merged-entry.ts';
import { SourceStats } from '../source.ts';
import type { Tuning } from '../tuning.ts';
import type { BloomFilter } from './bloom.ts';
import { MAGIC, type Summary, VERSION } from './format.ts';
import { LeafBuilder } from './leaf-builder.ts';
import { PageBuilder } from './page.ts';
import type { Extent, SectionCodec } from './section.ts';

const WRITE_BYTES = 128 * 1024;
const MAX_BOUND_BYTES = 256;
const BLOOM_PART_BYTES = 1024 * 1024;

/** Appends sections to a file, several to a write. */
export class SectionWriter {
  private readonly out = new Writer();
  written = 0;

  constructor(
    private readonly file: File,
    private readonly codec: SectionCodec,
    private readonly compress: boolean,
  ) {}

  add(bytes: Buffer): Extent {
    const { out } = this;
    if (out.length >= WRITE_BYTES) this.drain();
    const offset = out.length;
    this.codec.write(bytes, this.compress, out);
    return [this.written + offset, out.length - offset];
  }

  finish(summary: Summary): void {
    const [, length] = this.add(Buffer.from(JSON.stringify(summary)));
    this.out.i32(length);
    this.out.u16(VERSION);
    this.out.u16(VERSION);
    this.out.raw(Buffer.from(MAGIC));
    this.drain();
  }

  private drain(): void {
    this.file.write(this.written, this.out.peek().toBuffer());
    this.written += this.out.length;
    this.out.truncate();
  }
}

/** Writes the leaves of a run, and the index over them. */
class RunWriter {
  private readonly index = new PageBuilder();
  private readonly indexPages: Extent[] = [];
  /** Of the unfinished leaf. */
  private readonly lastKey = new Slice();
  private liveUntil = 0;
  private newest = NO_TIMESTAMP;

  constructor(
    private readonly leaf: { readonly count: number; finish(): Buffer },
    private readonly sections: SectionWriter,
    private readonly fanOut: number,
  ) {}

  /** Announces the entry just added to the leaf. */
  add(key: Slice, liveUntil: number, newest: number, endsLeaf: boolean): void {
    this.lastKey.moveTo(key.view, key.start, key.end);
    this.liveUntil = Math.max(this.liveUntil, liveUntil);
    this.newest = Math.max(this.newest, newest);
    if (endsLeaf) this.endLeaf();
  }

  finish(): Extent[] {
    if (this.leaf.count > 0) this.endLeaf();
    if (this.index.count > 0) this.endIndexPage();
    return this.indexPages;
  }

  private endLeaf(): void {
    const { leaf, index } = this;
    const entries = leaf.count;
    index.addKey(this.lastKey, this.liveUntil, this.newest, { extent: this.sections.add(leaf.finish()), entries });
    this.liveUntil = 0;
    this.newest = NO_TIMESTAMP;
    if (index.isFullInnerNode(this.fanOut)) this.endIndexPage();
  }

  private endIndexPage(): void {
    this.indexPages.push(this.sections.add(this.index.finish()));
  }
}

/** The least and the greatest of what follows the partition in some rows' keys. */
class ClusteringRange {
  private least: Slice | undefined = undefined;
  private readonly greatest = new Slice();
  private readonly clustering = new Slice();

  add({ key, rowKeyLength }: MergedEntry): void {
    const clustering = this.clustering.moveTo(key.view, key.start + partitionLength(key), key.start + rowKeyLength);
    if (this.least === undefined || compareSlices(clustering, this.least) < 0) this.least = clustering.prefix();
    if (compareSlices(clustering, this.greatest) > 0) this.greatest.moveTo(key.view, clustering.start, clustering.end);
  }

  toJson(): Summary['clusterings'] {
    const { least, greatest } = this;
    if (!least?.length || Math.max(least.length, greatest.length) > MAX_BOUND_BYTES) return undefined;
    return [least.toBuffer().toString('hex'), greatest.toBuffer().toString('hex') + PAST.toString(16)];
  }
}

export class SSTableWriter {
  readonly stats = new SourceStats();
  private readonly leaf: LeafBuilder;
  private readonly page = new PageBuilder();
  private readonly entries: RunWriter;
  private readonly fragments: RunWriter;
  private readonly clusterings = new ClusteringRange();
  private readonly partition = new Slice();
  private partitions = 0;

  constructor(
    readonly sections: SectionWriter,
    private readonly bloom: BloomFilter,
    private readonly tuning: Tuning,
  ) {
    this.leaf = new LeafBuilder(tuning);
    this.entries = new RunWriter(this.leaf, sections, tuning.fanOut);
    this.fragments = new RunWriter(this.page, sections, tuning.fanOut);
  }

  addEntry(entry: MergedEntry): void {
    const liveUntil = entry.liveUntil();
    this.clusterings.add(entry);
    this.bloom.addRow(entry.key, entry.rowKeyLength);
    const newest = this.stats.addEntry(entry, liveUntil);
    this.leaf.add(entry, liveUntil, newest, this.addPartition(entry.key));
    this.entries.add(entry.key, liveUntil, newest, this.leaf.isFull);
  }

  addFragment(span: Span, floor: Floor): void {
    const { page } = this;
    this.addPartition(span.from);
    this.stats.addFragment(floor);
    writeFragment(page.out, span, floor);
    page.add(FOREVER, 0);
    this.fragments.add(span.to, FOREVER, 0, page.sizeBytes >= this.tuning.blockBytes);
  }

  async finish(origin: Pick<Summary, 'id' | 'dueBeforeStamp' | 'window' | 'rewrites'>, clock: Clock): Promise<void> {
    const { bloom, sections, partitions, stats } = this;
    const parts = [];
    for (let at = 0; at < bloom.bytes.length; at += BLOOM_PART_BYTES) {
      if (at > 0) await nextTurn(clock);
      parts.push(sections.add(bloom.bytes.subarray(at, at + BLOOM_PART_BYTES)));
    }
    sections.finish({
      ...origin,
      writtenAtMs: clock.nowMs(),
      partitions,
      clusterings: this.clusterings.toJson(),
      stats,
      entries: this.entries.finish(),
      fragments: this.fragments.finish(),
      bloom: { probes: bloom.probes, hasRows: bloom.hasRows, parts },
    });
  }

  /** Says whether the key starts one. */
  private addPartition(key: Slice): boolean {
    if (this.partitions > 0 && key.startsWith(this.partition)) return false;
    this.partition.moveTo(key.view, key.start, key.start + partitionLength(key));
    this.partitions++;
    this.bloom.add(key);
    return true;
  }
}
