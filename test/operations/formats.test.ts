/** Data folders of other releases: every earlier one opens, and a later one is left alone. */
import { cpSync, readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { expect, onTestFinished, test } from 'vitest';
import { start } from '../../src/embedded/index.ts';
import { systemEnv } from '../../src/server/node.ts';
import { restoreFolders } from '../../src/server/restore.ts';
import { completeSettings } from '../../src/server/settings.ts';
import { PATIENTLY, temporaryFolder } from '../cli/processes.ts';
import { type Answer, startFixture } from './fixture/nodes.ts';

const FIXTURES = fileURLToPath(new URL('fixture', import.meta.url));
const FORMATS = readdirSync(FIXTURES).filter((name) => /^format-\d+$/.test(name));

function copyOf(format: string): string {
  const folder = temporaryFolder();
  cpSync(join(FIXTURES, format), folder, { recursive: true });
  return folder;
}

function contentsOf(folder: string) {
  return readdirSync(folder, { recursive: true, encoding: 'utf8' })
    .sort()
    .map((name) => [name, statSync(join(folder, name)).isFile() && readFileSync(join(folder, name), 'base64')]);
}

test.each(FORMATS)('a folder of %s gives the answers that it gave, also after a compaction', async (format) => {
  const answers: Answer[] = JSON.parse(readFileSync(join(FIXTURES, `${format}.answers`), 'utf8'));
  const { nodes, execute, stop } = await startFixture(copyOf(format));
  onTestFinished(stop);
  const check = async (): Promise<void> => {
    for (const [role, cql, rows] of answers) expect(await execute(cql, role), cql).toEqual(rows);
  };
  await check();
  const [first, second] = nodes.map(({ coordinator }) => coordinator);
  const hinted = second.schema.keyspaces.get('pair')!.tables.get('hinted')!;
  await expect.poll(() => second.store.usage(hinted).partitions, PATIENTLY).toBe(1);
  for (const { store, local } of [first, second]) await store.compact([...local.topology.tables.values()]);
  await check();
  const { name } = (await first.snapshots.list(true)).find((each) => each.name.startsWith('truncated'))!;
  await first.recovery.recover(name, undefined, { keyspace: 'ks', name: 'emptied' }, () => {});
  expect(await execute('SELECT JSON k FROM ks.emptied')).toEqual(['{"k": 1}', '{"k": 2}']);
});

test.each(FORMATS)('a snapshot of %s restores all the nodes of its folder', async (format) => {
  const data = copyOf(format);
  await restoreFolders(systemEnv({}), completeSettings({ data }), 'whole', true, () => {});
  const { execute, stop } = await startFixture(data);
  onTestFinished(stop);
  expect(await execute('SELECT JSON n FROM ks.counts')).toEqual(['{"n": 4}']);
  expect(await execute("SELECT JSON k FROM ks.people WHERE name = 'name5'", 'reader')).toEqual(['{"k": 5}']);
});

test.each(['cluster', 'node1/metadata', 'node2/manifest'])('a newer %s is refused untouched', async (name) => {
  const dir = copyOf(FORMATS[0]);
  const path = join(dir, name);
  writeFileSync(path, readFileSync(path, 'latin1').replace(/^cenotaph \d+/, 'cenotaph 999'), 'latin1');
  const before = contentsOf(dir);
  await expect(start({ dir, nodes: 2 })).rejects.toThrow(/has format version 999, .*: upgrade/);
  const restoring = restoreFolders(systemEnv({}), completeSettings({ data: dir }), 'whole', true, () => {});
  await expect(restoring).rejects.toThrow('format version 999');
  expect(contentsOf(dir)).toEqual(before);
});
