/** The recipes of docs/embedded.md, each under its own test runner and against the built package. */
import { cpSync, mkdirSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { expect, test } from 'vitest';
import { CENOTAPH, launch, temporaryFolder } from '../cli/processes.ts';
import { build } from './install.ts';

const ROOT = fileURLToPath(new URL('../..', import.meta.url));
const RECIPES = join(ROOT, 'examples/testing');
const bin = (name: string) => join(ROOT, 'node_modules/.bin', name);

async function expectToPass(command: string[], cwd: string, summary: RegExp): Promise<void> {
  const path = join(temporaryFolder(), 'bin');
  mkdirSync(path);
  symlinkSync(CENOTAPH, join(path, 'cenotaph'));
  const variables = ['NO_COLOR=1', `PATH=${path}${delimiter}${process.env.PATH}`];
  const { code, stdout, stderr } = await launch('env', [...variables, ...command], cwd).outcome;
  expect(stdout + stderr).toMatch(summary);
  expect(code).toBe(0);
}

/** For the runners that leave files behind. */
function copyOfRecipes(): string {
  const folder = temporaryFolder();
  cpSync(RECIPES, folder, { recursive: true });
  return folder;
}

test('Vitest', () => {
  const recipe = 'carts.vitest.test.js';
  expect(readFileSync(join(ROOT, 'docs/embedded.md'), 'utf8')).toContain(readFileSync(join(RECIPES, recipe), 'utf8'));
  // Without one of its own, it would find the repository's.
  const config = join(temporaryFolder(), 'vitest.config.mjs');
  writeFileSync(config, 'export default {};');
  return expectToPass([bin('vitest'), 'run', '--config', config, '--no-cache', recipe], RECIPES, /Tests +1 passed/);
});

test('Jest', () => {
  const recipe = 'carts.jest.test.cjs';
  const config = JSON.stringify({ rootDir: RECIPES, transform: {}, testRegex: recipe });
  return expectToPass([bin('jest'), '--config', config], RECIPES, /Tests: +1 passed/);
});

test('node:test', () => {
  const recipe = 'carts.node.test.js';
  return expectToPass([process.execPath, '--test', recipe], RECIPES, /pass 1\n/);
});

test('pytest', () => {
  const install = (folder: string, [requirements]: string[]) => [
    ['python3', '-m', 'venv', folder],
    [join(folder, 'bin/pip'), 'install', '--quiet', '--disable-pip-version-check', '-r', requirements],
  ];
  const pytest = join(build('pytest', ['requirements.txt'], install, RECIPES), 'bin/pytest');
  return expectToPass([pytest], copyOfRecipes(), /= 1 passed/);
});

test('JUnit', () => {
  const summary = /Tests run: 1, Failures: 0, Errors: 0/;
  return expectToPass(['mvn', '-B', 'test'], join(copyOfRecipes(), 'junit'), summary);
});
