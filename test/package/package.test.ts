/** Installs the package as a user does, and runs the README's lab on it. `NODES` lists further Nodes, as PATH does. */
import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { copyFileSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { delimiter, join } from 'node:path';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { printed } from '../cli/processes.ts';
import { Project } from './project.ts';
import { makeSources, ROOT, type Sources } from './sources.ts';

const NODES = [process.execPath, ...(process.env.NODES?.split(delimiter).filter(Boolean) ?? [])].map((path) => ({
  path,
  major: Number.parseInt(execFileSync(path, ['-p', 'process.versions.node'], { encoding: 'utf8' })),
}));
const INSTALLS = [
  { ...NODES[0], source: 'git' as const },
  ...NODES.map((node) => ({ ...node, source: 'tarball' as const })),
];
const PLATFORMS = ['linux-x64', 'linux-arm64', 'darwin-x64', 'darwin-arm64', 'win32-x64'];
const CHEAP_READ = /Read 10 live rows and \d tombstone cells/;
const upTo = (last: number) => Array.from({ length: last }, (_, index) => index + 1);
const LAST_TEN = upTo(10_000).slice(-10);

let folder: string;
let sources: Sources;
beforeAll(() => {
  folder = mkdtempSync(join(tmpdir(), 'cenotaph-'));
  sources = makeSources(folder);
});
afterAll(() => rmSync(folder, { recursive: true, force: true }));

describe.concurrent.for(INSTALLS)('from the $source on Node $major', ({ source, path, major }) => {
  let project: Project;
  beforeAll(async () => {
    project = new Project(mkdtempSync(join(folder, 'project-')), path);
    await project.run('npm', 'install', '--no-audit', '--prefer-offline', '--engine-strict', sources[source]);
  });

  test('the command runs the lab', async ({ onTestFinished }) => {
    const server = project.spawn('cenotaph', 'serve', '--port', '0', '--admin-port', '0');
    onTestFinished(() => void server.kill('SIGKILL'));
    const { host, port, adminPort } = JSON.parse(await printed(server, /^\{.*\}\n/m));
    const lab = [
      "CREATE KEYSPACE lab WITH replication = {'class':'SimpleStrategy','replication_factor':1};",
      'CREATE TABLE lab.queue (pk int, ck int, PRIMARY KEY (pk, ck));',
      ...upTo(10_000).map((ck) => `INSERT INTO lab.queue (pk, ck) VALUES (1, ${ck});`),
      ...upTo(9990).map((ck) => `DELETE FROM lab.queue WHERE pk = 1 AND ck = ${ck};`),
    ];
    writeFileSync(join(project.folder, 'lab.cql'), lab.join('\n'));
    // These two are the container image's.
    const cqlsh = (...args: string[]) => project.run(join(ROOT, 'packaging/bin/cqlsh'), host, String(port), ...args);
    await cqlsh('-f', 'lab.cql');
    await project.run(join(ROOT, 'packaging/bin/nodetool'), '-p', String(adminPort), 'flush');

    const output = await cqlsh('-e', 'TRACING ON; SELECT * FROM lab.queue WHERE pk = 1;');
    expect([...output.matchAll(/^ +1 \| +(\d+)$/gm)].map((row) => Number(row[1]))).toEqual(LAST_TEN);
    expect(output).toMatch(CHEAP_READ);
    server.kill('SIGTERM');
    expect(await once(server, 'exit')).toEqual([0, null]);
  });

  test.for([
    ['ESM', 'esm.mjs'],
    ['CommonJS', 'commonjs.cjs'],
    ['Jest', join(ROOT, 'node_modules/jest/bin/jest.js')],
  ])('the API runs the lab from %s', async ([, script]) => {
    expect(JSON.parse(await project.run('node', script))).toEqual({
      keys: LAST_TEN,
      trace: expect.stringMatching(CHEAP_READ),
      refusesByClass: true,
      statuses: [200, 200, 200],
    });
  });

  test.runIf(path === process.execPath)('its types check from ESM and from CommonJS', async () => {
    const files = ['typed.mts', 'typed.cts'];
    for (const file of files) copyFileSync(join(project.folder, 'typed.ts'), join(project.folder, file));
    const tsc = join(ROOT, 'node_modules/typescript/bin/tsc');
    const flags = '--noEmit --strict --module node16 --target es2022 --lib es2022 --types node --typeRoots'.split(' ');
    expect(await project.run('node', tsc, ...flags, join(ROOT, 'node_modules/@types'), ...files)).toBe('');
  });

  test('every native dependency has a build for every platform', () => {
    const builds = nativeBuilds(join(project.folder, 'node_modules'));
    expect([...builds.keys()].toSorted()).toEqual(['fs-native-extensions', 'lz4-napi', 'snappy', 'usearch']);
    const missing = [...builds].flatMap(([name, text]) =>
      PLATFORMS.filter((platform) => !text.includes(platform)).map((platform) => `${name} ${platform}`),
    );
    expect(missing).toEqual(major < 22 ? ['usearch win32-x64'] : []);
  });
});

/** For each package with a binary, the names of its builds: either files inside it, or packages beside it. */
function nativeBuilds(modules: string): Map<string, string> {
  const { packages } = JSON.parse(readFileSync(join(modules, '.package-lock.json'), 'utf8')) as {
    packages: Record<string, { os?: string[]; optionalDependencies?: object }>;
  };
  const builds = new Map<string, string>();
  for (const [path, { os, optionalDependencies = {} }] of Object.entries(packages)) {
    const files = readdirSync(join(modules, '..', path), { recursive: true, encoding: 'utf8' });
    const names = [
      ...files.filter((file) => /\.node$|^binding\.gyp$/.test(file)),
      ...Object.keys(optionalDependencies).filter((name) => /linux|darwin|win32/.test(name)),
    ];
    if (os || names.length === 0) continue;
    builds.set(
      path.replace(/.*node_modules\//, ''),
      names.join().replace('darwin-arm64+x64', 'darwin-arm64,darwin-x64'),
    );
  }
  return builds;
}
