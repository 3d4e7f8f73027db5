/** Writes an SSTable from entries and fragments, each given in key order. */
import { Slice } from '../../base/slice.ts';
import { Writer } from '../../base/writer.ts';
import { type Clock, nextTurn } from '../../env/clock.ts';
import type { File } from '../../env/file-system.ts';
import { type Floor, FOREVER } from '../../rows/cell.ts';
import { writeFragment } from '../../rows/fragment.ts';
import { partitionOf, type Span } from '../../rows/keys.ts';
import type { MergedEntry } from '../../rows/merged-entry.ts';
import { SourceStats } from '../source.ts';
import type { Tuning } from '../tuning.ts';
import type { BloomFilter } from './bloom.ts';
import { MAGIC, type Summary, VERSION } from './format.ts';
import { nodeOf, PageBuilder } from './page.ts';
import type { Extent, SectionCodec } from './section.ts';

const WRITE_BYTES = 256 * 1024;
const BLOOM_PART_BYTES = 1024 * 1024;

/** Appends sections to a file, several to a write. */
export class SectionWriter {
  private readonly out = new Writer();
  private written = 0;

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

class RunWriter {
  readonly block = new PageBuilder();
  private readonly index = new PageBuilder();
  private readonly indexPages: Extent[] = [];

  constructor(
    private readonly sections: SectionWriter,
    private readonly tuning: Tuning,
  ) {}

  /** Announces the entry just written to `block.out`. */
  add(liveUntil: number, newest: number): void {
    this.block.add(liveUntil, newest);
    if (this.block.sizeBytes >= this.tuning.blockBytes) this.endBlock();
  }

  finish(): Extent[] {
    if (this.block.count > 0) this.endBlock();
    if (this.index.count > 0) this.endIndexPage();
    return this.indexPages;
  }

  private endBlock(): void {
    const page = this.block.finish();
    const leaf = nodeOf(page);
    this.index.addChild(leaf, { extent: this.sections.add(page), entries: leaf.count });
    if (this.index.isFullInnerNode(this.tuning.fanOut)) this.endIndexPage();
  }

  private endIndexPage(): void {
    this.indexPages.push(this.sections.add(this.index.finish()));
  }
}

export class SSTableWriter {
  readonly stats = new SourceStats();
  private readonly entries: RunWriter;
  private readonly fragments: RunWriter;
  private partition = new Slice();
  private partitions = 0;

  constructor(
    private readonly sections: SectionWriter,
    private readonly bloom: BloomFilter,
    tuning: Tuning,
  ) {
    this.entries = new RunWriter(sections, tuning);
    this.fragments = new RunWriter(sections, tuning);
  }

  get isEmpty(): boolean {
    return this.partitions === 0;
  }

  addEntry(entry: MergedEntry): void {
    const liveUntil = entry.liveUntil();
    this.addPartition(entry.key);
    entry.encode(this.entries.block.out);
    this.entries.add(liveUntil, this.stats.addEntry(entry, liveUntil));
  }

  addFragment(span: Span, floor: Floor): void {
    this.addPartition(span.from);
    this.stats.addFragment(floor);
    writeFragment(this.fragments.block.out, span, floor);
    this.fragments.add(FOREVER, 0);
  }

  async finish(id: string, dueBeforeStamp: number, clock: Clock): Promise<void> {
    const { bloom, sections, partitions, stats } = this;
    const parts = [];
    for (let at = 0; at < bloom.bytes.length; at += BLOOM_PART_BYTES) {
      if (at > 0) await nextTurn(clock);
      parts.push(sections.add(bloom.bytes.subarray(at, at + BLOOM_PART_BYTES)));
    }
    sections.finish({
      id,
      writtenAtMs: clock.nowMs(),
      dueBeforeStamp,
      partitions,
      stats,
      entries: this.entries.finish(),
      fragments: this.fragments.finish(),
      bloom: { probes: bloom.probes, parts },
    });
  }

  private addPartition(key: Slice): void {
    if (this.partitions > 0 && key.startsWith(this.partition)) return;
    this.partition = partitionOf(key);
    this.partitions++;
    this.bloom.add(key);
  }
}
