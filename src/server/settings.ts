/** A node's settings. Each is declared once, here; its flag, variable, YAML key and doc row derive from that. */
import { ClientError } from '../base/errors.ts';
import { isWildcard } from '../env/network.ts';
import { safetyFault } from './safety.ts';
import {
  file,
  name,
  parseAdvertised,
  parseBudget,
  parseCount,
  parseLogFormat,
  parseMillis,
  parseGrace,
  parseName,
  parseSeconds,
  parseUrls,
  port,
  type Setting,
  SetupError,
  size,
  threshold,
  time,
  toggle,
} from './setting-kinds.ts';

export { type Setting, SetupError };

/** Whether an error's message is all that a user needs. Any other is a bug, and worth its stack. */
export function isExpected(error: unknown): boolean {
  return error instanceof SetupError || error instanceof ClientError || (error instanceof Error && 'syscall' in error);
}

export const SETTINGS = {
  data: { description: 'the folder that holds the data', placeholder: 'DIR', fallback: './data', parse: parseName },
  memory: toggle('keep the data in memory, and lose it on exit'),
  host: {
    description: 'the address to listen on, or with --nodes or --cores one for each node, with commas between',
    placeholder: 'ADDRESS',
    fallback: '127.0.0.1',
    parse: parseName,
  },
  port: port('the port for CQL clients and other nodes; 0 picks one, and prints it as a line of JSON', '9042'),
  adminHost: {
    description: "the admin port's address, if other machines are to reach it",
    placeholder: 'ADDRESS',
    parse: parseName,
  },
  adminPort: port('the port for nodetool', '7199'),
  /** In bytes. */
  memoryBudget: {
    description: "the bound on all of a node's memtables and caches together",
    placeholder: 'SIZE',
    fallback: '256MiB',
    unit: 'B',
    parse: parseBudget,
  },
  minGrace: time('the least time that a deletion is kept, whatever gc_grace_seconds says', '1h'),
  /** In milliseconds. */
  slowQueryLogTimeout: {
    description: 'log the statements that take this long, or with 0 none',
    placeholder: 'TIME',
    fallback: '500ms',
    unit: 'ms',
    parse: parseMillis,
  },
  logFormat: { description: 'log as text, or as json', placeholder: 'FORMAT', fallback: 'text', parse: parseLogFormat },
  /** In seconds. */
  repairInterval: {
    description: 'how often a cluster repairs by itself, which lets deletions be purged',
    placeholder: 'TIME',
    fallback: '5m',
    unit: 's',
    parse: (text: string) => Math.max(parseSeconds(text), 1),
  },
  defaultGcGraceSeconds: {
    description: 'the gc_grace_seconds of a new table that names none',
    placeholder: 'SECONDS',
    fallback: '864000',
    parse: parseGrace,
  },
  autoSnapshot: toggle('keep a snapshot of a table that is dropped or truncated, if the data is on disk', true),
  autoSnapshotTtl: time('how long to keep such a snapshot; 0 is until it is cleared', '0'),
  drainTimeout: time('how long a node that is told to stop waits for running requests', '10s'),
  passwordFile: file("make clients log in; the first superuser's password is in this file, which is made if need be"),
  superuser: name("that superuser's name", 'cassandra'),
  resetPassword: toggle('take that password from the file even if the cluster has roles'),
  auth: toggle('start only if the cluster has roles, so that clients have to log in'),
  allowAnonymous: toggle('allow other machines to reach a node or its etcd without logging in'),
  tlsCert: file('use TLS for clients, other nodes and the admin port, with this PEM certificate'),
  tlsKey: file("that certificate's key"),
  tlsCa: file('the authorities that sign the certificates of nodes and clients'),
  tlsClientAuth: toggle('demand a certificate of whoever connects'),
  etcdCa: file("the authorities that sign etcd's certificate"),
  etcdCert: file('the certificate to show to etcd'),
  etcdKey: file("that certificate's key"),
  etcd: { description: 'join the cluster whose metadata is in this etcd', placeholder: 'URL[,URL]', parse: parseUrls },
  clusterName: name("the cluster's name, under which etcd keeps its metadata", 'Cenotaph'),
  dc: name("the node's data centre", 'datacenter1'),
  rack: name("the node's rack", 'rack1'),
  advertise: {
    description: 'where drivers and other nodes reach this node, if not where it listens',
    placeholder: 'HOST[:PORT]',
    parse: parseAdvertised,
  },
  replace: {
    description: 'take the place of a dead node, given by its host id or address',
    placeholder: 'NODE',
    parse: parseName,
  },
  nodes: { description: 'run a cluster of so many nodes in this process', placeholder: 'N', parse: parseCount },
  cores: {
    description: 'use so many cores, as one node and one process for each',
    placeholder: 'N',
    parse: parseCount,
  },
  init: {
    description: "run this CQL file, or this folder's, before taking clients, if there is no keyspace yet",
    placeholder: 'PATH',
    parse: parseName,
  },
  strict: toggle('refuse what a default Cassandra would: too many tombstones, large batches, features that are off'),
  tombstoneWarnThreshold: threshold('with --strict, warn of a read for which Cassandra would scan more', '1000'),
  tombstoneFailureThreshold: threshold('with --strict, fail a read for which Cassandra would scan more', '100000'),
  batchSizeWarnThreshold: size('warn of a larger batch that spans partitions', '5KiB'),
  batchSizeFailThreshold: size('with --strict, refuse a larger batch that spans partitions', '50KiB'),
  materializedViewsEnabled: toggle('allow materialized views despite --strict'),
  dynamicDataMaskingEnabled: toggle('allow column masks despite --strict'),
  strictReplication: toggle('with --memory too, refuse unknown data centres and levels that need more nodes'),
  testControls: toggle('let the admin port reset the data, move the clock and cause faults'),
} satisfies Record<string, Setting<unknown>>;

