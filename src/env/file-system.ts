/**
 * Files. Reads and writes are synchronous, because they meet the operating system's page cache in a microsecond or
 * two and a trip through the thread pool costs ten times that. Whatever waits for the device returns a promise.
 */

export interface File {
  size(): number;
  /** Returns fewer bytes only at the end of the file. */
  read(position: number, length: number): Buffer;
  /** Writes all the bytes or throws, perhaps having written some. */
  write(position: number, bytes: Uint8Array): void;
  truncate(size: number): void;
  /** Makes the contents durable. The name becomes durable with its directory. */
  sync(): Promise<void>;
  close(): void;
}

export interface FileSystem {
  /** Makes missing parents too. */
  makeDirectory(path: string): void;
  /** The names in a directory; none if it does not exist. */
  list(path: string): string[];
  exists(path: string): boolean;
  open(path: string): File;
  /** Creates a file, or empties one. */
  create(path: string): File;
  rename(from: string, to: string): void;
  /** Gives a file that will not change a second name. Where that takes a copy, the copy is not synced. */
  link(from: string, to: string): 'linked' | 'copied';
  /** Removes a file, or a directory with all that it holds, if it exists. */
  remove(path: string): Promise<void>;
  syncDirectory(path: string): Promise<void>;
  /** Returns the function that unlocks, or nothing if somebody else holds the lock. A process's locks die with it. */
  tryLock(path: string): (() => void) | undefined;
}
