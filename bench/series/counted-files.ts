/** A file system in memory that counts the bytes written to SSTables, by flushes and by compactions. */
import type { File } from '../../src/env/file-system.ts';
import { MemoryFiles } from '../../src/env/memory-files.ts';

export class CountedFiles extends MemoryFiles {
  readonly written = { flushedBytes: 0, compactedBytes: 0 };
  private flush: 'expected' | 'writing' | 'over' = 'over';

  /** The data files that are created from now until the manifest names them are a flush's. Nothing may be compacting. */
  expectFlush(): void {
    this.flush = 'expected';
  }

  override create(path: string): File {
    const file = super.create(path);
    if (!path.endsWith('-Data.db')) return file;
    if (this.flush === 'expected') this.flush = 'writing';
    const count = this.flush === 'writing' ? 'flushedBytes' : 'compactedBytes';
    const write = file.write.bind(file);
    file.write = (position, bytes) => {
      this.written[count] += bytes.length;
      write(position, bytes);
    };
    return file;
  }

  override rename(from: string, to: string): void {
    if (this.flush === 'writing' && to.endsWith('/manifest')) this.flush = 'over';
    super.rename(from, to);
  }
}
