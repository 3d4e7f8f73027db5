/** The commit log: numbered groups of changes in segment files, kept until every memtable that they fed is flushed. */
import { join } from 'node:path';
import type { Slice } from '../../base/slice.ts';
import type { Env } from '../../env/env.ts';
import type { File } from '../../env/file-system.ts';
import { makeDurableDirectory } from '../document.ts';
import { damaged, malformed, synced } from '../failures.ts';
import type { Manifest } from '../manifest.ts';
import { SALT_BYTES, sealGroup, SEGMENT_HEADER_BYTES, segmentHeader, segmentName, SegmentReader } from './segment.ts';

/**
 * So many spent segments are kept to be written over. Such a file needs no new blocks, which halves the cost of a sync.
 * What it held has another salt, and so reads as a torn tail.
 */
const MAX_SPARES = 3;

interface OpenSegment {
  readonly path: string;
  readonly file: File;
  readonly salt: Buffer;
  size: number;
}

export class CommitLog {
  nextGroup: number;
  private open: OpenSegment | undefined = undefined;
  private readonly spares: string[] = [];
  private closed = false;

  constructor(
    private readonly env: Env,
    private readonly directory: string,
    private readonly manifest: Manifest,
    private readonly segmentBytes: number,
  ) {
    this.nextGroup = manifest.state.segments.at(0)?.firstGroup ?? manifest.state.nextGroup;
  }

  /** Gives every logged group to `apply`, in order, drops a torn tail, and leaves the log ready for more. */
  async recover(apply: (changes: Slice, group: number) => Promise<void>): Promise<void> {
    const { files } = this.env;
    for (const { firstGroup, salt } of this.manifest.state.segments) {
      if (this.open && firstGroup !== this.nextGroup) throw damaged(this.open.path, 'its last records are unreadable');
      this.open?.file.close();
      this.open = undefined;
      const path = this.pathOf(firstGroup);
      if (!files.exists(path)) throw damaged(path, 'it is missing');
      const segment = { path, file: files.open(path), salt: Buffer.from(salt, 'hex'), size: 0 };
      this.open = segment;
      // A killed process leaves groups that were never synced. Nothing may be shown or masked on their strength.
      await synced(segment.file.sync(), path);
      const reader = new SegmentReader(segment.file, path, segment.salt, firstGroup);
      for (let changes = reader.next(); changes; changes = reader.next()) {
        await apply(changes, this.nextGroup++).catch((error: unknown) => Promise.reject(malformed(path, error)));
      }
      segment.size = reader.position;
    }
    this.open?.file.truncate(this.open.size);
    const live = new Set(this.manifest.state.segments.map(({ firstGroup }) => segmentName(firstGroup)));
    for (const name of files.list(this.directory)) {
      if (/^CommitLog-\d+\.log$/.test(name) && !live.has(name)) await files.remove(join(this.directory, name));
    }
  }

  /**
   * Makes a group durable and returns its number. The group starts with room for its header. One append at a time.
   * After a failure other than a `SyncError` the log is as it was.
   */
  async append(group: Buffer): Promise<number> {
    const segment = this.open && this.open.size < this.segmentBytes ? this.open : await this.startSegment();
    sealGroup(group, segment.salt, this.nextGroup);
    // What a failed write leaves is a torn tail, which the next group overwrites.
    segment.file.write(segment.size, group);
    await synced(segment.file.sync(), segment.path);
    segment.size += group.length;
    return this.nextGroup++;
  }

  /** The first group that is not in the oldest segment, if the log has more than `segments` segments. */
  overdueBefore(segments: number): number {
    const kept = this.manifest.state.segments;
    return kept.length > segments ? kept[1].firstGroup : 0;
  }

  /** Removes the segments that end before `group`. The last one goes only once the log is closed. */
  async release(group: number): Promise<void> {
    const { segments } = this.manifest.state;
    const lastEnd = this.closed ? this.nextGroup : Infinity;
    const spent = segments.filter((_, i) => (segments.at(i + 1)?.firstGroup ?? lastEnd) <= group);
    if (spent.length > 0) {
      // Another release may have come first.
      let dropped: typeof spent = [];
      await this.manifest.update((state) => {
        dropped = state.segments.filter((segment) => spent.includes(segment));
        return { nextGroup: this.nextGroup, segments: state.segments.filter((segment) => !dropped.includes(segment)) };
      });
      this.spares.push(...dropped.map(({ firstGroup }) => this.pathOf(firstGroup)));
    }
    for (const path of this.spares.splice(this.closed ? 0 : MAX_SPARES)) await this.env.files.remove(path);
  }

  close(): void {
    this.closed = true;
    this.open?.file.close();
    this.open = undefined;
  }

  private async startSegment(): Promise<OpenSegment> {
    const { files, random } = this.env;
    const firstGroup = this.nextGroup;
    const path = this.pathOf(firstGroup);
    const salt = random.bytes(SALT_BYTES);
    await makeDurableDirectory(files, this.directory);
    const spare = this.spares.pop();
    if (spare !== undefined) files.rename(spare, path);
    const file = spare === undefined ? files.create(path) : files.open(path);
    try {
      file.write(0, segmentHeader());
      await synced(file.sync(), path);
      await synced(files.syncDirectory(this.directory), this.directory);
      await this.manifest.update(({ segments }) => ({
        segments: [...segments, { firstGroup, salt: salt.toString('hex') }],
      }));
    } catch (error) {
      file.close();
      throw error;
    }
    this.open?.file.close();
    return (this.open = { path, file, salt, size: SEGMENT_HEADER_BYTES });
  }

  private pathOf(firstGroup: number): string {
    return join(this.directory, segmentName(firstGroup));
  }
}
