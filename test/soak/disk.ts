/** A small file system for one node, which can really be filled, and whose files can be spoiled. */
import { execFileSync } from 'node:child_process';
import {
  appendFileSync,
  closeSync,
  mkdirSync,
  openSync,
  readdirSync,
  readFileSync,
  readSync,
  rmSync,
  statSync,
  writeSync,
} from 'node:fs';
import { join } from 'node:path';
import { diskFiles } from '../../src/env/disk-files.ts';
import { Document } from '../../src/storage/document.ts';
import { segmentName } from '../../src/storage/log/segment.ts';
import type { ManifestState } from '../../src/storage/manifest.ts';

const SIZE_MIB = 256;

export class Disk {
  readonly data: string;
  private readonly ballast: string;

  constructor(private readonly mountPoint: string) {
    mkdirSync(mountPoint);
    execFileSync('mount', ['-t', 'tmpfs', '-o', `size=${SIZE_MIB}m`, 'none', mountPoint]);
    this.data = join(mountPoint, 'data');
    this.ballast = join(mountPoint, 'ballast');
  }

  /** Takes whatever room there is. */
  fill(): void {
    try {
      for (const chunk = Buffer.alloc(2 ** 20); ;) appendFileSync(this.ballast, chunk);
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code !== 'ENOSPC') throw error;
    }
  }

  makeRoom(): void {
    rmSync(this.ballast);
  }

  files(pattern: RegExp): { path: string; size: number }[] {
    return readdirSync(this.data, { recursive: true, encoding: 'utf8' })
      .filter((name) => pattern.test(name))
      .map((name) => join(this.data, name))
      .map((path) => ({ path, size: statSync(path, { throwIfNoEntry: false })?.size ?? 0 }))
      .filter(({ size }) => size > 0);
  }

  /** Copies the data folder to where it outlasts the file system. */
  keep(): void {
    execFileSync('cp', ['-a', this.data, `${this.mountPoint}-data`]);
  }

  unmount(): void {
    execFileSync('umount', [this.mountPoint]);
  }
}

/** The log's live segments, each as far as its last group. Spent ones, and a reused one's old tail, are never read. */
export function liveLogs(data: string): { path: string; size: number }[] {
  const { segments } = new Document<ManifestState>(diskFiles, join(data, 'manifest')).read()!;
  return segments.map(({ firstGroup, salt }) => {
    const path = join(data, 'commitlog', segmentName(firstGroup));
    return { path, size: readFileSync(path).lastIndexOf(salt, undefined, 'hex') };
  });
}

/** False if the file has gone meanwhile. */
export function flipBit(path: string, bit: number): boolean {
  try {
    const file = openSync(path, 'r+');
    const byte = Buffer.alloc(1);
    readSync(file, byte, 0, 1, bit >> 3);
    byte[0] ^= 1 << (bit & 7);
    writeSync(file, byte, 0, 1, bit >> 3);
    closeSync(file);
    return true;
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === 'ENOENT') return false;
    throw error;
  }
}
