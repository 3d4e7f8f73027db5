/** nodetool's commands on the cluster and its members. */
import { SetupError } from '../../server/setting-kinds.ts';
import { formatDescription, formatRemoval, formatRing, formatStatus } from './status.ts';
import type { Tool } from './tool.ts';

const PLAIN_COMMANDS = [
  ['disablehandoff', 'stop storing hints, until enablehandoff or a restart'],
  ['enablehandoff', 'store hints again'],
  ['drain', 'stop serving clients and other nodes, and flush everything'],
] as const;

export function addClusterCommands({ add, ask, show, done }: Tool): void {
  add('status [keyspace]', 'show each node, and what holds the purging of deletions back').action(
    async (keyspace?: string) => show(await ask('status', { keyspace }), formatStatus),
  );
  add('ring [keyspace]', 'show each token, with its node').action(async (keyspace?: string) =>
    show(await ask('status', { keyspace }), formatRing),
  );
  add('describecluster', "show the cluster's name, schema version, data centres and keyspaces").action(async () =>
    show(await ask('describecluster', {}), formatDescription),
  );
  add('getendpoints <keyspace> <table> <key>', 'show the replicas of a partition').action(
    async (keyspace: string, table: string, key: string) =>
      show(await ask('getendpoints', { keyspace, table, key }), (endpoints) => endpoints),
  );
  add('repair [keyspace] [tables...]', "make the replicas of the node's ranges agree, and settle deletions")
    .option('--partitioner-range', 'only the ranges whose first replica is this node (also -pr)')
    .option('--full', 'compare all rows, not only those written since the last repair (also -full)')
    .action((keyspace: string | undefined, tables: string[], flags: { full?: true; partitionerRange?: true }) =>
      done(ask('repair', { keyspace, tables, full: flags.full, primaryOnly: flags.partitionerRange })),
    );
  add('rebuild [datacenter]', 'wait until a change of replication has copied its data, then repair fully').action(
    (datacenter?: string) => done(ask('rebuild', { datacenter })),
  );
  add('decommission', "hand the node's ranges to the others, and stop it")
    .option('-f, --force', 'even if a keyspace is left with fewer nodes than replicas')
    .action(({ force }: { force?: true }) => done(ask('decommission', { force })));
  add('removenode <node>', 'take out a dead node, by its host id or address; or "status"').action(
    async (node: string) => {
      if (node === 'force') throw new SetupError('A removal cannot be forced: nodetool status says what it waits for');
      await (node === 'status' ? show(await ask('status', {}), formatRemoval) : done(ask('removenode', { node })));
    },
  );
  for (const [name, description] of PLAIN_COMMANDS) add(name, description).action(() => done(ask(name, {})));
}
