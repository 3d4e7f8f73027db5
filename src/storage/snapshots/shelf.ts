/**
 * A node's snapshots. Each is a folder that can be copied elsewhere whole, and appears only once it is complete:
 *
 *     snapshots/<name>/snapshot                          a document (../document.ts) that holds `Snapshot`
 *     snapshots/<name>/data/<keyspace>/<table>-<id>/     hard links to SSTables
 *
 * Masks change in place and indexes follow from the rows, so neither is kept: both are rebuilt.
 */
import { basename, dirname, join } from 'node:path';
import { InvalidRequestError } from '../../base/errors.ts';
import type { FileSystem } from '../../env/file-system.ts';
import { Document, makeDurableDirectory } from '../document.ts';
import { damaged, synced } from '../failures.ts';
import { dataFileName } from '../sstable/format.ts';
import type { TableStore } from '../table-store.ts';

export interface KeptTable {
  readonly number: number;
  readonly keyspace: string;
  readonly name: string;
  /** Its name within the keyspace's folder. */
  readonly folder: string;
  readonly files: readonly { readonly generation: number; readonly sizeBytes: number }[];
}

export interface Snapshot<Facts> {
  readonly tables: readonly KeptTable[];
  /** What the node was when it was taken. */
  readonly facts: Facts;
}

const NAME = /^\w[\w.:+@-]{0,253}$/;
const DOCUMENT = 'snapshot';
/** No snapshot can have this name. */
const DRAFT = '.draft';

/** Its user lets one change end before the next begins. */
export class Shelf<Facts> {
  private readonly directory: string;

  constructor(
    private readonly files: FileSystem,
    dataFolder: string,
  ) {
    this.directory = join(dataFolder, 'snapshots');
  }

  names(): string[] {
    return this.files
      .list(this.directory)
      .filter((name) => NAME.test(name) && this.has(name))
      .sort();
  }

  pathOf(name: string): string {
    if (NAME.test(name)) return join(this.directory, name);
    throw new InvalidRequestError(
      `A snapshot cannot be called ${JSON.stringify(name)}: use up to 254 letters, digits and _ . : + @ -, the first no sign`,
    );
  }

  has(name: string): boolean {
    return isSnapshot(this.files, this.pathOf(name));
  }

  read(name: string): Snapshot<Facts> {
    return readSnapshot(this.files, this.pathOf(name));
  }

  /** Links the SSTables that `capture` gives, before anything else can run. */
  async add(name: string, capture: () => { stores: readonly TableStore[]; facts: Facts }): Promise<void> {
    const { files } = this;
    const draft = join(this.directory, DRAFT);
    await files.remove(draft);
    await makeDurableDirectory(files, draft);
    try {
      const { stores, facts } = capture();
      const tables = stores.map(keptOf);
      await linkTables(files, tables, dirname(this.directory), draft);
      await new Document<Snapshot<Facts>>(files, join(draft, DOCUMENT)).write({ tables, facts });
      await this.move(draft, this.pathOf(name));
    } finally {
      await files.remove(draft);
    }
  }

  rename(name: string, to: string): Promise<void> {
    return this.move(this.pathOf(name), this.pathOf(to));
  }

  async remove(name: string): Promise<void> {
    const draft = join(this.directory, DRAFT);
    await this.files.remove(draft);
    await this.move(this.pathOf(name), draft);
    await this.files.remove(draft);
  }

  private async move(from: string, to: string): Promise<void> {
    this.files.rename(from, to);
    await synced(this.files.syncDirectory(this.directory), this.directory);
  }
}

export function isSnapshot(files: FileSystem, path: string): boolean {
  return files.exists(join(path, DOCUMENT));
}

export function readSnapshot<Facts>(files: FileSystem, path: string): Snapshot<Facts> {
  const document = new Document<Snapshot<Facts>>(files, join(path, DOCUMENT));
  const snapshot = document.read();
  if (snapshot === undefined) throw damaged(document.path, 'it is missing');
  return snapshot;
}

/** `root` is a data folder or a snapshot, which are laid out alike. */
export function filesOf(root: string, table: KeptTable): (KeptTable['files'][number] & { path: string })[] {
  const folder = join(root, 'data', table.keyspace, table.folder);
  return table.files.map((file) => ({ ...file, path: join(folder, dataFileName(file.generation)) }));
}

/** Makes every link at once, and resolves when they are durable. */
export async function linkTables(files: FileSystem, tables: readonly KeptTable[], from: string, to: string) {
  const folders = new Set([to]);
  const copies: string[] = [];
  for (const table of tables) {
    const sources = filesOf(from, table);
    for (const [i, { path }] of filesOf(to, table).entries()) {
      files.makeDirectory(dirname(path));
      if (files.link(sources[i].path, path) === 'copied') copies.push(path);
      for (const folder of [dirname(path), dirname(dirname(path)), join(to, 'data')]) folders.add(folder);
    }
  }
  for (const path of copies) {
    const file = files.open(path);
    await synced(file.sync(), path).finally(() => file.close());
  }
  for (const folder of folders) await synced(files.syncDirectory(folder), folder);
}

function keptOf({ number, table, directory, sstables }: TableStore): KeptTable {
  const files = sstables.map(({ generation, sizeBytes }) => ({ generation, sizeBytes }));
  return { number, keyspace: table.keyspace, name: table.name, folder: basename(directory), files };
}
