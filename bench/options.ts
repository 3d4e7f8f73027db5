/** The benchmark's command line: which suites run, and at what size. */
import { Argument, Command, InvalidArgumentError } from 'commander';

/** Each size has a default for a full run and one for `--quick`. */
const SIZES = {
  roundSeconds: { full: 10, quick: 2, help: 'core: the length of one round of one workload' },
  warmSeconds: { full: 360, quick: 0, help: 'core: the least time for which Cassandra is warmed' },
  turns: { full: 3, quick: 1, help: 'core, cluster: our measured rounds of each workload' },
  cassandraTurns: { full: 5, quick: 0, help: "core, cluster: the most of Cassandra's, if they do not agree sooner" },
  rows: { full: 100_000, quick: 100_000, help: 'core, cluster and others: the rows in each table that is read' },
  interfaceSeconds: { full: 0.8, quick: 0.2, help: 'interfaces: the length of one round of one workload' },
  interfaceWarmSeconds: { full: 40, quick: 0, help: 'interfaces: the least time for which Cassandra is warmed' },
  ycsbRecords: { full: 100_000, quick: 5000, help: 'ycsb: the records that are loaded' },
  ycsbSeconds: { full: 3, quick: 0.5, help: 'ycsb: the length of one round of one workload' },
  ycsbWarmSeconds: { full: 36, quick: 0, help: 'ycsb: the least time for which Cassandra is warmed' },
  latencySeconds: { full: 2, quick: 0.5, help: 'latency: the length of a round at full speed; paced ones are longer' },
  latencyWarmSeconds: { full: 48, quick: 0, help: 'latency: the least time for which each Cassandra is warmed' },
  largeBudget: { full: 24, quick: 1, help: 'large: our memory budget in MiB, of which the data is ten times' },
  largeSeconds: { full: 2.5, quick: 0.5, help: 'large: the length of one round of one workload' },
  largeWarmSeconds: { full: 22, quick: 0, help: 'large: the least time for which Cassandra is warmed' },
  queueSeconds: { full: 60, quick: 6, help: 'queue: the age that the queues reach' },
  entries: {
    full: 1_000_000,
    quick: 100_000,
    help: 'deletes, cluster-deletes, claims: the dead entries before the live ones',
  },
  clients: { full: 500, quick: 500, help: 'clients: how many' },
  clientSeconds: { full: 600, quick: 5, help: 'clients: for how long' },
  gigabytes: { full: 5, quick: 0.2, help: 'footprint: the data to load' },
  serveSeconds: { full: 60, quick: 3, help: 'footprint: for how long the data is read and written' },
  featureRoundSeconds: { full: 1, quick: 0.3, help: 'features, vectors: the length of one round of one workload' },
  featureWarmSeconds: { full: 100, quick: 0, help: 'features: the least time for which Cassandra is warmed' },
  featureTurns: { full: 1, quick: 0, help: "features: the most pairs of Cassandra's rounds, if they do not agree" },
  featureEntries: { full: 10_000, quick: 1000, help: 'feature-deletes: the deleted rows at the smaller size' },
  vectors: { full: 100_000, quick: 5000, help: 'vectors: how many' },
  dimensions: { full: 64, quick: 64, help: 'vectors: the length of each' },
  vectorWarmSeconds: { full: 15, quick: 0, help: 'vectors: the least time for which Cassandra is warmed' },
  clusterRoundSeconds: { full: 5, quick: 1, help: 'cluster, claims: the length of one round of one workload' },
  clusterWarmSeconds: { full: 180, quick: 0, help: 'cluster: the least time for which Cassandra is warmed' },
  idleSeconds: { full: 20, quick: 4, help: 'idle: for how long the cluster is watched' },
  shellRows: { full: 500_000, quick: 20_000, help: 'shell, copy: the rows that are loaded and moved' },
  shellGigabytes: { full: 1, quick: 0.01, help: 'shell: the size of the largest files' },
  repairRows: { full: 5_000_000, quick: 20_000, help: 'repair: the rows in the table' },
  seriesRows: { full: 300_000, quick: 20_000, help: 'series-disk: the rows in each table' },
  seriesReadRows: { full: 600_000, quick: 20_000, help: 'series-reads: the rows that are read from disk' },
  seriesSeconds: { full: 1, quick: 0.2, help: 'series-*: the length of a round of reads; others are multiples of it' },
  seriesWarmSeconds: { full: 90, quick: 0, help: 'series-*: the least time for which Cassandra is warmed' },
  days: { full: 30, quick: 10, help: 'series-days: how many are simulated' },
  vehicles: { full: 15, quick: 2, help: 'series-days: how many report every two minutes' },
};

