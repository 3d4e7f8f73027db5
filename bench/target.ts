/** A database under measurement: its nodes, the load that is put on them, and the CPU time that they spend on it. */
import { execFile } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, readdirSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import { promisify } from 'node:util';
import type { ServerProcess } from '../reference/server-process.ts';
import { compilerSeconds, cpuSeconds } from './usage.ts';

/** bench/load/main.go reads these fields. */
export interface Job {
  readonly name: string;
  /** Runs the job in place of the load generator, which still prepares it. */
  readonly driver?: Driver;
  readonly protocol?: number;
  readonly compression?: string;
  readonly tls?: { readonly ca: string; readonly username: string; readonly password: string };
  readonly seconds?: number;
  readonly workers?: number;
  readonly rows?: number;
  readonly first?: number;
  readonly valueBytes?: number;
  readonly limit?: number;
  readonly trace?: boolean;
  readonly rate?: number;
  readonly openLoop?: boolean;
  readonly dataSet?: string;
  readonly table?: string;
  readonly tableOptions?: string;
  readonly collection?: string;
  readonly lengths?: readonly number[];
}

export interface Driver {
  readonly name: string;
  /** Calls `atStart` once it has connected. */
  run(target: Target, job: Job, atStart: () => unknown): Promise<Outcome>;
}

export type Task =
  | 'connect'
  | 'add-role'
  | 'list-noise'
  | 'list-samples'
  | 'fill-samples'
  | 'time-samples'
  | 'checkpoint-mongo'
  | 'compact-mongo'
  | 'prepare'
  | 'run'
  | 'build'
  | 'probe'
  | 'await-up'
  | 'await-down'
  | 'fill-ledger'
  | 'amend-ledger'
  | 'count-amended';

/** What a client saw of a run. */
export interface Outcome {
  readonly operations: number;
  readonly seconds: number;
  readonly p99Ms: number;
  readonly maxMs: number;
  readonly timeouts: number;
  readonly errors: number;
  readonly firstError: string;
  readonly recall?: number;
  readonly bytes?: number;
}

export interface Measurement extends Outcome {
  readonly cpuSeconds: number;
}

export const KEYSPACE = 'bench';

const IDLE_WINDOW_MS = 500;
const IDLE_SHARE_OF_CORE = 0.05;
const MAX_SETTLE_MS = 600_000;
const WATCH_FILES_EVERY_MS = 50;

export class Target {
  /** What `settle` costs when nothing is owed, if that is known: Cassandra's answering of `nodetool`. */
  emptySettleCpuSeconds = 0;
  private readonly secondsByKind = new Map<string, number>();

  constructor(
    readonly name: string,
    readonly nodes: readonly ServerProcess[],
    private readonly generator: string,
    /** What the nodes need besides: our cluster's etcd. */
    readonly services: readonly ServerProcess[] = [],
    private readonly replicas = nodes.length,
  ) {}

  /** Returns the milliseconds until every node answered. */
  async start(): Promise<number> {
    for (const service of this.services) await service.start();
    const startMs = Math.max(...(await Promise.all(this.nodes.map((node) => node.start()))));
    await this.awaitPeers();
    return startMs;
  }

  async awaitPeers(): Promise<void> {
    if (this.replicas > 1) await this.load('await-up', { name: 'start' });
  }

  async stop(signal: NodeJS.Signals): Promise<void> {
    await Promise.all(this.nodes.map((node) => node.stop(signal)));
    for (const service of this.services) await service.stop(signal);
  }

  signal(signal: 'SIGSTOP' | 'SIGCONT'): void {
    for (const node of this.nodes) if (node.running) process.kill(node.pid, signal);
  }

  /** The same cluster, seen through some of its nodes. */
  only(...indexes: number[]): Target {
    const nodes = indexes.map((index) => this.nodes[index]);
    return new Target(this.name, nodes, this.generator, this.services, this.replicas);
  }

