/** Gives a new database its first schema, rows and roles. */
import { join } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { ClientError, CqlSyntaxError } from '../base/errors.ts';
import type { ClusterNode } from '../cluster/cluster-node.ts';
import { nextTurn } from '../env/clock.ts';
import type { Gate } from '../query/access/gate.ts';
import type { Engine, QueryOptions } from '../query/api.ts';
import { Document } from '../storage/document.ts';
import { type Script, statementsOf } from './scripts.ts';
import { SetupError } from './settings.ts';

export const PLAIN_OPTIONS: QueryOptions = {
  consistency: 'ONE',
  values: [],
  names: undefined,
  pageSize: 1,
  pagingState: undefined,
  timestamp: undefined,
  nowSeconds: undefined,
  trace: undefined,
};

interface Target {
  readonly engine: Engine;
  readonly node: ClusterNode;
  readonly gate: Gate;
  /** The node's data folder. */
  readonly data: string;
}

/** In memory no statement waits for anything, so the rest of the process is given a turn this often. */
const SLICE_MS = 5;

/**
 * Runs the scripts unless there is a keyspace. A file in the data folder stands while they run, so that a schema which a
 * crash has left half made is not taken for the whole.
 */
export async function initialize(scripts: readonly Script[], { engine, node, gate, data }: Target): Promise<void> {
  const { files } = node.local.env;
  const mark = new Document<true>(files, join(data, 'initializing'));
  const isFirst = (): boolean => node.schema.keyspaces.size === 0;
  const unmark = (): Promise<void> => files.remove(mark.path).then(() => files.syncDirectory(data));
  if (!isFirst()) {
    if (!files.exists(mark.path)) return;
    throw new SetupError(
      `The last start was cut short while it loaded the schema: start with an empty folder, or delete ${mark.path} to keep the part that was loaded`,
    );
  }
  await mark.write(true);
  try {
    await runAll(scripts, engine, node, gate);
  } catch (error) {
    if (isFirst()) await unmark();
    throw error;
  }
  await unmark();
}

/** If a statement fails, the keyspaces and roles made so far are dropped, so that the next start is still the first. */
async function runAll(scripts: readonly Script[], engine: Engine, node: ClusterNode, gate: Gate): Promise<void> {
  const { clock } = node.local.env;
  const { roles, operator } = gate;
  let turnMs = clock.elapsedMs();
  const created = new Set<string>();
  let keyspace: string | undefined;

  const run = async (text: string): Promise<void> => {
    const result = await engine.plan(text, keyspace).execute({ ...PLAIN_OPTIONS, user: operator });
    if (result.kind === 'keyspace') keyspace = result.keyspace;
    if (result.kind === 'schema' && result.target === 'KEYSPACE' && result.change === 'CREATED') {
      created.add(result.keyspace);
    }
    if (clock.elapsedMs() < turnMs + SLICE_MS) return;
    await nextTurn(clock);
    turnMs = clock.elapsedMs();
  };

  for (const script of scripts) {
    // Unset while the next statement is being cut out: an error there counts its lines from the top of the script.
    let start: number | undefined;
    try {
      for (const statement of statementsOf(script)) {
        start = statement.start;
        await run(statement.text);
        start = undefined;
      }
    } catch (error) {
      await node.changeSchema((schema) => ({
        ...schema,
        keyspaces: new Map([...schema.keyspaces].filter(([name]) => !created.has(name))),
      }));
      if (operator) await gate.changeRoles((now) => (isDeepStrictEqual(now, roles) ? now : roles));
      throw error instanceof ClientError ? located(error, script, start ?? 0) : error;
    }
  }
}

function located(error: ClientError, { name, text }: Script, start: number): SetupError {
  const [prefix = '', within = 1] = (error instanceof CqlSyntaxError && /^line (\d+):\d+ /.exec(error.message)) || [];
  const line = text.slice(0, start).split('\n').length + Number(within) - 1;
  return new SetupError(`${name}, line ${line}: ${error.message.slice(prefix.length)}`, { cause: error });
}
