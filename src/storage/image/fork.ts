/** A source that a table has taken over from an image. Like a frozen memtable, it is in no file until it is flushed. */
import type { Slice } from '../../base/slice.ts';
import { Source, type SourceStats } from '../source.ts';
import { ForkedRun } from './copied-run.ts';

/** A source at one moment, masks included. It is never read itself, only forked. */
export type SourceImage = Pick<Source, 'entries' | 'fragments' | 'stats' | 'partitions' | 'clusterings' | 'mayHold'>;

export class Fork extends Source {
  readonly entries: ForkedRun;
  readonly fragments: ForkedRun;
  readonly stats: SourceStats;
  readonly partitions: number;
  readonly onDisk = false;
  /** Its memory is the image's, which a flush would not free. */
  readonly sizeBytes = 0;

  /** It holds the commit log back as a memtable begun with `firstGroup` would. */
  constructor(
    private readonly image: SourceImage,
    readonly firstGroup: number,
  ) {
    super();
    this.entries = new ForkedRun(image.entries);
    this.fragments = new ForkedRun(image.fragments);
    this.stats = image.stats;
    this.partitions = image.partitions;
    this.clusterings = image.clusterings;
  }

  mayHold(key: Slice): boolean {
    return this.image.mayHold(key);
  }

  freeze(): SourceImage {
    const { image, stats, partitions, clusterings } = this;
    if (!this.entries.changed) return image;
    return {
      entries: this.entries.freeze(),
      fragments: image.fragments,
      stats,
      partitions,
      clusterings,
      mayHold: (key) => image.mayHold(key),
    };
  }
}
