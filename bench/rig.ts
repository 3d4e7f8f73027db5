/** Starts the servers for the suites, so that only the one being measured ever runs. */
import { execFileSync } from 'node:child_process';
import { mkdirSync, mkdtempSync, rmSync, statfsSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { fileURLToPath } from 'node:url';
import { etcdLauncher } from '../reference/etcd.ts';
import { cassandraLauncher } from '../reference/launcher.ts';
import { mongoLauncher } from '../reference/mongodb.ts';
import { type Launch, ServerProcess } from '../reference/server-process.ts';
import { type Collection, MongoTarget } from './mongo-target.ts';
import { Credentials } from './credentials.ts';
import type { Options } from './options.ts';
import { progress } from './report.ts';
import { Target } from './target.ts';

const CENOTAPH = fileURLToPath(new URL('../dist/cenotaph.js', import.meta.url));
const GENERATOR_SOURCE = fileURLToPath(new URL('load', import.meta.url));
const TMPFS = 0x01021994;
const HOST = '127.0.0.1';
const PORT = 19_650;
const ADMIN_PORT = 19_651;
const ETCD_PORT = 19_680;
const MONGO_PORT = 19_690;
const CLUSTER_HOSTS = ['127.0.0.71', '127.0.0.72', '127.0.0.73'];
const WARM_CASSANDRA_OCTET = 42;
const FRESH_CASSANDRA_OCTET = 44;
const SYNCING_CASSANDRA_OCTET = 46;
const CASSANDRA_CLUSTER_OCTETS = [61, 62, 63];
/** Its default snitch would often have a coordinator ask other replicas for what it holds itself. */
const CASSANDRA_CLUSTER_YAML = ['endpoint_snitch: RackInferringSnitch', 'dynamic_snitch: false'];

type Use<Result> = (target: Target, startMs: number) => Promise<Result>;

/** The two things to compare: a node of each database, or a cluster of each. */
export interface Sides {
  /** New and durable. */
  withCenotaph<Result>(use: (target: Target) => Promise<Result>): Promise<Result>;
  /** One Cassandra serves all suites, so that it stays warm. Between uses it is frozen, and takes no CPU time. */
  withWarmCassandra<Result>(use: (target: Target) => Promise<Result>): Promise<Result | undefined>;
}

export class Rig implements Sides {
  readonly clusters: Sides = {
    withCenotaph: (use) => this.useOnce(this.newCenotaphCluster(), 'SIGTERM', use),
    withWarmCassandra: (use) => this.useWarm(CASSANDRA_CLUSTER_OCTETS, use),
  };

  /** Cassandra takes TLS on its usual port, and asks for no login, since that would bind every suite. */
  readonly guarded: Sides = {
    withCenotaph: (use) => this.withGuardedCenotaph(use),
    withWarmCassandra: (use) => this.withWarmCassandra(use),
  };

  readonly credentials: Credentials;
  private readonly root: string;
  private readonly generator: string;
  /** By the last octet of their first node's address. */
  private readonly warmCassandras = new Map<number, Target>();

  constructor(readonly options: Options) {
    mkdirSync(options.directory, { recursive: true });
    if (statfsSync(options.directory).type === TMPFS) {
      throw new Error(`${options.directory} is on tmpfs, where syncs are free: choose another --directory`);
    }
    this.root = mkdtempSync(resolve(options.directory, 'run-'));
    process.once('exit', () => rmSync(this.root, { recursive: true, force: true, maxRetries: 5 }));
    this.credentials = new Credentials(this.newFolder(), [HOST, `127.0.0.${WARM_CASSANDRA_OCTET}`]);
    this.generator = join(this.root, 'load');
    execFileSync('go', ['build', '-buildvcs=false', '-o', this.generator], { cwd: GENERATOR_SOURCE, stdio: 'inherit' });
  }

  /** The node has its defaults but for `flags`. */
  withCenotaph<Result>(use: Use<Result>, flags: readonly string[] = [], env = {}): Promise<Result> {
    const server = new ServerProcess({ ...this.cenotaphLauncher(HOST, flags), env });
    const target = new Target('Cenotaph', [server], this.generator);
    // An orderly end lets Node write its profiles.
    return this.useOnce(target, 'SIGTERM', use);
  }

  withWarmCassandra<Result>(use: (target: Target) => Promise<Result>): Promise<Result | undefined> {
    const yaml = this.options.suites.includes('interfaces') ? this.credentials.cassandraYaml() : '';
    return this.useWarm([WARM_CASSANDRA_OCTET], use, { EXTRA_YAML: yaml });
  }

  /** Like the warm one, but it syncs its log before it acknowledges a write. */
  withSyncingCassandra<Result>(use: (target: Target) => Promise<Result>): Promise<Result | undefined> {
    return this.useWarm([SYNCING_CASSANDRA_OCTET], use, { SYNC: 'batch' });
  }

  withMongo<Result>(collection: Collection, use: Use<Result>): Promise<Result> {
    const server = new ServerProcess(mongoLauncher(this.newFolder(), MONGO_PORT));
    return this.useOnce(new MongoTarget(collection, server, this.generator), 'SIGKILL', use);
  }

  async withFreshCassandra<Result>(use: Use<Result>): Promise<Result | undefined> {
    if (!this.options.withCassandra) return undefined;
    return this.useOnce(this.newCassandra([FRESH_CASSANDRA_OCTET]), 'SIGKILL', use);
  }

  async close(): Promise<void> {
    for (const target of this.warmCassandras.values()) await target.stop('SIGKILL');
  }

  private cenotaphLauncher(host: string, flags: readonly string[]): Launch {
    const { nodeFlags, serveFlags } = this.options;
    const directory = this.newFolder();
    const place = ['--data', directory, '--host', host, '--port', String(PORT), '--admin-port', String(ADMIN_PORT)];
    return {
      host,
      port: PORT,
      directory,
      env: {},
      serve: [process.execPath, ...nodeFlags, CENOTAPH, 'serve', ...place, ...flags, ...serveFlags],
      nodetool: [process.execPath, CENOTAPH, 'nodetool', '-h', host, '-p', String(ADMIN_PORT)],
    };
  }

  private withGuardedCenotaph<Result>(use: (target: Target) => Promise<Result>): Promise<Result> {
    const { serve, nodetool } = this.credentials.cenotaphFlags();
    const launch = this.cenotaphLauncher(HOST, serve);
    const asSuperuser = { name: 'start', tls: this.credentials.forClient('cassandra') };
    const isReady = () =>
      target.load('connect', asSuperuser).then(
        () => true,
        () => false,
      );
    const server = new ServerProcess({ ...launch, nodetool: [...launch.nodetool, ...nodetool], isReady });
    const target: Target = new Target('Cenotaph', [server], this.generator);
    return this.useOnce(target, 'SIGTERM', () => target.load('add-role', asSuperuser).then(() => use(target)));
  }

  private newCenotaphCluster(): Target {
    const etcd = new ServerProcess(etcdLauncher(this.newFolder(), ETCD_PORT));
    const flags = ['--etcd', `http://${etcd.launch.host}:${ETCD_PORT}`];
    const nodes = CLUSTER_HOSTS.map((host) => new ServerProcess(this.cenotaphLauncher(host, flags)));
    return new Target('Cenotaph', nodes, this.generator, [etcd]);
  }

  private newCassandra(octets: readonly number[], settings?: Record<string, string>): Target {
    const yaml = [
      ...(octets.length > 1 ? CASSANDRA_CLUSTER_YAML : []),
      settings?.EXTRA_YAML,
      this.options.cassandraYaml,
    ];
    const env = {
      ...settings,
      // Seeds do not bootstrap, so they may all start at once.
      SEED: octets.map((octet) => `127.0.0.${octet}`).join(','),
      EXTRA_YAML: yaml.join('\n'),
    };
    const nodes = octets.map((octet) => new ServerProcess(cassandraLauncher(this.newFolder(), octet, env)));
    return new Target('Cassandra', nodes, this.generator);
  }

  private async useWarm<Result>(
    octets: readonly number[],
    use: (target: Target) => Promise<Result>,
    settings?: Record<string, string>,
  ) {
    if (!this.options.withCassandra) return undefined;
    let target = this.warmCassandras.get(octets[0]);
    if (target?.nodes.some((node) => node.running)) {
      target.signal('SIGCONT');
      await target.awaitPeers();
    } else {
      if (target) progress('Cassandra has ended, so the suites that follow meet a colder one');
      target = this.newCassandra(octets, settings);
      this.warmCassandras.set(octets[0], target);
      await target.start();
    }
    try {
      return await use(target);
    } finally {
      target.signal('SIGSTOP');
    }
  }

  private async useOnce<Result>(target: Target, end: NodeJS.Signals, use: Use<Result>): Promise<Result> {
    try {
      return await use(target, await target.start());
    } finally {
      await target.stop(end);
      for (const node of target.nodes) rmSync(node.launch.directory, { recursive: true });
    }
  }

  private newFolder(): string {
    return mkdtempSync(join(this.root, 'node-'));
  }
}
