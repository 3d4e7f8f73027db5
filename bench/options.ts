/** The benchmark's command line: which suites run, and at what size. */
import { Argument, Command, InvalidArgumentError } from 'commander';

/** Each size has a default for a full run and one for `--quick`. */
const SIZES = {
  roundSeconds: { full: 10, quick: 2, help: 'core: the length of one round of one workload' },
  warmSeconds: { full: 360, quick: 0, help: 'core: the least time for which Cassandra is warmed' },
  rows: { full: 100_000, quick: 100_000, help: 'core: the rows in each table that is read' },
  queueSeconds: { full: 60, quick: 6, help: 'queue: the age that the queues reach' },
  entries: { full: 1_000_000, quick: 100_000, help: 'deletes: the dead entries before the live ones' },
  clients: { full: 500, quick: 500, help: 'clients: how many' },
  clientSeconds: { full: 600, quick: 5, help: 'clients: for how long' },
  gigabytes: { full: 5, quick: 0.2, help: 'footprint: the data to load' },
  serveSeconds: { full: 60, quick: 3, help: 'footprint: for how long the data is read and written' },
};

export type Options = Readonly<Record<keyof typeof SIZES, number>> & {
  readonly suites: readonly string[];
  readonly quick: boolean;
  readonly withCassandra: boolean;
  readonly only: readonly string[] | undefined;
  readonly directory: string;
  readonly nodeFlags: readonly string[];
  readonly serveFlags: readonly string[];
};

export function parseOptions(suiteNames: readonly string[]): Options {
  const command = new Command('npm run bench --')
    .description('Measures Cenotaph beside Apache Cassandra. docs/benchmarks.md has the method.')
    .addArgument(new Argument('[suites...]', 'the suites to run, all by default').choices(suiteNames))
    .option('--quick', 'measure Cenotaph alone, at small sizes', false)
    .option('--alone', 'measure Cenotaph alone', false)
    .option('--only <names>', 'core, deletes: only these workloads or histories', (text) => text.split(','))
    .option('--directory <path>', 'where the servers keep their data', '.cache/bench')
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
    withCassandra: !given.quick && !given.alone,
  };
}

/** The names that `--only` leaves. */
export function chosen(names: readonly string[], { only }: Options): readonly string[] {
  const kept = names.filter((name) => only?.includes(name) ?? true);
  if (kept.length === 0) throw new Error(`--only names none of: ${names.join(', ')}`);
  return kept;
}

function words(text: string): string[] {
  return text.split(' ').filter(Boolean);
}

function parseSize(text: string): number {
  if (!/^\d+(\.\d+)?$/.test(text)) throw new InvalidArgumentError('Expected a number.');
  return Number(text);
}