  /** Runs the load generator, which fails on a wrong answer. Once it has connected, it waits for `atStart`. */
  async load<Result>(task: Task, job: Job, atStart?: () => unknown): Promise<Result> {
    const { nodes, replicas } = this;
    const hosts = nodes.map(({ launch }) => `${launch.host}:${launch.port}`);
    // Only a driver's runs use its settings.
    const own = job.driver ? { ...job, driver: undefined, compression: undefined } : job;
    const order = JSON.stringify({ ...own, task, hosts, replicas, nodetool: nodes[0].launch.nodetool });
    const ended = promisify(execFile)(this.generator, [order], { maxBuffer: Infinity });
    const { stdin, stdout } = ended.child;
    const started = Promise.resolve(atStart && once(stdout!, 'data').then(atStart)).finally(() => stdin?.end());
    try {
      const [output] = await Promise.all([ended, started]);
      return JSON.parse(output.stdout) as Result;
    } catch (error) {
      const said = this.nodes.map((node) => node.lastOutput).join('\n');
      const { stdout: printed = '', stderr = String(error) } = error as { stdout?: string; stderr?: string };
      throw new Error(`${this.name}, ${job.name}: ${stderr}${printed}\nThe server last said:\n${said}`, {
        cause: error,
      });
    }
  }

  /** Creates and fills the workloads' tables, leaves no work owing, and returns the CPU time of it all. */
  async prepare(...jobs: readonly Job[]): Promise<number> {
    const before = this.cpuSeconds();
    const onePerTable = new Map(jobs.map((job) => [job.table ?? job, job]));
    for (const job of onePerTable.values()) await this.load('prepare', job);
    await this.settle();
    return this.cpuSeconds() - before;
  }

  async run(job: Job): Promise<Measurement> {
    let before = 0;
    const atStart = () => (before = this.cpuSeconds());
    const result = await (job.driver?.run(this, job, atStart) ?? this.load<Outcome>('run', job, atStart));
    this.secondsByKind.set(kindOf(job), this.secondsOf(job) + result.seconds);
    if (result.firstError) console.error(`${this.name}, ${job.name}: ${result.firstError}`);
    return { ...result, cpuSeconds: this.cpuSeconds() - before };
  }

  /** For how long it has run such jobs, in any suite. */
  secondsOf(job: Job): number {
    return this.secondsByKind.get(kindOf(job)) ?? 0;
  }

  async nodetool(...args: string[]): Promise<void> {
    await Promise.all(this.nodes.map((node) => node.nodetool(...args)));
  }

  flush(): Promise<void> {
    return this.nodetool('flush', KEYSPACE);
  }

  /** Merges a table's files, and returns the bytes of its data files alone. */
  async compact(table: string): Promise<number> {
    await this.settle();
    await this.nodetool('compact', KEYSPACE, table);
    await this.settle();
    return this.dataBytes(table);
  }

  dataBytes(table: string): number {
    return this.dataFiles(table).reduce((sum, path) => sum + statSync(path).size, 0);
  }

  dataFiles(table: string): string[] {
    return this.nodes
      .flatMap(({ launch }) =>
        pathsIn(join(launch.directory, 'data', KEYSPACE), (name) => name.startsWith(`${table}-`)),
      )
      .flatMap((folder) => pathsIn(folder, (name) => name.endsWith('-Data.db')));
  }

  /** The table's data files that disappear until `work` ends, which shows that compaction ran. */
  async countMergedFiles(table: string, work: Promise<unknown>): Promise<number> {
    const seen = new Set(this.dataFiles(table));
    const timer = setInterval(() => this.dataFiles(table).forEach((path) => seen.add(path)), WATCH_FILES_EVERY_MS);
    await work.finally(() => clearInterval(timer));
    for (const path of this.dataFiles(table)) seen.delete(path);
    return seen.size;
  }

  /** Flushes, waits for the compactions that follow, and returns the CPU time of both. */
  async settle(): Promise<number> {
    const before = this.cpuSeconds();
    // Our cluster repairs by itself, so its writes owe that too. Any repair ends with the round that the timer would
    // start, and one of an empty table adds nothing to it.
    if (this.services.length > 0) await this.nodes[0].nodetool('repair', KEYSPACE, 'empty');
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
    return [...this.nodes, ...this.services].reduce((sum, { pid }) => sum + cpuSeconds(pid) - compilerSeconds(pid), 0);
  }
}

/** Jobs of one kind take the same path through a server, whatever their table and pace. */
function kindOf({ name, rows, limit, dataSet, driver, protocol, compression, tls }: Job): string {
  return [name, rows, limit, dataSet, driver?.name, protocol, compression, tls?.username].join();
}

function pathsIn(folder: string, wanted: (name: string) => boolean): string[] {
  const names = existsSync(folder) ? readdirSync(folder) : [];
  return names.filter(wanted).map((name) => join(folder, name));
}

/** Several runs as one. Of percentiles and recall, which do not add up, it keeps the worst. */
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
    recall: a.recall && b.recall && Math.min(a.recall, b.recall),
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
