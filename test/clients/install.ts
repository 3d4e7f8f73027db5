/** Installs and builds the clients under `.cache/clients`, again whenever their sources change. */
import { execFileSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { existsSync, mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { basename, delimiter, join } from 'node:path';
import { fileURLToPath } from 'node:url';

const SOURCES = fileURLToPath(new URL('.', import.meta.url));
const CACHE = join(SOURCES, '../../.cache/clients');
export const COPY_DEPENDENCIES = 'org.apache.maven.plugins:maven-dependency-plugin:3.6.1:copy-dependencies';
const JAVA_DRIVERS = ['4.19.4', '3.11.5', '3.0.1'] as const;

export const CQLSH = join(CACHE, 'python/bin/cqlsh');
export const PYTHON = join(CACHE, 'python/bin/python');
export const PYTHON_SCENARIO = [PYTHON, join(SOURCES, 'python/scenario.py')];
export const PYTHON_SHORTFALLS = [PYTHON, join(SOURCES, 'python/shortfalls.py')];
export const GO_SCENARIO = [join(CACHE, 'go/program')];

export function javaScenario(version: (typeof JAVA_DRIVERS)[number], main = `Driver${version[0]}`): string[] {
  const folder = join(CACHE, `java-${version}`);
  const classPath = [folder, join(folder, '*')].join(delimiter);
  return ['java', '-XX:TieredStopAtLevel=1', '-Dfile.encoding=UTF-8', '-cp', classPath, main];
}

/** The programs of cluster.test.ts. */
export const CLUSTER_TOURS = {
  Node: [process.execPath, join(SOURCES, 'node/cluster.mjs')],
  Python: [PYTHON, join(SOURCES, 'python/cluster_tour.py')],
  gocql: [join(CACHE, 'go/cluster/program')],
  Java: javaScenario(JAVA_DRIVERS[0], 'ClusterTour'),
};

export function installPython(): void {
  build('python', ['requirements.txt'], (folder, [requirements]) => [
    ['python3', '-m', 'venv', folder],
    [join(folder, 'bin/pip'), 'install', '--quiet', '--disable-pip-version-check', '-r', requirements],
  ]);
}

export function setup(): void {
  installPython();
  for (const main of ['.', 'cluster']) goProgram(new URL('go', import.meta.url), main);
  for (const version of JAVA_DRIVERS) {
    const sources = [`driver${version[0]}.xml`, `Driver${version[0]}.java`, 'Scenario.java'];
    if (version === JAVA_DRIVERS[0]) sources.push('ClusterTour.java');
    build(`java-${version}`, sources, (folder, [pom, ...classes]) => [
      ['mvn', '-B', '-q', '-f', pom, `-Ddriver.version=${version}`, `-DoutputDirectory=${folder}`, COPY_DEPENDENCIES],
      ['javac', '-encoding', 'UTF-8', '-proc:none', '-cp', join(folder, '*'), '-d', folder, ...classes],
    ]);
  }
}

/** Builds a Go program of the module in a folder, and returns its path. */
export function goProgram(sources: URL, main = '.'): string {
  const cwd = fileURLToPath(sources);
  const commands = (folder: string) => [['go', 'build', '-buildvcs=false', '-o', join(folder, 'program'), `./${main}`]];
  return join(build(join(basename(cwd), main), [join(main, 'main.go'), 'go.mod', 'go.sum'], commands, cwd), 'program');
}

/** Returns the folder that it built. The commands run in the folder of the sources, with which `name` starts. */
export function build(
  name: string,
  sources: string[],
  commands: (folder: string, sources: string[]) => string[][],
  cwd = join(SOURCES, name.split('-')[0]),
): string {
  const folder = join(CACHE, name);
  const hash = createHash('sha256').update(folder);
  for (const source of sources) hash.update(readFileSync(join(cwd, source)));
  const stamp = join(folder, `built-${hash.digest('hex')}`);
  if (existsSync(stamp)) return folder;

  console.log(`Building ${name} in ${folder}`);
  rmSync(folder, { recursive: true, force: true });
  mkdirSync(folder, { recursive: true });
  for (const [command, ...args] of commands(folder, sources)) {
    execFileSync(command, args, { cwd, stdio: 'inherit' });
  }
  writeFileSync(stamp, '');
  return folder;
}
