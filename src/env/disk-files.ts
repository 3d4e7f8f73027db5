/** The real file system. */
import * as fs from 'node:fs';
import { createRequire } from 'node:module';
import type { File, FileSystem } from './file-system.ts';

interface Locks {
  readonly tryLock: (fd: number) => boolean;
}

class DiskFile implements File {
  constructor(private readonly fd: number) {}

  size(): number {
    return fs.fstatSync(this.fd).size;
  }

  read(position: number, length: number): Buffer {
    const bytes = Buffer.allocUnsafeSlow(length);
    for (let done = 0; done < length;) {
      const count = fs.readSync(this.fd, bytes, done, length - done, position + done);
      if (count === 0) return bytes.subarray(0, done);
      done += count;
    }
    return bytes;
  }

  write(position: number, bytes: Uint8Array): void {
    for (let done = 0; done < bytes.length;) {
      done += fs.writeSync(this.fd, bytes, done, bytes.length - done, position + done);
    }
  }

  truncate(size: number): void {
    fs.ftruncateSync(this.fd, size);
  }

  sync(): Promise<void> {
    return new Promise((resolve, reject) => fs.fdatasync(this.fd, (error) => (error ? reject(error) : resolve())));
  }

  close(): void {
    fs.closeSync(this.fd);
  }
}

export const diskFiles: FileSystem = {
  // A data folder holds the cluster's secret and its password hashes.
  makeDirectory: (path) => void fs.mkdirSync(path, { recursive: true, mode: 0o700 }),
  list: (path) => (fs.existsSync(path) ? fs.readdirSync(path) : []),
  exists: fs.existsSync,
  open: (path) => new DiskFile(fs.openSync(path, 'r+')),
  create: (path) => new DiskFile(fs.openSync(path, 'w+')),
  rename: fs.renameSync,
  remove: (path) => fs.promises.rm(path, { recursive: true, force: true }),

  link(from, to) {
    try {
      fs.linkSync(from, to);
      return 'linked';
    } catch (error) {
      // Another device, another owner, or a file system without hard links.
      if (!['EXDEV', 'EPERM', 'ENOTSUP'].includes((error as NodeJS.ErrnoException).code ?? '')) throw error;
      fs.copyFileSync(from, to, fs.constants.COPYFILE_EXCL);
      return 'copied';
    }
  },

  async syncDirectory(path) {
    // Windows cannot open a directory, and journals names by itself.
    if (process.platform === 'win32') return;
    const directory = await fs.promises.open(path, 'r');
    try {
      await directory.sync();
    } finally {
      await directory.close();
    }
  },

  tryLock(path) {
    const { tryLock }: Locks = createRequire(import.meta.url)('fs-native-extensions');
    const fd = fs.openSync(path, 'a');
    if (tryLock(fd)) return () => fs.closeSync(fd);
    fs.closeSync(fd);
    return undefined;
  },
};

/** For looking at files that may be another user's, or on a read-only disk. */
export const readOnlyFiles: FileSystem = { ...diskFiles, open: (path) => new DiskFile(fs.openSync(path, 'r')) };
