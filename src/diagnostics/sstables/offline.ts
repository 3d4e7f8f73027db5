/** Opens an SSTable with no node, and finds its table in the data folder that holds it. It takes no lock. */
import { basename, dirname, join, resolve } from 'node:path';
import { StorageError } from '../../base/errors.ts';
import { storedTables } from '../../cluster/local-table.ts';
import { stateFromJson, type StateJson } from '../../cluster/metadata/state.ts';
import { Topology } from '../../cluster/ring/topology.ts';
import type { Env } from '../../env/env.ts';
import { Layout } from '../../rows/layout.ts';
import type { Table } from '../../schema/table.ts';
import { Document } from '../../storage/document.ts';
import { MergedScan } from '../../storage/read/merged-scan.ts';
import { generationOf } from '../../storage/sstable/format.ts';
import type { SSTable } from '../../storage/sstable/sstable.ts';
import { openAlone } from './alone.ts';

export interface OfflineFile {
  readonly table: Table;
  readonly sstable: SSTable;
  readonly scan: () => MergedScan;
}

export async function withFile<Result>(
  env: Env,
  given: string,
  use: (file: OfflineFile) => Result | Promise<Result>,
): Promise<Result> {
  const path = resolve(given);
  if (!env.files.exists(path)) throw new StorageError(`No such file: ${path}`);
  if (generationOf(basename(path)) === undefined || !path.endsWith('Data.db')) {
    throw new StorageError(`${path} is not one of Cenotaph's SSTables, which are named like ca-1-Data.db`);
  }
  const table = tableOf(env, path);
  const sstable = await openAlone(env, path);
  try {
    return await use({ table, sstable, scan: () => new MergedScan([sstable], new Layout(table)) });
  } finally {
    sstable.close();
  }
}

function tableOf({ files }: Env, path: string): Table {
  const metadata = join(path, '../../../../metadata');
  const state = new Document<{ state: StateJson | null }>(files, metadata).read()?.state;
  if (!state)
    throw new StorageError(`The schema of ${path} should be in ${metadata}: keep the file in its data folder`);
  const folder = basename(dirname(path));
  const tables = [...storedTables(new Topology(stateFromJson(state))).values()];
  const table = tables.find(({ name, id }) => folder === `${name}-${id.replaceAll('-', '')}`);
  if (!table) throw new StorageError(`${metadata} has no table ${folder}: it was dropped, or the folder is an index's`);
  return table;
}
