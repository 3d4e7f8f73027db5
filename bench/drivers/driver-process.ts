/**
 * A client in another language. It lives through all its rounds, so that its runtime stays warm.
 *
 * Its first line of input is the load generator's noise in Base64, from which it cuts values as bench/load/values.go
 * does. Then for each round it reads a job as JSON, connects, prints an empty line, waits for one, runs, and prints its
 * counts as JSON. On a wrong answer it exits.
 */
import { type ChildProcessWithoutNullStreams, spawn } from 'node:child_process';
import { createInterface } from 'node:readline';
import { type Driver, type Job, KEYSPACE, type Outcome, type Target } from '../target.ts';

type Counts = Pick<Outcome, 'operations' | 'seconds' | 'errors' | 'firstError'>;

const KEPT_OUTPUT_CHARACTERS = 4000;

export class DriverProcess implements Driver, Disposable {
  private running: { child: ChildProcessWithoutNullStreams; lines: AsyncIterator<string, undefined> } | undefined;
  private complaints = '';

  constructor(
    readonly name: string,
    private readonly command: readonly string[],
  ) {}

  async run(target: Target, job: Job, atStart: () => unknown): Promise<Outcome> {
    const { child, lines } = (this.running ??= await this.start(target));
    const ask = async (line: string) => {
      child.stdin.write(`${line}\n`);
      const { done, value } = await lines.next();
      if (!done) return value;
      this.running = undefined;
      throw new Error(`${target.name}, ${job.name} through ${this.name}: ${this.complaints}`);
    };
    const { host, port } = target.nodes[0].launch;
    await ask(JSON.stringify({ compression: 'none', ...job, driver: this.name, host, port, ...statementsOf(job) }));
    atStart();
    return { ...(JSON.parse(await ask('')) as Counts), timeouts: 0, p99Ms: NaN, maxMs: NaN };
  }

  [Symbol.dispose](): void {
    this.running?.child.kill();
  }

  private async start(target: Target) {
    const noise = await target.load<string>('list-noise', { name: 'noise' });
    const child = spawn(this.command[0], this.command.slice(1));
    const complain = (text: unknown) =>
      (this.complaints = (this.complaints + String(text)).slice(-KEPT_OUTPUT_CHARACTERS));
    child.on('error', complain).stderr.on('data', complain);
    child.stdin.on('error', complain).write(`${noise}\n`);
    return { child, lines: createInterface(child.stdout)[Symbol.asyncIterator]() };
  }
}

/** Those of the load generator. Only an insert has one to `write`. */
function statementsOf({ name, table }: Job): { read: string; write?: string } {
  const path = `${KEYSPACE}.${table}`;
  if (name === 'slice-30') return { read: `SELECT at, reading FROM ${path} WHERE sensor = ? AND at >= ? AND at < ?` };
  const read = `SELECT value FROM ${path} WHERE id = ?`;
  return name === 'insert' ? { read, write: `INSERT INTO ${path} (id, value) VALUES (?, ?)` } : { read };
}
