/** The linter really holds the layers apart: a rule that matched nothing would pass in silence. */
import { copyFileSync, mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { expect, test } from 'vitest';
import { launch, temporaryFolder } from './cli/processes.ts';

const ROOT = fileURLToPath(new URL('..', import.meta.url));

test('the linter refuses imports from above, cycles, and I/O outside env', async () => {
  const sources: [path: string, text: string, brokenRule?: string][] = [
    ['query/down.ts', "export { a } from '../storage/up.ts';"],
    ['storage/up.ts', "export { a } from '../protocol/x.ts';", 'no-restricted-imports'],
    ['query/select/up.ts', "export type { A } from '../../system/x.ts';", 'no-restricted-imports'],
    ['base/up.ts', "export { a } from '../env/x.ts';", 'no-restricted-imports'],
    ['rows/ping.ts', "import { pong } from './pong.ts'; export const ping = () => pong;", 'no-cycle'],
    ['rows/pong.ts', "import { ping } from './ping.ts'; export const pong = () => ping;", 'no-cycle'],
    ['storage/files.ts', "export { open } from 'node:fs/promises';", 'no-nodejs-modules'],
    ['protocol/sockets.ts', "export { connect } from 'node:net';", 'no-nodejs-modules'],
    ['cluster/timer.ts', 'export const timer = setTimeout(() => {}, 1);', 'no-restricted-globals'],
    ['query/now.ts', 'export const now = Date.now();', 'no-restricted-properties'],
    ['shell/up.ts', "export { a } from '../cli/x.ts';", 'no-restricted-imports'],
    ['client/up.ts', "export { a } from '../shell/x.ts';", 'no-restricted-imports'],
    ['embedded/up.ts', "export { a } from '../client/x.ts';", 'no-restricted-imports'],
    ['shell/terminal.ts', "export { createInterface } from 'node:readline'; export { a } from '../client/x.ts';"],
    ['cli/page.ts', "export { a } from '../console/x.ts';", 'no-restricted-imports'],
    ['console/value.ts', "export { a } from '../admin/x.ts';", 'no-restricted-imports'],
    ['console/type.ts', "export type { A } from '../admin/x.ts'; export const answer = fetch('/');"],
    ['console/markup.tsx', "export const a = <p dangerouslySetInnerHTML={{ __html: '' }} />;", 'no-danger'],
    ['env/outside.ts', "export { open } from 'node:fs'; export const timer = setTimeout(Date.now, 1);"],
  ];
  const folder = temporaryFolder();
  copyFileSync(join(ROOT, '.oxlintrc.json'), join(folder, '.oxlintrc.json'));
  for (const [path, text] of sources) {
    mkdirSync(dirname(join(folder, 'src', path)), { recursive: true });
    writeFileSync(join(folder, 'src', path), text);
  }

  const { code, stdout } = await launch(join(ROOT, 'node_modules/.bin/oxlint'), ['--format=unix'], folder).outcome;
  const found = [...stdout.matchAll(/^src\/(\S+?):.*\(([\w-]+)\)\]$/gm)].map(([, path, rule]) => `${path} ${rule}`);
  expect(found.toSorted()).toEqual(sources.flatMap(([path, , rule]) => (rule ? `${path} ${rule}` : [])).toSorted());
  expect(code).toBe(1);
});
