/** A node whose clients have to log in, and the driver's clients for it. Both end with the test. */
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { Client, type ClientOptions } from 'cassandra-driver';
import { onTestFinished } from 'vitest';
import type { Env } from '../../src/env/env.ts';
import type { Address } from '../../src/env/network.ts';
import { type NodeOptions, type RunningNode, startNode } from '../../src/server/node.ts';
import { temporaryFolder } from '../cli/processes.ts';
import { SUPERUSER } from './logins.ts';

/** Of the password `pw`, at the least cost, which keeps tests quick. */
export const HASH = '$2a$04$abcdefghijklmnopqrstuuyvPXIbu7xe6/CED2DzX8z6Si09MlzlW';
export const REPLICATION = "replication = {'class': 'SimpleStrategy', 'replication_factor': 1}";

export function passwordFile(password = SUPERUSER.password): string {
  const file = join(temporaryFolder(), 'password');
  writeFileSync(file, `${password}\n`);
  return file;
}

export async function startGuarded(options: NodeOptions = {}, env?: Env): Promise<RunningNode> {
  const node = await startNode({ memory: true, port: 0, adminPort: 0, passwordFile: passwordFile(), ...options }, env);
  onTestFinished(() => node.stop());
  await node.ready;
  return node;
}

export function clientOf({ host, port }: Address, username?: string, options: ClientOptions = {}): Client {
  const password = username === SUPERUSER.username ? SUPERUSER.password : 'pw';
  const client = new Client({
    contactPoints: [`${host}:${port}`],
    localDataCenter: 'datacenter1',
    socketOptions: { readTimeout: 60_000, connectTimeout: 60_000 },
    credentials: username === undefined ? undefined : { username, password },
    ...options,
  });
  onTestFinished(() => client.shutdown());
  return client;
}

export function createRole(name: string): string {
  return `CREATE ROLE ${name} WITH LOGIN = true AND HASHED PASSWORD = '${HASH}'`;
}

export async function executeAll(client: Client, statements: readonly string[]): Promise<void> {
  for (const statement of statements) await client.execute(statement);
}
