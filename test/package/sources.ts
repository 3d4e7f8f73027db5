/** Makes what a user installs from: a git repository of the work tree, and its tarball. The checkout is left alone. */
import { execFileSync } from 'node:child_process';
import { cpSync, existsSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath, pathToFileURL } from 'node:url';

export const ROOT = fileURLToPath(new URL('../..', import.meta.url));

export interface Sources {
  readonly git: string;
  readonly tarball: string;
}

export function makeSources(folder: string): Sources {
  const repository = join(folder, 'cenotaph');
  const run = (cwd: string, command: string, ...args: string[]) =>
    execFileSync(command, args, { cwd, encoding: 'utf8' });
  for (const path of run(ROOT, 'git', 'ls-files', '-z', '--cached', '--others', '--exclude-standard').split('\0')) {
    if (path !== '' && existsSync(join(ROOT, path))) cpSync(join(ROOT, path), join(repository, path));
  }
  run(repository, 'git', 'init', '--quiet', '--initial-branch=main');
  run(repository, 'git', 'add', '.');
  run(repository, 'git', '-c', 'user.name=Test', '-c', 'user.email=test@localhost', 'commit', '-qm', 'Work tree');

  symlinkSync(join(ROOT, 'node_modules'), join(repository, 'node_modules'));
  const name = run(repository, 'npm', 'pack', '--silent', '--pack-destination', folder).trim();
  return { git: `git+${pathToFileURL(repository).href}`, tarball: join(folder, name) };
}
