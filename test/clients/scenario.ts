/**
 * One scenario that a small program plays through each driver. It takes `HOST PORT KEYSPACE VERSION COMPRESSION`,
 * and prints what it sees as `name=value` lines. When it prints `restart`, it waits for a line on its input.
 */
import { createInterface } from 'node:readline';
import { expect } from 'vitest';
import { launch } from '../cli/processes.ts';
import { execute } from '../cli/statements.ts';
import { startDatabase } from './database.ts';

export type Facts = Record<string, unknown>;

/** What a driver must see, once it has settled on `protocol`. */
export function expectedFacts(protocol: number): Facts {
  return {
    protocol: String(protocol),
    values: 'héllo 9007199254740993 -7 a b 2 Oslo',
    pages: '249..150 149..50 49..0',
    batch: 'plain prepared',
    ...(protocol >= 4 && { unset: 'null prepared', warning: 'Aggregation query used without partition key' }),
    timestamp: '4611686018427387905',
    large: 'true',
    errors: 'syntax invalid exists:items',
    trace: expect.stringMatching(/Read \d live rows and \d tombstone cells/),
    schema: 'k c DESC text',
    token: '-4069959284402364209 -4069959284402364209',
    replicas: 'datacenter1/rack1',
    event: 'int',
    altered: 'stamped',
    // Before version 5, nothing tells a driver that the columns of a prepared `SELECT *` have changed.
    ...(protocol >= 5 && { columns: 'k c added v' }),
    restarted: 'stamped',
  };
}

export async function play(
  [command, ...args]: readonly string[],
  version: string,
  compression: string,
): Promise<Facts> {
  const database = await startDatabase();
  const { host, port, keyspace } = database;
  await execute(database, [
    `CREATE KEYSPACE ${keyspace} WITH replication = {'class': 'NetworkTopologyStrategy', 'datacenter1': 1}`,
    `USE ${keyspace}`,
    'CREATE TYPE place (city text, zip int)',
    `CREATE TABLE kinds (k text PRIMARY KEY, big bigint, small int, names list<text>, scores map<text, int>,
       place frozen<place>, data blob)`,
    'CREATE TABLE items (k int, c int, v text, PRIMARY KEY (k, c)) WITH CLUSTERING ORDER BY (c DESC)',
  ]);

  const { child, outcome } = launch(command, [...args, host, port, keyspace, version, compression]);
  for await (const line of createInterface(child.stdout)) {
    if (line !== 'restart') continue;
    await database.restart();
    child.stdin.end('\n');
  }
  const { code, stdout, stderr } = await outcome;
  expect(code, stdout + stderr).toBe(0);
  return Object.fromEntries([...stdout.matchAll(/^(\w+)=(.*)$/gm)].map(([, name, value]) => [name, value]));
}
