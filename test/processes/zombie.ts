/** The zombie story: a replica sleeps through a delete and its grace, and is then repaired. */
import { existsSync, readdirSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import { type Launch, ServerProcess } from '../../reference/server-process.ts';
import { CENOTAPH } from '../cli/cenotaph.ts';
import { driverFor, type Level } from './driver.ts';
import { freePort, launchEtcd } from './etcd.ts';

export interface Ending {
  /** What a read at ALL finds after the repair. */
  readonly rows: number;
  /** The table's files on each node, before the replica returns and at the very end. */
  readonly bytesWhileDown: readonly number[];
  readonly bytesAtEnd: readonly number[];
}

const PAST_GRACE_MS = 2500;
const RETRY_MS = 250;
const MAX_ATTEMPTS = 400;

export async function tellOnCenotaph(folder: string, say: (line: string) => void): Promise<Ending> {
  const etcd = await launchEtcd(join(folder, 'etcd'));
  try {
    const hosts = ['127.0.7.41', '127.0.7.42', '127.0.7.43'];
    const port = await freePort(hosts[0]);
    return await tellZombieStory(
      hosts.map((host) => cenotaphLauncher(join(folder, host), host, port, etcd.url)),
      say,
    );
  } finally {
    await etcd.stop();
  }
}

function cenotaphLauncher(directory: string, host: string, port: number, etcdUrl: string): Launch {
  const command = [process.execPath, CENOTAPH];
  const place = ['--data', directory, '--host', host, '--port', `${port}`, '--admin-port', `${port + 1}`];
  return {
    host,
    port,
    directory,
    env: {},
    serve: [...command, 'serve', ...place, '--etcd', etcdUrl, '--min-grace', '0s'],
    nodetool: [...command, 'nodetool', '-h', host, '-p', `${port + 1}`],
  };
}

export async function tellZombieStory(launches: readonly Launch[], say: (line: string) => void): Promise<Ending> {
  const servers = launches.map((launch) => new ServerProcess(launch));
  const [first, second, sleeper] = servers;
  const client = driverFor(first.launch);
  const each = (some: ServerProcess[], ...args: string[]) => Promise.all(some.map((node) => node.nodetool(...args)));
  /** A node notices that another has come or gone only after a while. */
  const run = async (query: string, level: Level = 'all') => {
    for (let attempt = 1; ; attempt++) {
      try {
        return await client.run(query, level);
      } catch (error) {
        if (attempt === MAX_ATTEMPTS) throw error;
        await setTimeout(RETRY_MS);
      }
    }
  };
  const compact = async (some: ServerProcess[], step: string): Promise<number[]> => {
    await setTimeout(PAST_GRACE_MS);
    await each(some, 'flush', 'story');
    await each(some, 'compact', 'story');
    const bytes = some.map(({ launch }) => tableBytes(launch.directory));
    say(`${step}: they hold ${bytes.join(', ')} bytes of the table`);
    return bytes;
  };

  try {
    for (const server of servers) await server.start();
    await run("CREATE KEYSPACE story WITH replication = {'class': 'SimpleStrategy', 'replication_factor': 3}");
    await run('CREATE TABLE story.users (name text PRIMARY KEY) WITH gc_grace_seconds = 1');
    await run("INSERT INTO story.users (name) VALUES ('deleted user')");
    await each(servers, 'flush', 'story');
    say('1. Write a row to all three nodes, with gc_grace_seconds = 1');

    await each([first, second], 'disablehandoff');
    await sleeper.stop();
    await run("DELETE FROM story.users WHERE name = 'deleted user'", 'quorum');
    const deleted = await run('SELECT * FROM story.users', 'quorum');
    say(`2. Stop node 3, turn hints off, and delete the row: a read at QUORUM finds ${deleted.rowLength} rows`);
    const bytesWhileDown = await compact([first, second], '3. Let the grace pass, and compact nodes 1 and 2');

    await sleeper.start();
    // Waits for all three without touching the row, which a read would repair.
    await run("SELECT * FROM story.users WHERE name = 'nobody'");
    await first.nodetool('repair', 'story');
    const { rowLength: rows } = await run('SELECT * FROM story.users');
    say(`4. Restart node 3, and repair: a read at ALL finds ${rows} rows`);
    const bytesAtEnd = await compact(servers, '5. Compact all three');
    say(rows > 0 ? 'The deleted row is back.' : 'The row stays deleted.');
    return { rows, bytesWhileDown, bytesAtEnd };
  } finally {
    await client.driver.shutdown();
    await Promise.all(servers.map((server) => server.stop('SIGKILL')));
  }
}

function tableBytes(directory: string): number {
  const keyspace = join(directory, 'data/story');
  const paths = existsSync(keyspace) ? readdirSync(keyspace, { recursive: true, encoding: 'utf8' }) : [];
  return paths
    .filter((path) => path.endsWith('-Data.db'))
    .reduce((sum, path) => sum + (statSync(join(keyspace, path), { throwIfNoEntry: false })?.size ?? 0), 0);
}
