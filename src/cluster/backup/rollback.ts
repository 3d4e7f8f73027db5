/** Puts the folder of a stopped node back to a snapshot. What it held is moved aside, never removed. */
import { join } from 'node:path';
import { InvalidRequestError } from '../../base/errors.ts';
import type { Env } from '../../env/env.ts';
import { Document, makeDurableDirectory } from '../../storage/document.ts';
import { synced } from '../../storage/failures.ts';
import { EMPTY_MANIFEST, type ManifestState } from '../../storage/manifest.ts';
import { withKeptFiles } from '../../storage/snapshots/kept-files.ts';
import { type KeptTable, linkTables, readSnapshot } from '../../storage/snapshots/shelf.ts';
import type { Identity } from '../folder.ts';
import type { StoredMarks } from '../marks.ts';
import { keyFor } from '../metadata/seal.ts';
import type { StateJson } from '../metadata/state.ts';
import type { Facts } from './snapshots.ts';

/** All that a data folder is to hold. */
export interface Rollback {
  readonly snapshot: string;
  readonly tables: readonly KeptTable[];
  readonly identity: Identity & { readonly state: StateJson };
  readonly marks: StoredMarks;
  /** The node will copy its ranges from the other replicas before it serves them. */
  readonly catchesUp: boolean;
}

/** Checks a snapshot, and changes nothing. With `together`, every node of the cluster goes back. */
export async function planRollback(env: Env, snapshot: string, together: boolean): Promise<Rollback> {
  const { tables, facts } = readSnapshot<Facts>(env.files, snapshot);
  const { hostId, clustered, state, marks } = facts;
  if (marks === undefined) {
    throw new InvalidRequestError(
      `${snapshot} holds only some tables, not a whole node: start the node, and add --as keyspace.table`,
    );
  }
  for (const table of tables) await withKeptFiles(env, snapshot, table, async () => {});
  const catchesUp = clustered && !together;
  const identity = { hostId, clustered, admitted: true, state: catchesUp ? state : rewound(state) };
  // Nodes take their snapshots moments apart, and none must take another's later mark for a sign that it lost data.
  const changed = catchesUp ? { rebuilding: Object.values(state.numbers) } : { settled: 0 };
  return { snapshot, tables, identity, marks: { ...marks, ...changed }, catchesUp };
}

/**
 * The caller holds the folder's lock. A folder with a manifest and no metadata does not start, so one that was left
 * halfway is refused until this is repeated. Returns where the earlier contents are, if there were any.
 */
export async function rollBack({ files, clock }: Env, directory: string, plan: Rollback): Promise<string | undefined> {
  const aside = join(directory, `replaced-${new Date(clock.nowMs()).toISOString().replaceAll(/[-:.]/g, '')}`);
  const held = ['metadata', 'marks', 'commitlog', 'data', 'manifest'].filter((name) =>
    files.exists(join(directory, name)),
  );
  if (held.length > 0) await makeDurableDirectory(files, aside);
  for (const name of held) {
    if (name === 'manifest') files.link(join(directory, name), join(aside, name));
    else files.rename(join(directory, name), join(aside, name));
    for (const folder of [aside, directory]) await synced(files.syncDirectory(folder), folder);
  }
  await new Document(files, join(directory, 'manifest')).write(manifestOf(plan.tables));
  await linkTables(files, plan.tables, plan.snapshot, directory);
  await new Document(files, join(directory, 'marks')).write(plan.marks);
  await new Document(files, join(directory, 'metadata')).write(plan.identity);
  return held.length > 0 ? aside : undefined;
}

/**
 * The new secret, which every node derives alike, shuts out any node that was not restored. Views get another pass and
 * a move starts over, since the nodes' snapshots are not of one instant.
 */
function rewound(state: StateJson): StateJson {
  const secret = keyFor('restore', state.secret).toString('base64');
  const views = Object.fromEntries(Object.keys(state.views ?? {}).map((id) => [id, state.epoch]));
  return { ...state, secret, views, ready: [] };
}

function manifestOf(tables: readonly KeptTable[]): ManifestState {
  const records = tables.map(
    ({ number, files }) => [number, { flushedGroup: 0, sstables: files.map((file) => file.generation) }] as const,
  );
  const last = records.flatMap(([, { sstables }]) => sstables).reduce((a, b) => Math.max(a, b), 0);
  return { ...EMPTY_MANIFEST, nextGeneration: last + 1, tables: Object.fromEntries(records) };
}