export type Options = Readonly<Record<keyof typeof SIZES, number>> & {
  readonly suites: readonly string[];
  readonly quick: boolean;
  readonly withCassandra: boolean;
  readonly peers: readonly string[] | undefined;
  readonly only: readonly string[] | undefined;
  readonly cassandraYaml: string;
  readonly directory: string;
  readonly nodeFlags: readonly string[];
  readonly serveFlags: readonly string[];
};

export function parseOptions(suiteNames: readonly string[]): Options {
  const command = new Command('npm run bench --')
    .description('Measures Cenotaph beside Apache Cassandra and MongoDB. docs/benchmarks.md has the method.')
    .addArgument(new Argument('[suites...]', 'the suites to run, all by default').choices(suiteNames))
    .option('--quick', 'measure Cenotaph alone, at small sizes', false)
    .option('--alone', 'measure Cenotaph alone', false)
    .option('--only <names>', 'only these workloads, histories or kinds of repair', (text) => text.split(','))
    .option(
      '--peers <names>',
      'series-*, latency: only these of cassandra, cassandra-batch, mongo-series and mongo-plain, even with --quick',
      (text) => text.split(','),
    )
    .option('--directory <path>', 'where the servers keep their data', '.cache/bench')
    .option('--cassandra-yaml <settings>', 'more settings for Cassandra, as in "paxos_variant: v2"', '')
    .option('--node-flags <flags>', 'flags for Node, as in --node-flags=--cpu-prof', words, [])
    .option('--serve-flags <flags>', 'flags for cenotaph serve', words, []);
  for (const [name, { full, quick, help }] of Object.entries(SIZES)) {
    const flag = name.replace(/[A-Z]/g, (letter) => `-${letter.toLowerCase()}`);
    command.option(`--${flag} <number>`, `${help} (default: ${full}, quick: ${quick})`, parseSize);
  }
  const given = command.parse().opts<Options & { alone: boolean }>();
  const sizes = Object.entries(SIZES).map(([name, size]) => [name, given.quick ? size.quick : size.full] as const);
  return {
    ...Object.fromEntries(sizes),
    ...given,
    suites: command.args.length > 0 ? command.args : suiteNames,
    withCassandra: !given.alone && (!given.quick || given.peers !== undefined),
  };
}

/** The names that `--only` leaves. */
export function chosen(names: readonly string[], { only }: Options): readonly string[] {
  const kept = names.filter((name) => only?.includes(name) ?? true);
  if (kept.length === 0) throw new Error(`--only names none of: ${names.join(', ')}`);
  return kept;
}

/** Each way to take one name from each list. `--only` narrows the lists of which it names a member. */
export function combinations(
  first: readonly string[],
  second: readonly string[],
  options: Options,
): [string, string][] {
  const kept = chosen([...first, ...second], options);
  const narrowed = (names: readonly string[]) => {
    const named = names.filter((name) => kept.includes(name));
    return named.length > 0 ? named : names;
  };
  return narrowed(first).flatMap((a) => narrowed(second).map((b): [string, string] => [a, b]));
}

function words(text: string): string[] {
  return text.split(' ').filter(Boolean);
}

function parseSize(text: string): number {
  if (!/^\d+(\.\d+)?$/.test(text)) throw new InvalidArgumentError('Expected a number.');
  return Number(text);
}