type ValueOf<S extends Setting<unknown>> =
  ReturnType<S['parse']> | (S extends { fallback: string } ? never : undefined);

export type Settings = { readonly [Name in keyof typeof SETTINGS]: ValueOf<(typeof SETTINGS)[Name]> };

/** Fills in the defaults, and refuses settings that are unsafe or make no sense together. */
export function completeSettings(given: Partial<Settings>): Settings {
  const entries = Object.entries<Setting<unknown>>(SETTINGS).map(([key, setting]) => [
    key,
    given[key as keyof Settings] ?? defaultOf(setting),
  ]);
  const settings = Object.fromEntries(entries) as Settings;
  const { etcd, nodes, cores, advertise, replace } = settings;
  const hosts = settings.host.split(',');
  const count = nodes ?? cores;
  const fault = safetyFault(settings);
  if (fault !== undefined) throw new SetupError(fault);
  if (nodes && cores) throw new SetupError('Give --nodes or --cores, not both');
  if (hosts.length > 1 && hosts.length !== count) {
    throw new SetupError(`--host lists ${hosts.length} addresses: give one, or one for each of --nodes or --cores`);
  }
  if (hosts.length > 1 && advertise) throw new SetupError('--advertise goes with one --host, not with a list');
  if ((etcd || count) && !advertise && hosts.some(isWildcard)) {
    throw new SetupError(`Other nodes cannot reach ${settings.host}: name this node's address with --advertise`);
  }
  if (settings.testControls && (cores || etcd)) {
    throw new SetupError('--test-controls needs every node in one process: use --nodes, without --cores or --etcd');
  }
  if (replace !== undefined && count) throw new SetupError('--replace starts one node, without --nodes or --cores');
  if (replace !== undefined && !etcd) throw new SetupError("--replace needs the cluster's --etcd");
  return settings;
}

export function defaultOf<T>(setting: Setting<T>): T | undefined {
  return setting.fallback === undefined ? undefined : setting.parse(setting.fallback);
}
