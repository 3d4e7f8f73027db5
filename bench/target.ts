/** A database under measurement: its nodes, the load that is put on them, and the CPU time that they spend on it. */
import { execFile } from 'node:child_process';
import { setTimeout } from 'node:timers/promises';
import { promisify } from 'node:util';
import type { ServerProcess } from '../reference/server-process.ts';
import { cpuSeconds } from './usage.ts';

/** bench/load/main.go reads these fields. */
export interface Job {
  readonly name: string;
  readonly seconds?: number;
  readonly workers?: number;
  readonly rows?: number;
  readonly valueBytes?: number;
}

export interface Measurement {
  readonly operations: number;
  readonly seconds: number;
  readonly cpuSeconds: number;
  readonly p99Ms: number;
  readonly maxMs: number;
  readonly timeouts: number;
  readonly errors: number;
  readonly firstError: string;
}

export const KEYSPACE = 'bench';

const IDLE_WINDOW_MS = 500;
const IDLE_SHARE_OF_CORE = 0.05;
const MAX_SETTLE_MS = 600_000;

export class Target {
  constructor(
    readonly name: string,
    readonly nodes: readonly ServerProcess[],
    private readonly generator: string,
  ) {}

  /** Runs the load generator, which fails on a wrong answer. */
  async load<Result>(task: 'prepare' | 'run' | 'build' | 'probe', job: Job): Promise<Result> {
    const hosts = this.nodes.map(({ launch }) => `${launch.host}:${launch.port}`);
    const order = JSON.stringify({ ...job, task, hosts, nodetool: this.nodes[0].launch.nodetool });
    try {
      return JSON.parse((await promisify(execFile)(this.generator, [order])).stdout) as Result;
    } catch (error) {
      const said = this.nodes.map((node) => node.lastOutput).join('\n');
      const { stderr = String(error) } = error as { stderr?: string };
      throw new Error(`${this.name}, ${job.name}: ${stderr}\nThe server last said:\n${said}`, { cause: error });
    }
  }

  /** Creates and fills a workload's tables, and leaves no work owing. */
  async prepare(job: Job): Promise<void> {
    await this.load('prepare', job);
    await this.settle();
  }

  async run(job: Job): Promise<Measurement> {
    const before = this.cpuSeconds();
    const result = await this.load<Omit<Measurement, 'cpuSeconds'>>('run', job);
    if (result.firstError) console.error(`${this.name}, ${job.name}: ${result.firstError}`);
    return { ...result, cpuSeconds: this.cpuSeconds() - before };
  }

  async flush(): Promise<void> {
    await Promise.all(this.nodes.map((node) => node.nodetool('flush', KEYSPACE)));
  }

  /** Flushes, waits for the compactions that follow, and returns the CPU time of both. */
  async settle(): Promise<number> {
    const before = this.cpuSeconds();
    await this.flush();
    for (let waitedMs = 0; waitedMs < MAX_SETTLE_MS; waitedMs += IDLE_WINDOW_MS) {
      const windowStart = this.cpuSeconds();
      await setTimeout(IDLE_WINDOW_MS);
      const busyMs = (this.cpuSeconds() - windowStart) * 1000;
      if (busyMs < IDLE_WINDOW_MS * IDLE_SHARE_OF_CORE * this.nodes.length) return this.cpuSeconds() - before;
    }
    throw new Error(`${this.name} is still busy ${MAX_SETTLE_MS / 1000} s after a flush`);
  }

  private cpuSeconds(): number {
    return this.nodes.reduce((sum, node) => sum + cpuSeconds(node.pid), 0);
  }
}

/** Several runs as one. Percentiles do not add up, so it keeps the worst. */
export function total(runs: readonly Measurement[]): Measurement {
  return runs.reduce((a, b) => ({
    operations: a.operations + b.operations,
    seconds: a.seconds + b.seconds,
    cpuSeconds: a.cpuSeconds + b.cpuSeconds,
    p99Ms: Math.max(a.p99Ms, b.p99Ms),
    maxMs: Math.max(a.maxMs, b.maxMs),
    timeouts: a.timeouts + b.timeouts,
    errors: a.errors + b.errors,
    firstError: a.firstError || b.firstError,
  }));
}

export function perCpuSecond(run: Measurement): number {
  return run.operations / run.cpuSeconds;
}

export function perSecond(run: Measurement): number {
  return run.operations / run.seconds;
}

export function failures(run: Measurement): number {
  return run.timeouts + run.errors;
}
