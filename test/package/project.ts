/** A user's project outside the checkout, on a machine that has Node, npm and git but no compiler and no Python. */
import { execFile, execFileSync, spawn } from 'node:child_process';
import { cpSync, mkdirSync, realpathSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';

/** The last three are for git's scripts. */
const PROGRAMS = ['npm', 'git', 'sh', 'basename', 'sed', 'uname'];

export class Project {
  private readonly options;

  /** `node` is the path of the Node that runs everything. */
  constructor(
    readonly folder: string,
    node: string,
  ) {
    cpSync(fileURLToPath(new URL('project', import.meta.url)), folder, { recursive: true });
    const bin = join(folder, 'bin');
    mkdirSync(bin);
    symlinkSync(node, join(bin, 'node'));
    for (const name of PROGRAMS) {
      symlinkSync(realpathSync(execFileSync('which', [name], { encoding: 'utf8' }).trim()), join(bin, name));
    }
    // The npm that runs the tests names the checkout in its variables.
    const inherited = Object.entries(process.env).filter(
      ([name]) => !/^(npm_(package_|config_(local_prefix|loglevel))|NODE_PATH$)/.test(name),
    );
    const env = { ...Object.fromEntries(inherited), PATH: `${bin}:${join(folder, 'node_modules/.bin')}` };
    this.options = { cwd: folder, env };
  }

  /** Resolves with what it printed, if it succeeds and exits by itself. */
  async run(command: string, ...args: string[]): Promise<string> {
    const { stdout } = await promisify(execFile)(command, args, this.options).catch(
      (error: Error & { stdout: string }) => Promise.reject(new Error(`${error.message}${error.stdout}`)),
    );
    return stdout;
  }

  spawn(command: string, ...args: string[]) {
    return spawn(command, args, { ...this.options, stdio: ['ignore', 'pipe', 'inherit'] });
  }
}
