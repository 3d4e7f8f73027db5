/** Starts the servers for the suites, so that only the one being measured ever runs. */
import { execFileSync } from 'node:child_process';
import { mkdirSync, mkdtempSync, rmSync, statfsSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { fileURLToPath } from 'node:url';
import { cassandraLauncher } from '../reference/launcher.ts';
import { ServerProcess } from '../reference/server-process.ts';
import type { Options } from './options.ts';
import { Target } from './target.ts';

const CENOTAPH = fileURLToPath(new URL('../dist/cenotaph.js', import.meta.url));
const GENERATOR_SOURCE = fileURLToPath(new URL('load', import.meta.url));
const TMPFS = 0x01021994;
const PORT = 19_650;
const ADMIN_PORT = 19_651;
const WARM_CASSANDRA_OCTET = 42;
const FRESH_CASSANDRA_OCTET = 44;

type Use<Result> = (target: Target, startMs: number) => Promise<Result>;

export class Rig {
  private readonly root: string;
  private readonly generator: string;
  private cassandra: ServerProcess | undefined;

  constructor(readonly options: Options) {
    mkdirSync(options.directory, { recursive: true });
    if (statfsSync(options.directory).type === TMPFS) {
      throw new Error(`${options.directory} is on tmpfs, where syncs are free: choose another --directory`);
    }
    this.root = mkdtempSync(resolve(options.directory, 'run-'));
    process.once('exit', () => rmSync(this.root, { recursive: true, force: true, maxRetries: 5 }));
    this.generator = join(this.root, 'load');
    execFileSync('go', ['build', '-buildvcs=false', '-o', this.generator], { cwd: GENERATOR_SOURCE, stdio: 'inherit' });
  }

  /** A new, durable node, with its defaults but for `flags`. */
  withCenotaph<Result>(use: Use<Result>, flags: readonly string[] = []): Promise<Result> {
    const { nodeFlags, serveFlags } = this.options;
    const directory = this.newFolder();
    const place = ['--data', directory, '--port', String(PORT), '--admin-port', String(ADMIN_PORT)];
    const node = new ServerProcess({
      host: '127.0.0.1',
      port: PORT,
      directory,
      env: {},
      serve: [process.execPath, ...nodeFlags, CENOTAPH, 'serve', ...place, ...flags, ...serveFlags],
      nodetool: [process.execPath, CENOTAPH, 'nodetool', '-p', String(ADMIN_PORT)],
    });
    // An orderly end lets Node write its profiles.
    return this.useOnce('Cenotaph', node, 'SIGTERM', use);
  }

  /** One Cassandra serves all suites, so that it stays warm. Between uses it is frozen, and takes no CPU time. */
  async withWarmCassandra<Result>(use: (target: Target) => Promise<Result>): Promise<Result | undefined> {
    if (!this.options.withCassandra) return undefined;
    if (this.cassandra) {
      process.kill(this.cassandra.pid, 'SIGCONT');
    } else {
      this.cassandra = new ServerProcess(cassandraLauncher(this.newFolder(), WARM_CASSANDRA_OCTET));
      await this.cassandra.start();
    }
    const result = await use(new Target('Cassandra', [this.cassandra], this.generator));
    process.kill(this.cassandra.pid, 'SIGSTOP');
    return result;
  }

  async withFreshCassandra<Result>(use: Use<Result>): Promise<Result | undefined> {
    if (!this.options.withCassandra) return undefined;
    const node = new ServerProcess(cassandraLauncher(this.newFolder(), FRESH_CASSANDRA_OCTET));
    return this.useOnce('Cassandra', node, 'SIGKILL', use);
  }

  async close(): Promise<void> {
    await this.cassandra?.stop('SIGKILL');
  }

  private async useOnce<Result>(name: string, node: ServerProcess, end: NodeJS.Signals, use: Use<Result>) {
    try {
      return await use(new Target(name, [node], this.generator), await node.start());
    } finally {
      await node.stop(end);
      rmSync(node.launch.directory, { recursive: true });
    }
  }

  private newFolder(): string {
    return mkdtempSync(join(this.root, 'node-'));
  }
}
