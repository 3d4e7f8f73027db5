/** Real Cassandra for a task: the one that `CASSANDRA=host:port` names, or else one started for it alone. */
import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { cassandraLauncher } from '../../reference/launcher.ts';
import { ServerProcess } from '../../reference/server-process.ts';

export async function withCassandra(task: (address: string) => Promise<void>): Promise<void> {
  if (process.env.CASSANDRA) return task(process.env.CASSANDRA);
  const directory = await mkdtemp(join(tmpdir(), 'cassandra-'));
  // Only in this mode may a TTL end after 2038.
  const launch = cassandraLauncher(directory, 43, { EXTRA_YAML: 'storage_compatibility_mode: NONE' });
  const server = new ServerProcess(launch);
  try {
    await server.start();
    return await task(`${launch.host}:${launch.port}`);
  } finally {
    await server.stop('SIGKILL');
    await rm(directory, { recursive: true });
  }
}
