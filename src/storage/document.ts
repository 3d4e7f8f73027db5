/**
 * A small JSON file that is replaced atomically. Its first line is `cenotaph`, the format version and the CRC-32 of
 * the rest.
 */
import { dirname } from 'node:path';
import { crc32 } from 'node:zlib';
import type { FileSystem } from '../env/file-system.ts';
import { checkFormat, damaged, synced } from './failures.ts';

const VERSION = 1;

export class Document<T> {
  constructor(
    private readonly files: FileSystem,
    readonly path: string,
  ) {}

  read(): T | undefined {
    if (!this.files.exists(this.path)) return undefined;
    const file = this.files.open(this.path);
    const bytes = file.read(0, file.size());
    file.close();
    const body = bytes.subarray(bytes.indexOf('\n') + 1);
    const header = /^cenotaph (\d+) (\d+)\n$/.exec(bytes.toString('latin1', 0, bytes.length - body.length));
    if (!header) throw damaged(this.path, 'its header is missing');
    checkFormat(this.path, Number(header[1]), VERSION);
    if (Number(header[2]) !== crc32(body)) throw damaged(this.path, 'its checksum is wrong');
    return JSON.parse(body.toString());
  }

  /** One write at a time. Unless it throws a `SyncError`, a failure leaves the old contents in force. */
  async write(contents: T): Promise<void> {
    const { files, path } = this;
    const body = JSON.stringify(contents);
    const draft = `${path}.tmp`;
    const file = files.create(draft);
    try {
      file.write(0, Buffer.from(`cenotaph ${VERSION} ${crc32(body)}\n${body}`));
      await synced(file.sync(), draft);
    } finally {
      file.close();
    }
    files.rename(draft, path);
    await synced(files.syncDirectory(dirname(path)), dirname(path));
  }
}

/** Makes a directory and its missing parents so that they survive a power cut. */
export async function makeDurableDirectory(files: FileSystem, path: string): Promise<void> {
  if (files.exists(path)) return;
  await makeDurableDirectory(files, dirname(path));
  files.makeDirectory(path);
  await synced(files.syncDirectory(dirname(path)), dirname(path));
}
