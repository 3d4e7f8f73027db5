/** `cenotaph nodetool`: asks a running node, through its admin port. */
import type { Command } from 'commander';
import type { ClusterStatus, Failure, TableSelection } from '../admin/api.ts';
import { messageOf } from '../base/errors.ts';
import { type Address, formatAddress, systemNetwork } from '../env/network.ts';
import { SETTINGS, SetupError } from '../server/settings.ts';
import { optionFor } from './flags.ts';
import { formatStatus } from './status.ts';

const TABLE_COMMANDS = {
  flush: 'write memtables to SSTables',
  compact: 'merge SSTables, and purge the deletions that are past their grace',
};

export function addNodetool(program: Command): void {
  const nodetool = program
    .command('nodetool')
    .description('operate a running node')
    .helpOption('--help')
    .addOption(optionFor('-h, --host', { ...SETTINGS.host, description: "the node's address" }))
    .addOption(optionFor('-p, --port', { ...SETTINGS.adminPort, description: "the node's admin port" }))
    .enablePositionalOptions(false);

  for (const [name, description] of Object.entries(TABLE_COMMANDS)) {
    nodetool
      .command(`${name} [keyspace] [tables...]`)
      .description(description)
      .action(async (keyspace: string | undefined, tables: string[]) => {
        await call(nodetool.opts(), `/${name}`, { keyspace, tables });
      });
  }
  nodetool
    .command('status')
    .description('show each node, with its state and load')
    .action(async () => console.log(formatStatus((await call(nodetool.opts(), '/status')) as ClusterStatus)));
}

async function call(address: Address, path: string, selection?: TableSelection): Promise<unknown> {
  let answer: { status: number; json: unknown };
  try {
    const { status, body } = await systemNetwork.callHttp(`http://${formatAddress(address)}${path}`, {
      json: selection,
    });
    answer = { status, json: JSON.parse(body) };
  } catch (error) {
    const cause = (error as NodeJS.ErrnoException).code ?? messageOf(error);
    throw new SetupError(
      `No node answers on ${formatAddress(address)} (${cause}): check that it runs, and that -p names its admin port`,
    );
  }
  if (answer.status !== 200) throw new SetupError((answer.json as Failure).error);
  return answer.json;
}
