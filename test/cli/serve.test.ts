/** `cenotaph serve`, as built. */
import { existsSync, readdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import manifest from '../../package.json' with { type: 'json' };
import { completeSettings, SETTINGS } from '../../src/server/settings.ts';
import { CENOTAPH, run, serve, temporaryFolder } from './processes.ts';
import { CREATE_TABLE, execute } from './statements.ts';

const FREE_PORTS = ['--port', '0', '--admin-port', '0'];

/** The one line with which the command fails. */
async function refusal(...flags: string[]): Promise<string> {
  const { code, stdout, stderr } = await run(CENOTAPH, 'serve', ...FREE_PORTS, ...flags);
  expect({ code, stdout, stderr }).toEqual({ code: 1, stdout: '', stderr: expect.stringMatching(/^error: .*\n$/) });
  return stderr;
}

test('prints its version, and every setting in its help', async () => {
  expect((await run(CENOTAPH, '--version')).stdout).toBe(`${manifest.version}\n`);
  const { stdout } = await run(CENOTAPH, 'serve', '--help');
  for (const part of ['--data <DIR>', '--admin-port <PORT>', '--allow-anonymous', '9042', '256MiB', '1h']) {
    expect(stdout).toContain(part);
  }
});

test.each(['SIGINT', 'SIGTERM'] as const)('keeps its data in ./data, and stops cleanly on %s', async (signal) => {
  const folder = temporaryFolder();
  const first = await serve([], folder);
  expect(first.greeting).toMatch(/listening for CQL clients on 127\.0\.0\.1:\d+ \(admin on 127\.0\.0\.1:\d+, data in /);
  await execute(first, [...CREATE_TABLE, 'INSERT INTO ks.t (k) VALUES (1)']);
  expect(await first.stop(signal)).toEqual({ code: 0, stdout: `${first.greeting}Cenotaph has stopped\n`, stderr: '' });

  const second = await serve(['--data', join(folder, 'data')]);
  expect(await execute(second, ['SELECT * FROM ks.t'])).toHaveLength(1);
});

test('writes no file with --memory', async () => {
  const folder = temporaryFolder();
  const node = await serve(['--memory'], folder);
  await execute(node, [...CREATE_TABLE, 'INSERT INTO ks.t (k) VALUES (1)']);
  await node.stop();
  expect(readdirSync(folder)).toEqual([]);
});

test('names a busy port, and a folder that another node holds', async () => {
  const data = temporaryFolder();
  const { port, adminPort } = await serve(['--data', data]);
  expect(await refusal('--memory', '--port', `${port}`)).toMatch(new RegExp(`:${port}: .* in use.* --port`));
  expect(await refusal('--memory', '--admin-port', `${adminPort}`)).toMatch(/in use.* --admin-port/);
  expect(await refusal('--data', data)).toContain(data);
});

test('names a damaged file, and a folder that cannot be made', async () => {
  const data = temporaryFolder();
  await (await serve(['--data', data])).stop();
  const metadata = join(data, 'metadata');
  writeFileSync(metadata, 'not what the node wrote');
  expect(await refusal('--data', data)).toContain(metadata);
  expect(await refusal('--data', metadata)).toContain(metadata);
});

test('will not serve other machines unless told to, and then touches nothing', async () => {
  const data = join(temporaryFolder(), 'data');
  expect(await refusal('--host', '0.0.0.0', '--data', data)).toContain('--allow-anonymous');
  expect(existsSync(data)).toBe(false);
});

test.each([
  ['--port 70000', 'Expected a port from 0 to 65535'],
  ['--memory-budget 256', 'Expected a size such as 256MiB'],
  ['--memory-budget 1KiB', 'Expected at least 1MiB'],
  ['--min-grace soon', 'Expected a time such as'],
  ['--memory --data here', 'cannot be used with'],
  ['--data --memory', 'Expected a name'],
  ['--nodes 0', 'Expected a number from 1 to 128'],
  ['--nodes 2 --cores 2', 'not both'],
  ['--nodes 3 --host 127.0.0.1,127.0.0.2', '--host lists 2 addresses'],
  ['--nodes 2 --host 0.0.0.0 --allow-anonymous', '--advertise'],
  ['--advertise 0.0.0.0', 'Expected an address that others can reach'],
  ['--etcd ftp://127.0.0.1', 'Expected URLs such as'],
  ['--replace 127.0.0.2', "needs the cluster's --etcd"],
  ['--turbo', "unknown option '--turbo'"],
])('refuses %s', async (flags, message) => {
  expect(await refusal(...flags.split(' '))).toContain(message);
});

test('reads sizes and times with their units', () => {
  expect(completeSettings({})).toMatchObject({ memoryBudget: 256 * 2 ** 20, minGrace: 3600, adminPort: 7199 });
  expect(['1.5GiB', '64mb', '8M'].map(SETTINGS.memoryBudget.parse)).toEqual([1.5 * 2 ** 30, 64e6, 8 * 2 ** 20]);
  expect(['0', '0s', '90m', '10d'].map(SETTINGS.minGrace.parse)).toEqual([0, 0, 5400, 864_000]);
});
