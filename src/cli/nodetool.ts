/** `cenotaph nodetool`: asks a running node, through its admin port. */
import type { Command } from 'commander';
import type { clusterCommands } from '../admin/cluster-commands.ts';
import type { CommandsOf } from '../admin/module.ts';
import type { storageCommands } from '../admin/storage-commands.ts';
import { SetupError } from '../server/settings.ts';
import { adminClient } from './admin-client.ts';
import { formatDescription, formatRemoval, formatRing, formatStatus } from './status.ts';

/** Cassandra gives these one dash, which would read as a run of letters. */
const LONG_FLAGS = new Map([
  ['-pr', '--partitioner-range'],
  ['-full', '--full'],
]);

const TABLE_COMMANDS = [
  ['flush', 'write memtables to SSTables'],
  ['compact', 'merge SSTables, and purge the deletions that are settled and past their grace'],
  ['cleanup', 'free the disk that holds ranges which the node has given up'],
] as const;

const PLAIN_COMMANDS = [
  ['disablehandoff', 'stop storing hints, until enablehandoff or a restart'],
  ['enablehandoff', 'store hints again'],
  ['drain', 'stop serving clients and other nodes, and flush everything'],
] as const;

export function withLongFlags(args: readonly string[]): readonly string[] {
  return args[0] === 'nodetool' && args.includes('repair') ? args.map((arg) => LONG_FLAGS.get(arg) ?? arg) : args;
}

export function addNodetool(program: Command): void {
  const nodetool = program.command('nodetool').description('operate a running node').enablePositionalOptions(false);
  const add = (usage: string, description: string) => nodetool.command(usage).description(description);
  const ask = adminClient<CommandsOf<typeof clusterCommands> & CommandsOf<typeof storageCommands>>(nodetool);
  const status = (keyspace?: string) => ask('status', { keyspace });

  add('status [keyspace]', 'show each node, and what holds the purging of deletions back').action(
    async (keyspace?: string) => console.log(formatStatus(await status(keyspace))),
  );
  add('ring [keyspace]', 'show each token, with its node').action(async (keyspace?: string) =>
    console.log(formatRing(await status(keyspace))),
  );
  add('describecluster', "show the cluster's name, schema version, data centres and keyspaces").action(async () =>
    console.log(formatDescription(await ask('describecluster', {}))),
  );
  add('getendpoints <keyspace> <table> <key>', 'show the replicas of a partition').action(
    async (keyspace: string, table: string, key: string) =>
      console.log((await ask('getendpoints', { keyspace, table, key })).join('\n')),
  );
  for (const [name, description] of TABLE_COMMANDS) {
    add(`${name} [keyspace] [tables...]`, description).action((keyspace: string | undefined, tables: string[]) =>
      ask(name, { keyspace, tables }),
    );
  }
  add('repair [keyspace] [tables...]', "make the replicas of the node's ranges agree, and settle deletions")
    .option('--partitioner-range', 'only the ranges whose first replica is this node (also -pr)')
    .option('--full', 'compare all rows, not only those written since the last repair (also -full)')
    .action((keyspace: string | undefined, tables: string[], flags: { full?: true; partitionerRange?: true }) =>
      ask('repair', { keyspace, tables, full: flags.full, primaryOnly: flags.partitionerRange }),
    );
  add('rebuild [datacenter]', 'wait until a change of replication has copied its data, then repair fully').action(
    (datacenter?: string) => ask('rebuild', { datacenter }),
  );
  add('decommission', "hand the node's ranges to the others, and stop it")
    .option('-f, --force', 'even if a keyspace is left with fewer nodes than replicas')
    .action(({ force }: { force?: true }) => ask('decommission', { force }));
  add('removenode <node>', 'take out a dead node, by its host id or address; or "status"').action(
    async (node: string) => {
      if (node === 'force') throw new SetupError('A removal cannot be forced: nodetool status says what it waits for');
      if (node === 'status') console.log(formatRemoval(await status()));
      else await ask('removenode', { node });
    },
  );
  for (const [name, description] of PLAIN_COMMANDS) add(name, description).action(() => ask(name, {}));
}
