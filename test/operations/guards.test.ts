/** What a node by itself refuses, so that a backup or a restore never costs data or protection. */
import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { MemoryFiles } from '../../src/env/memory-files.ts';
import { startGroup } from '../../src/server/group.ts';
import { type NodeOptions, startNode, systemEnv } from '../../src/server/node.ts';
import { restoreFolders } from '../../src/server/restore.ts';
import { completeSettings } from '../../src/server/settings.ts';
import { clientOf, createRole, executeAll, passwordFile, startGuarded } from '../access/node.ts';
import { temporaryFolder } from '../cli/processes.ts';
import { CREATE_TABLE, execute } from '../cli/statements.ts';

const ONE_ROW = [...CREATE_TABLE, 'INSERT INTO ks.t (k) VALUES (1)'];

function memoryEnv() {
  return { ...systemEnv({}), files: new MemoryFiles(), log: { warn() {}, error() {} } };
}

async function started(env: ReturnType<typeof memoryEnv>, options: NodeOptions = {}) {
  const node = await startNode({ data: '/data', port: 0, adminPort: 0, ...options }, env);
  onTestFinished(() => node.stop());
  await node.ready;
  return node;
}

test('a table is not dropped until its snapshot can be written', async () => {
  const env = memoryEnv();
  const node = await started(env);
  await execute(node, ONE_ROW);
  env.files.beforeStep = (step, path) => {
    if (step === 'create' && path.includes('snapshots')) throw Object.assign(new Error('full'), { code: 'ENOSPC' });
  };
  await expect(execute(node, ['DROP TABLE ks.t'])).rejects.toThrow('is full');
  expect(await execute(node, ['SELECT k FROM ks.t'])).toHaveLength(1);
  env.files.beforeStep = () => {};
  await execute(node, ['DROP TABLE ks.t']);
  expect(env.files.list('/data/snapshots')).toEqual(['dropped-1-t']);
});

test.each([{ memory: true }, { autoSnapshot: false }])('with %j a drop keeps nothing', async (options) => {
  const node = await started(memoryEnv(), options);
  await execute(node, [...ONE_ROW, 'DROP TABLE ks.t']);
  expect(await node.coordinator.snapshots.list(false)).toEqual([]);
});

test('a restore that would end logins has to be asked for, and one that was cut short is not started', async () => {
  const env = memoryEnv();
  const open = await started(env);
  await execute(open, ONE_ROW);
  await open.coordinator.snapshots.take({ name: 'early' }, false);
  await open.stop();
  await (await started(env, { passwordFile: passwordFile() })).stop();
  const restore = (allowAnonymous: boolean) =>
    restoreFolders(env, completeSettings({ data: '/data', allowAnonymous }), 'early', false, () => {});
  await expect(restore(false)).rejects.toThrow('older than the first role');

  env.files.beforeStep = (step, path) => {
    if (step === 'create' && path.endsWith('Data.db')) throw new Error('cut short');
  };
  await expect(restore(true)).rejects.toThrow('cut short');
  env.files.beforeStep = () => {};
  await expect(started(env)).rejects.toThrow('needs restoring');
  await restore(true);
  expect(await execute(await started(env), ['SELECT k FROM ks.t'])).toHaveLength(1);
});

test('only a superuser recovers a table', async () => {
  const node = await startGuarded();
  await executeAll(clientOf(node, 'cassandra'), [createRole('op'), 'GRANT EXECUTE ON ALL MBEANS TO op']);
  const response = await fetch(`http://${node.adminHost}:${node.adminPort}/restore`, {
    method: 'POST',
    headers: { 'content-type': 'application/json', authorization: `Basic ${btoa('op:pw')}` },
    body: JSON.stringify({ snapshot: 'any', target: { keyspace: 'ks', name: 't' } }),
  });
  expect(await response.json()).toEqual({ error: 'Only a superuser may restore' });
});

test("Cassandra's own data folder is refused", async () => {
  const data = temporaryFolder();
  mkdirSync(join(data, 'system_schema'));
  await expect(startGroup({ data, port: 0, adminPort: 0 })).rejects.toThrow("holds Apache Cassandra's files");
});
