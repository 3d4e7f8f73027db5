/** `cenotaph nodetool`, as built, and the admin port behind it. */
import { once } from 'node:events';
import { readdirSync, writeFileSync } from 'node:fs';
import { type IncomingMessage, request } from 'node:http';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { type Address, systemNetwork } from '../../src/env/network.ts';
import { startNode } from '../../src/server/node.ts';
import { CENOTAPH, nodetool, run, serve, temporaryFolder } from './processes.ts';
import { CREATE_TABLE, execute } from './statements.ts';

const SILENT = { code: 0, stdout: '', stderr: '' };

test('flush writes the SSTables of the tables named, and compact merges them', async () => {
  const data = temporaryFolder();
  const node = await serve(['--data', data]);
  const flushedTables = () =>
    readdirSync(data, { recursive: true, encoding: 'utf8' })
      .flatMap((path) => /^data\/ks\/(\w+)-[^/]+\/[^/]+-Data\.db$/.exec(path)?.[1] ?? [])
      .toSorted();
  await execute(node, [...CREATE_TABLE, 'CREATE TABLE ks.u (k int PRIMARY KEY)', 'INSERT INTO ks.t (k) VALUES (1)']);
  expect(await nodetool(node, 'flush', 'ks', 't')).toEqual(SILENT);
  expect(flushedTables()).toEqual(['t']);

  await execute(node, ['INSERT INTO ks.t (k) VALUES (2)', 'INSERT INTO ks.u (k) VALUES (1)']);
  expect(await nodetool(node, 'flush')).toEqual(SILENT);
  expect(flushedTables()).toEqual(['t', 't', 'u']);
  expect(await nodetool(node, 'compact', 'ks')).toEqual(SILENT);
  expect(flushedTables()).toEqual(['t', 'u']);
  expect(await execute(node, ['SELECT * FROM ks.t'])).toHaveLength(2);
});

test("status has Cassandra's layout, with the options on either side of the command", async () => {
  const node = await serve(['--memory']);
  const { stdout } = await run(CENOTAPH, 'nodetool', 'status', '-p', String(node.adminPort));
  expect(stdout.split('\n')).toEqual([
    'Datacenter: datacenter1',
    '=======================',
    'Status=Up/Down',
    '|/ State=Normal/Leaving/Joining/Moving',
    expect.stringMatching(/^-- {2}Address {4}Load +Tokens {2}Owns \(effective\) {2}Host ID {31}Rack $/),
    expect.stringMatching(/^UN {2}127\.0\.0\.1 {2}[\d.]+ (bytes|KiB) {2}\d+ +100\.0% {12}[\da-f-]{36} {2}rack1$/),
    '',
    '',
  ]);
});

test('says in one line what is missing: a keyspace, a table or the node', async () => {
  const node = await serve(['--memory']);
  const failure = (message: string) => ({ code: 1, stdout: '', stderr: expect.stringContaining(`error: ${message}`) });
  expect(await nodetool(node, 'flush', 'system', 'local')).toEqual(SILENT);
  expect(await nodetool(node, 'flush', 'nope')).toEqual(failure('Keyspace [nope] does not exist.'));
  expect(await nodetool(node, 'compact', 'system', 'nope')).toEqual(failure('Unknown keyspace/cf pair (system.nope)'));
  expect(await nodetool({ ...node, adminPort: node.port }, 'status')).toEqual(failure('No node answers on 127.0.0.1:'));
});

test('the admin port refuses what a page from another site could send', async () => {
  const { adminPort } = await serve(['--memory']);
  const post = async (headers: Record<string, string>, body = '{}') => {
    const sent = request({ host: '127.0.0.1', port: adminPort, method: 'POST', path: '/flush', agent: false, headers });
    const [answer] = (await once(sent.end(body), 'response')) as IncomingMessage[];
    return answer.resume().statusCode;
  };
  const json = { 'content-type': 'application/json' };
  expect(await post(json)).toBe(200);
  expect(await post({ ...json, origin: `http://127.0.0.1:${adminPort}` })).toBe(200);
  expect(await post({ ...json, origin: 'https://site.example' })).toBe(403);
  expect(await post({ ...json, origin: 'null' })).toBe(403);
  expect(await post({ ...json, host: `127.0.0.1.site.example:${adminPort}` })).toBe(403);
  expect(await post({ 'content-type': 'text/plain; application/json' })).toBe(415);
  expect(await post(json, `{${' '.repeat(70_000)}}`)).toBe(413);
  for (const body of ['{', '[]', '{"keyspace": 1}', '{"tables": ["t"]}', '{"keyspaces": ["ks"]}']) {
    expect(await post(json, body)).toBe(400);
  }
});

test('the admin port stays on loopback when clients come from anywhere', async () => {
  const asked: Address[] = [];
  const record = async (address: Address) => {
    asked.push({ host: address.host, port: address.port });
    return { ...address, close: async () => {} };
  };
  const network = { ...systemNetwork, listen: record, serveHttp: record };
  const node = await startNode({ memory: true, host: '0.0.0.0', allowAnonymous: true }, undefined, network);
  onTestFinished(() => node.stop());
  expect(asked).toEqual([
    { host: '0.0.0.0', port: 9042 },
    { host: '127.0.0.1', port: 7199 },
  ]);
});

test.each([
  ['empty', '\n', 'There is no password in'],
  ['in UTF-16', Buffer.from('\ufeffsecret', 'utf16le'), 'is not UTF-8'],
])('a password file that is %s is refused by name, by the shell too', async (_, content, message) => {
  const node = await serve(['--memory']);
  const file = join(temporaryFolder(), 'password');
  writeFileSync(file, content);
  const failure = { code: 1, stderr: expect.stringContaining(message) };
  expect(await nodetool(node, '--password-file', file, 'info')).toMatchObject(failure);
  const shell = ['shell', node.host, String(node.port), '--password-file', file, '-e', 'SHOW HOST'];
  expect(await run(CENOTAPH, ...shell)).toMatchObject(failure);
});
