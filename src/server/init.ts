/** Gives a new database its first schema and rows. */
import { ClientError, CqlSyntaxError } from '../base/errors.ts';
import type { Coordinator } from '../cluster/coordinator.ts';
import type { Engine, QueryOptions } from '../query/api.ts';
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

/** If a statement fails, the keyspaces made so far are dropped, so that the next start is still the first. */
export async function initialize(scripts: readonly Script[], engine: Engine, coordinator: Coordinator): Promise<void> {
  const created = new Set<string>();
  let keyspace: string | undefined;

  const run = async (text: string): Promise<void> => {
    const result = await engine.plan(text, keyspace).execute(PLAIN_OPTIONS);
    if (result.kind === 'keyspace') keyspace = result.keyspace;
    if (result.kind === 'schema' && result.target === 'KEYSPACE' && result.change === 'CREATED') {
      created.add(result.keyspace);
    }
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
      await coordinator.changeSchema((schema) => ({
        ...schema,
        keyspaces: new Map([...schema.keyspaces].filter(([name]) => !created.has(name))),
      }));
      throw error instanceof ClientError ? located(error, script, start ?? 0) : error;
    }
  }
}

function located(error: ClientError, { name, text }: Script, start: number): SetupError {
  const [prefix = '', within = 1] = (error instanceof CqlSyntaxError && /^line (\d+):\d+ /.exec(error.message)) || [];
  const line = text.slice(0, start).split('\n').length + Number(within) - 1;
  return new SetupError(`${name}, line ${line}: ${error.message.slice(prefix.length)}`, { cause: error });
}
