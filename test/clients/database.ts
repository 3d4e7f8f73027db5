/**
 * What a client test talks to: a durable node of its own or, to check the test itself, the Cassandra that
 * `CASSANDRA=HOST:PORT` names, which is never restarted.
 */
import { randomBytes } from 'node:crypto';
import { expect, onTestFinished } from 'vitest';
import { serve, temporaryFolder } from '../cli/processes.ts';
import { execute } from '../cli/statements.ts';

export interface Database {
  readonly host: string;
  readonly port: string;
  /** A name that nothing has yet. */
  readonly keyspace: string;
  restart(): Promise<void>;
}

export const CASSANDRA = process.env.CASSANDRA;

export async function startDatabase(): Promise<Database> {
  const keyspace = `clients_${randomBytes(4).toString('hex')}`;
  if (CASSANDRA) {
    const [host, port] = CASSANDRA.split(':');
    onTestFinished(async () => {
      await execute({ host, port }, [`DROP KEYSPACE IF EXISTS ${keyspace}`]);
    });
    return { host, port, keyspace, restart: async () => {} };
  }
  const data = temporaryFolder();
  let node = await serve(['--data', data]);
  const port = String(node.port);
  const restart = async () => {
    expect(await node.stop()).toMatchObject({ code: 0, stderr: '' });
    node = await serve(['--data', data, '--port', port]);
  };
  return { host: '127.0.0.1', port, keyspace, restart };
}
