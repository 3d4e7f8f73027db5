/** What `serve` offers to tests in other languages. */
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { Client, types } from 'cassandra-driver';
import { expect, onTestFinished, test } from 'vitest';
import { type Addresses, CENOTAPH, run, serve, temporaryFolder } from '../cli/processes.ts';

const SCHEMA = `CREATE KEYSPACE k WITH replication = {'class': 'NetworkTopologyStrategy', 'east': 3};
  CREATE TABLE k.t (p int PRIMARY KEY); INSERT INTO k.t (p) VALUES (1) USING TTL 3600`;

function schemaFile(): string {
  const path = join(temporaryFolder(), 'schema.cql');
  writeFileSync(path, SCHEMA);
  return path;
}

async function post({ adminHost, adminPort }: Addresses, name: string, body = {}): Promise<number> {
  const request = { method: 'POST', headers: { 'content-type': 'application/json' }, body: JSON.stringify(body) };
  const answer = await fetch(`http://${adminHost}:${adminPort}/test/${name}`, request);
  await answer.text();
  return answer.status;
}

test('the admin port has every control, even while its own node is down', async () => {
  const served = await serve(['--memory', '--nodes', '3', '--test-controls', '--init', schemaFile()]);
  const client = new Client({ contactPoints: [`${served.host}:${served.port}`], localDataCenter: 'datacenter1' });
  onTestFinished(() => client.shutdown());
  const count = async () =>
    (await client.execute('SELECT * FROM k.t', [], { consistency: types.consistencies.all })).rowLength;
  const control = async (name: string, body?: object) => expect(await post(served, name, body)).toBe(200);

  await client.execute('INSERT INTO k.t (p) VALUES (2)');
  await control('snapshot', { name: 'two' });
  await control('advance', { ms: 3_600_000 });
  expect(await count()).toBe(1);
  await control('restore', { name: 'two' });
  expect(await count()).toBe(2);
  await control('fail-next', { match: 'k.t', error: 'timeout', times: 9 });
  await expect(count()).rejects.toMatchObject({ code: types.responseErrorCodes.readTimeout });
  await control('reset');
  await control('partition', { groups: [[1]] });
  await expect(count()).rejects.toThrow(/ALL/);
  await control('delay', { ms: 1 });
  await control('heal');
  await control('stop-node', { node: 0 });
  await control('start-node', { node: 0 });
  await expect.poll(count, { timeout: 30_000 }).toBe(1);

  expect(await post(served, 'restore', { name: 'none' })).toBe(400);
  expect(await post(served, 'advance', { ms: -1 })).toBe(400);
  expect(await post(served, 'stop-node', { node: 3 })).toBe(400);
  expect(await served.stop()).toMatchObject({ code: 0, stderr: '' });
});

test('without the flag there are no controls, and --port 0 prints a line of JSON', async () => {
  const served = await serve(['--memory', '--init', schemaFile()]);
  expect(await post(served, 'reset')).toBe(404);
  const line = (await served.stop()).stdout.split('\n').find((each) => each.startsWith('{'))!;
  expect(JSON.parse(line)).toEqual({ ...served.nodes[0], datacenter: 'datacenter1', nodes: served.nodes });
});

test.each([[[]], [['--cores', '1']]])('with a data folder and %j, --init is as strict as Cassandra', async (flags) => {
  const ports = ['--port', '0', '--admin-port', '0'];
  const outcome = await run(CENOTAPH, 'serve', '--data', temporaryFolder(), ...ports, ...flags, '--init', schemaFile());
  expect(outcome).toMatchObject({ code: 1, stdout: expect.not.stringContaining('listening') });
  expect(outcome.stderr).toMatch(/^error: .*schema.cql, line 1: Unrecognized strategy option/);
});
