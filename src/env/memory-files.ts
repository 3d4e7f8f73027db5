/** A file system in memory. It knows what was synced, so it can show what a power cut would leave. */
import { basename, dirname } from 'node:path';
import type { File, FileSystem } from './file-system.ts';

const SECTOR_BYTES = 512;

/** Picks a whole number below `count`. */
type Choose = (count: number) => number;

export type FileStep = 'create' | 'write' | 'truncate' | 'sync' | 'rename' | 'remove' | 'syncDirectory';

class Contents {
  bytes: Buffer = Buffer.alloc(0);
  size = 0;
  /** Nothing before this has changed since the last sync. */
  syncedSize = 0;

  write(position: number, bytes: Uint8Array): void {
    const end = position + bytes.length;
    if (end > this.bytes.length) {
      const larger = Buffer.alloc(Math.max(end, Math.ceil(1.5 * this.bytes.length)));
      this.bytes.copy(larger, 0, 0, this.size);
      this.bytes = larger;
    }
    this.bytes.set(bytes, position);
    this.size = Math.max(this.size, end);
    this.syncedSize = Math.min(this.syncedSize, position);
  }

  /** Any part of the unsynced tail may have reached the device, in any order of sectors. */
  afterPowerCut(choose: Choose): Contents {
    const unsynced = this.size - this.syncedSize;
    const size = this.syncedSize + (choose(2) === 0 ? unsynced : choose(unsynced + 1));
    const kept = new Contents();
    kept.write(0, this.bytes.subarray(0, size));
    for (let at = this.syncedSize; at < size; at += SECTOR_BYTES) {
      if (choose(4) === 0) kept.bytes.fill(0, at, Math.min(at + SECTOR_BYTES, size));
    }
    kept.syncedSize = size;
    return kept;
  }
}

class Directory {
  readonly names = new Map<string, Directory | Contents>();
  synced = new Map<string, Directory | Contents>();

  /** Each name has either its synced meaning or its latest. */
  afterPowerCut(choose: Choose): Directory {
    const kept = new Directory();
    for (const name of new Set([...this.names.keys(), ...this.synced.keys()])) {
      const item = (choose(2) === 0 ? this.names : this.synced).get(name);
      if (item) kept.names.set(name, item.afterPowerCut(choose));
    }
    kept.synced = new Map(kept.names);
    return kept;
  }
}

export class MemoryFiles implements FileSystem {
  /** Called before each change. It can throw to make the change fail. */
  beforeStep: (step: FileStep, path: string) => void = () => {};
  /** How long a sync takes. */
  syncDelay: () => Promise<void> = () => Promise.resolve();
  private readonly locks = new Set<string>();

  constructor(private readonly root = new Directory()) {}

  /** A separate file system holding what might survive if the power failed now. */
  afterPowerCut(choose: Choose): MemoryFiles {
    return new MemoryFiles(this.root.afterPowerCut(choose));
  }

  /** Damages a file as a failing disk would. `choose` picks the byte. */
  flipBit(path: string, choose: Choose): void {
    const contents = this.find(path);
    if (!(contents instanceof Contents)) throw missing(path);
    contents.bytes[choose(contents.size)] ^= 1;
  }

  makeDirectory(path: string): void {
    if (this.exists(path)) return;
    this.makeDirectory(dirname(path));
    this.parentOf(path).names.set(basename(path), new Directory());
  }

  list(path: string): string[] {
    const item = this.find(path);
    return item instanceof Directory ? [...item.names.keys()] : [];
  }

  exists(path: string): boolean {
    return this.find(path) !== undefined;
  }

  open(path: string): File {
    const contents = this.find(path);
    if (!(contents instanceof Contents)) throw missing(path);
    return {
      size: () => contents.size,
      read: (position, length) =>
        Buffer.from(contents.bytes.subarray(position, Math.min(position + length, contents.size))),
      write: (position, bytes) => {
        this.beforeStep('write', path);
        contents.write(position, bytes);
      },
      truncate: (size) => {
        this.beforeStep('truncate', path);
        contents.size = Math.min(contents.size, size);
        contents.syncedSize = Math.min(contents.syncedSize, size);
      },
      sync: async () => {
        const { size } = contents;
        await this.syncDelay();
        this.beforeStep('sync', path);
        contents.syncedSize = size;
      },
      close: () => {},
    };
  }

  create(path: string): File {
    this.beforeStep('create', path);
    this.parentOf(path).names.set(basename(path), new Contents());
    return this.open(path);
  }

  rename(from: string, to: string): void {
    this.beforeStep('rename', to);
    const item = this.find(from);
    if (!item) throw missing(from);
    this.parentOf(from).names.delete(basename(from));
    this.parentOf(to).names.set(basename(to), item);
  }

  link(from: string, to: string): 'linked' {
    this.beforeStep('create', to);
    const item = this.find(from);
    if (!item) throw missing(from);
    this.parentOf(to).names.set(basename(to), item);
    return 'linked';
  }

  async remove(path: string): Promise<void> {
    this.beforeStep('remove', path);
    if (this.exists(path)) this.parentOf(path).names.delete(basename(path));
  }

  async syncDirectory(path: string): Promise<void> {
    const directory = this.directory(path);
    await this.syncDelay();
    this.beforeStep('syncDirectory', path);
    directory.synced = new Map(directory.names);
  }

  tryLock(path: string): (() => void) | undefined {
    if (this.locks.has(path)) return undefined;
    this.locks.add(path);
    return () => void this.locks.delete(path);
  }

  private find(path: string): Directory | Contents | undefined {
    if (dirname(path) === path) return this.root;
    const parent = this.find(dirname(path));
    return parent instanceof Directory ? parent.names.get(basename(path)) : undefined;
  }

  private directory(path: string): Directory {
    const item = this.find(path);
    if (!(item instanceof Directory)) throw missing(path);
    return item;
  }

  private parentOf(path: string): Directory {
    return this.directory(dirname(path));
  }
}

function missing(path: string): Error {
  return new Error(`ENOENT: no such file or directory, '${path}'`);
}
