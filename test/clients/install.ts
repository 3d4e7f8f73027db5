/** Installs and builds the clients under `.cache/clients`, again whenever their sources change. */
import { execFileSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { existsSync, mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { fileURLToPath } from 'node:url';

const SOURCES = fileURLToPath(new URL('.', import.meta.url));
const CACHE = join(SOURCES, '../../.cache/clients');
const COPY_DEPENDENCIES = 'org.apache.maven.plugins:maven-dependency-plugin:3.6.1:copy-dependencies';
const JAVA_DRIVERS = ['4.19.4', '3.11.5', '3.0.1'] as const;

export const CQLSH = join(CACHE, 'python/bin/cqlsh');
export const PYTHON_SCENARIO = [join(CACHE, 'python/bin/python'), join(SOURCES, 'python/scenario.py')];
export const GO_SCENARIO = [join(CACHE, 'go/scenario')];

export function javaScenario(version: (typeof JAVA_DRIVERS)[number]): string[] {
  const folder = join(CACHE, `java-${version}`);
  const classPath = [folder, join(folder, '*')].join(delimiter);
  return ['java', '-XX:TieredStopAtLevel=1', '-Dfile.encoding=UTF-8', '-cp', classPath, `Driver${version[0]}`];
}

export function setup(): void {
  build('python', ['requirements.txt'], (folder, [requirements]) => [
    ['python3', '-m', 'venv', folder],
    [join(folder, 'bin/pip'), 'install', '--quiet', '--disable-pip-version-check', '-r', requirements],
  ]);
  build('go', ['main.go', 'go.mod', 'go.sum'], (folder) => [
    ['go', 'build', '-buildvcs=false', '-o', join(folder, 'scenario')],
  ]);
  for (const version of JAVA_DRIVERS) {
    const sources = [`driver${version[0]}.xml`, `Driver${version[0]}.java`, 'Scenario.java'];
    build(`java-${version}`, sources, (folder, [pom, ...classes]) => [
      ['mvn', '-B', '-q', '-f', pom, `-Ddriver.version=${version}`, `-DoutputDirectory=${folder}`, COPY_DEPENDENCIES],
      ['javac', '-encoding', 'UTF-8', '-proc:none', '-cp', join(folder, '*'), '-d', folder, ...classes],
    ]);
  }
}

/** `name` starts with the folder of the sources, in which the commands run. */
function build(name: string, sources: string[], commands: (folder: string, sources: string[]) => string[][]): void {
  const folder = join(CACHE, name);
  const cwd = join(SOURCES, name.split('-')[0]);
  const hash = createHash('sha256').update(folder);
  for (const source of sources) hash.update(readFileSync(join(cwd, source)));
  const stamp = join(folder, `built-${hash.digest('hex')}`);
  if (existsSync(stamp)) return;

  console.log(`Building ${name} in ${folder}`);
  rmSync(folder, { recursive: true, force: true });
  mkdirSync(folder, { recursive: true });
  for (const [command, ...args] of commands(folder, sources)) {
    execFileSync(command, args, { cwd, stdio: 'inherit' });
  }
  writeFileSync(stamp, '');
}
