/** `cenotaph copy`. */
import { createHash } from 'node:crypto';
import { type Command, InvalidArgumentError, Option } from 'commander';
import type { Consistency } from '../base/consistency.ts';
import { migrate } from '../shell/migrate/migrate.ts';
import type { Scope } from '../shell/migrate/schema.ts';
import { RANGES } from '../shell/migrate/table-reader.ts';
import { addTimeouts, DEFAULT_PORT, EndpointFlags } from './endpoint-flags.ts';
import { wholeNumber } from './flags.ts';

/** Those at which one can both read and write. */
const LEVELS: readonly Consistency[] = ['ONE', 'TWO', 'THREE', 'QUORUM', 'ALL', 'LOCAL_ONE', 'LOCAL_QUORUM'];

interface Flags {
  readonly from: string;
  readonly to: string;
  readonly verify?: boolean;
  readonly verifyOnly?: boolean;
  readonly schemaOnly?: boolean;
  readonly dataOnly?: boolean;
  readonly replication?: string;
  readonly consistency: Consistency;
  readonly parallel: number;
  readonly attempts: number;
  readonly state?: string;
}

export function addCopy(program: Command): void {
  const command = program
    .command('copy')
    .description('copy schema and data between Apache Cassandra and Cenotaph, keeping write times and TTLs')
    .argument('[keyspace[.table]]', "by default, every keyspace but the server's own", parseScope)
    .requiredOption('--from <host[:port]>', 'a node of the source')
    .requiredOption('--to <host[:port]>', 'a node of the destination')
    .option('--verify', 'compare both sides afterwards')
    .addOption(new Option('--verify-only', 'compare, and write nothing').conflicts(['schemaOnly', 'dataOnly']))
    .addOption(new Option('--schema-only', 'copy no rows').conflicts(['verify', 'dataOnly']))
    .option('--data-only', 'copy rows into tables that exist')
    .option('--replication <map>', "of new keyspaces, in CQL; by default the source's, cut down to fit")
    .addOption(new Option('--consistency <level>', 'of reads and writes').choices(LEVELS).default('LOCAL_QUORUM'))
    .option('--parallel <ranges>', 'how many token ranges to work on at once', wholeNumber(1, RANGES), 4)
    .option('--attempts <count>', 'how often to try a page before giving up', wholeNumber(1, 1000), 8)
    .option('--state <file>', 'where to keep the progress; by default in the current folder');
  const [source, destination] = [new EndpointFlags(command, 'from'), new EndpointFlags(command, 'to')];
  addTimeouts(command, 60);
  command.action(async (scope: Scope | undefined, flags: Flags) => {
    const { verify = false, verifyOnly = false, schemaOnly = false, dataOnly = false } = flags;
    const job = createHash('sha256').update(JSON.stringify([flags.from, flags.to, scope]));
    const options = {
      ...flags,
      scope,
      from: await source.endpoint(...hostAndPort(flags.from)),
      to: await destination.endpoint(...hostAndPort(flags.to)),
      steps: { schema: !verifyOnly && !dataOnly, data: !verifyOnly && !schemaOnly, verify: verify || verifyOnly },
      statePath: flags.state ?? `cenotaph-copy-${job.digest('hex').slice(0, 8)}.json`,
    };
    process.exitCode = await migrate(options, process);
  });
}

/** Names are taken as they are written, as nodetool takes them. */
function parseScope(text: string): Scope {
  const [, keyspace, table] = /^(\w+)(?:\.(\w+))?$/.exec(text.replaceAll('"', '')) ?? [];
  if (!keyspace) throw new InvalidArgumentError('Give a keyspace, or keyspace.table.');
  return { keyspace, table };
}

/** An IPv6 address needs brackets only before a port. */
function hostAndPort(text: string): [host: string, port: string] {
  const [, host = text, port = DEFAULT_PORT] =
    /^\[(.+)\](?::(.*))?$/.exec(text) ?? /^([^:]+):([^:]*)$/.exec(text) ?? [];
  return [host, port];
}
