/** Plays a case against a node of its own, in memory, whose clock moves only as the script does. */
import { systemClock } from '../../src/env/clock.ts';
import { startNode, systemEnv } from '../../src/server/node.ts';
import { freshKeyspaceName, play, type Target } from './play.ts';
import type { Case } from './script.ts';
import { WireSession } from './wire-session.ts';

export async function replay(script: Case): Promise<Case> {
  // From a whole second, so that no TTL depends on when the test runs.
  let nowMs = Math.floor(Date.now() / 1000) * 1000;
  const settings = { memory: true, port: 0, adminPort: 0 };
  const node = await startNode(settings, { ...systemEnv(settings), clock: { ...systemClock, nowMs: () => nowMs } });
  const session = await WireSession.open(`${node.host}:${node.port}`);
  const { coordinator } = node;
  const tablesOf = (keyspace: string) => [...(coordinator.schema.keyspaces.get(keyspace)?.tables.values() ?? [])];
  const target: Target = {
    explainsSurprises: true,
    execute(statement, pageSize) {
      nowMs++;
      return session.execute(statement, pageSize);
    },
    flush: (keyspace) => coordinator.store.flush(tablesOf(keyspace)),
    compact: (keyspace) => coordinator.store.compact(tablesOf(keyspace)),
    sleep(seconds) {
      nowMs += seconds * 1000;
      return Promise.resolve();
    },
  };
  try {
    return await play(target, freshKeyspaceName(), script);
  } finally {
    await session.close();
    await node.stop();
  }
}
