/** A database server as a child process: real Cassandra or Cenotaph, started and asked in the same way. */
import { execFile, spawn, type ChildProcess } from 'node:child_process';
import { once } from 'node:events';
import { connect } from 'node:net';
import { setTimeout } from 'node:timers/promises';
import { promisify } from 'node:util';

export interface Launch {
  readonly host: string;
  readonly port: number;
  readonly directory: string;
  readonly env: Readonly<Record<string, string>>;
  readonly serve: readonly string[];
  readonly nodetool: readonly string[];
  /** For a server that does not answer plain CQL. */
  readonly isReady?: () => Promise<boolean>;
}

/** The launcher's first run downloads Cassandra. */
const START_TIMEOUT_MS = 600_000;
const POLL_MS = 4;
const KEPT_OUTPUT_CHARACTERS = 4000;

export class ServerProcess {
  private child: ChildProcess | undefined;
  private output = '';
  private readonly kill = () => this.child?.kill('SIGKILL');

  constructor(readonly launch: Launch) {}

  get running(): boolean {
    return this.child?.exitCode === null && this.child.signalCode === null;
  }

  get lastOutput(): string {
    return this.output;
  }

  get pid(): number {
    if (!this.running || !this.child?.pid) throw new Error(`The server has ended. It last said:\n${this.output}`);
    return this.child.pid;
  }

  /** Returns the milliseconds from the launch to the first answer to a query. */
  async start(moreArguments: readonly string[] = []): Promise<number> {
    const { host, port, env, serve, isReady = () => answersQuery(host, port) } = this.launch;
    if (await isReady()) throw new Error(`Another server already listens on ${host}:${port}`);
    const launchedMs = performance.now();
    this.child = spawn(serve[0], [...serve.slice(1), ...moreArguments], { env: { ...process.env, ...env } });
    this.child.on('error', (error) => (this.output += error.message));
    process.prependOnceListener('exit', this.kill);
    for (const stream of [this.child.stdout, this.child.stderr]) {
      stream?.on('data', (text) => (this.output = (this.output + String(text)).slice(-KEPT_OUTPUT_CHARACTERS)));
    }
    while (!(await isReady())) {
      const waitedMs = performance.now() - launchedMs;
      if (!this.running || waitedMs > START_TIMEOUT_MS) throw new Error(`The server did not start:\n${this.output}`);
      // Polling slows with the wait, so that it takes little from a slow start.
      await setTimeout(Math.max(POLL_MS, waitedMs / 200));
    }
    return performance.now() - launchedMs;
  }

  async stop(signal: NodeJS.Signals = 'SIGTERM'): Promise<void> {
    if (this.child && this.running) {
      this.child.kill(signal);
      // A frozen process would never see the signal.
      this.child.kill('SIGCONT');
      await once(this.child, 'exit');
    }
    process.off('exit', this.kill);
  }

  async nodetool(...args: string[]): Promise<void> {
    const [command, ...options] = this.launch.nodetool;
    await promisify(execFile)(command, [...options, ...args]);
  }
}

const OPCODE = { startup: 1, ready: 2, query: 7, result: 8 };

function frame(opcode: number, body: string): Buffer {
  return Buffer.from(`\x04\0\0\0${String.fromCharCode(opcode, 0, 0, 0, body.length)}${body}`, 'latin1');
}

/** Speaks the protocol by hand, since a driver's own start takes longer than the start that is being timed. */
function answersQuery(host: string, port: number): Promise<boolean> {
  const query = 'SELECT release_version FROM system.local';
  return new Promise((resolve) => {
    const socket = connect(port, host, () => socket.write(frame(OPCODE.startup, '\0\x01\0\x0bCQL_VERSION\0\x053.0.0')));
    const finish = (answered: boolean) => {
      socket.destroy();
      resolve(answered);
    };
    socket.setTimeout(10_000, () => finish(false));
    socket.on('error', () => finish(false)).on('close', () => finish(false));
    socket.on('data', (response: Buffer) => {
      if (response[4] !== OPCODE.ready) finish(response[4] === OPCODE.result);
      else socket.write(frame(OPCODE.query, `\0\0\0${String.fromCharCode(query.length)}${query}\0\x01\0`));
    });
  });
}
