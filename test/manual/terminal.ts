/**
 * A reader's terminal, in a scratch folder that looks like a built clone. The default ports are either free or held by
 * a node that it started, so that no command reaches somebody's own database.
 */
import { type ChildProcessWithoutNullStreams, spawn } from 'node:child_process';
import { once } from 'node:events';
import { cpSync, mkdirSync, symlinkSync } from 'node:fs';
import { createServer } from 'node:net';
import { delimiter, join } from 'node:path';
import { onTestFinished } from 'vitest';
import { CENOTAPH, printed, temporaryFolder } from '../cli/processes.ts';
import { ROOT } from './pages.ts';

const DEFAULT_PORTS = [9042, 7199];
const STARTS_NODE = /^(\w+=\S+ )*((npx )?cenotaph serve|npm start)\b/;
const LEAVES_FOLDER = /(?<![\w.])(?!127\.)\d+\.\d+\.\d+\.\d+|(?<![\w.*/-])\/(etc|home|mnt|opt|usr|var)\b/;

interface Job {
  readonly child: ChildProcessWithoutNullStreams;
  readonly closed: Promise<unknown>;
}

export class Terminal {
  private readonly folder = temporaryFolder();
  private readonly env: NodeJS.ProcessEnv;
  private readonly jobs: Job[] = [];
  /** The one on the default ports. */
  private node: Job | undefined;
  private output = '';
  /** What nodes have logged. It is kept apart, since a slow machine adds lines to it at any moment. */
  private log = '';

  constructor() {
    const { folder } = this;
    cpSync(join(ROOT, 'test/manual/files'), folder, { recursive: true });
    cpSync(join(ROOT, 'examples/testing/schema.cql'), join(folder, 'schema.cql'));
    cpSync(join(ROOT, 'package.json'), join(folder, 'package.json'));
    for (const name of ['dist', 'node_modules', 'packaging']) symlinkSync(join(ROOT, name), join(folder, name));
    mkdirSync(join(folder, 'bin'));
    symlinkSync(CENOTAPH, join(folder, 'bin/cenotaph'));
    // Nothing else is inherited, since a variable can name another host or a proxy.
    const PATH = join(folder, 'bin') + delimiter + process.env.PATH;
    this.env = { PATH, HOME: folder, npm_config_offline: 'true', npm_config_update_notifier: 'false' };
    onTestFinished(async () => {
      for (const job of this.jobs) await end(job);
    });
  }

  /** A node goes on in the background. Unless it names a port, it takes the place of the one before. */
  async run(command: string, input = ''): Promise<void> {
    if (LEAVES_FOLDER.test(command)) throw new Error(`Mark this as not run, since it reaches outside: ${command}`);
    const startsNode = STARTS_NODE.test(command);
    const takesDefaults = startsNode && !command.includes(' --port ');
    if (takesDefaults) await this.stopNode();
    if (!this.node || hasEnded(this.node)) for (const port of DEFAULT_PORTS) await demandFree(port);

    const job = this.start(command, input);
    job.child.stdout.on('data', (text: string) => (this.output += text));
    job.child.stderr.on('data', (text: string) => (this[startsNode ? 'log' : 'output'] += text));
    if (takesDefaults) this.node = job;
    await Promise.race([job.closed, ...(startsNode ? [printed(job.child, /^Cenotaph is listening.*\n/m)] : [])]);
    if (startsNode ? hasEnded(job) : job.child.exitCode !== 0) {
      throw new Error(`This failed:\n${command}\n${input}\nThe terminal shows:\n${this.output}${this.log}`);
    }
  }

  async stopNode(): Promise<void> {
    if (this.node) await end(this.node);
    this.node = undefined;
  }

  /** All that was printed since the last call. */
  takeOutput(): string {
    const { output } = this;
    this.output = '';
    return output;
  }

  /** Its process group lasts only while a pipe from here is open, so an interrupted test leaves no node behind. */
  private start(command: string, input: string): Job {
    const script = `{ cat; kill 0; } <&0 >/dev/null 2>&1 &\nset -eo pipefail\n{\n${command}\n} <<< "$1"`;
    const child = spawn('bash', ['--norc', '-c', script, 'bash', input], {
      cwd: this.folder,
      env: this.env,
      detached: true,
    });
    for (const stream of [child.stdout, child.stderr]) stream.setEncoding('utf8');
    const job = { child, closed: once(child, 'close') };
    this.jobs.push(job);
    return job;
  }
}

function hasEnded({ child }: Job): boolean {
  return child.exitCode !== null || child.signalCode !== null;
}

function end({ child, closed }: Job): Promise<unknown> {
  child.stdin.destroy();
  return closed;
}

/** It binds the port rather than connects, which would disturb whatever has it. */
export async function demandFree(port: number): Promise<void> {
  const server = createServer().listen(port, '127.0.0.1');
  await once(server, 'listening').catch((cause: unknown) => {
    throw new Error(`The manual's commands need port ${port}: stop what listens on it`, { cause });
  });
  await once(server.close(), 'close');
}
