/** What the admin port serves for the web console: its files, and the commands that only it needs. */
import { formatAddress } from '../../env/network.ts';
import type { Activity } from '../api.ts';
import type { doctorCommands } from '../doctor-commands.ts';
import { type Command, command, type CommandsOf } from '../module.ts';
import type { AdminServices } from '../services.ts';
import { statusOf } from '../survey.ts';
import type { tableCommands } from '../table-commands.ts';
import { ASSET_ROUTES } from './assets.ts';
import { queryCommand } from './query.ts';

/** All that the page may call. `activity` parses its argument, so what it takes is not what its work gets. */
export type ConsoleCommands = CommandsOf<typeof webConsole> &
  CommandsOf<typeof doctorCommands> &
  CommandsOf<typeof tableCommands> & { activity: Command<{ after?: string }, Activity> };

export function webConsole(services: AdminServices) {
  const { node, env } = services;
  const overview = command({
    access: 'read',
    whileDrained: true,
    takes: {},
    async run(_, { caller }) {
      const self = node.local.topology.member(node.local.id);
      return {
        ...(await statusOf(node)),
        clusterName: node.clusterName,
        address: self ? formatAddress(self) : 'removed',
        role: caller.user?.name,
        nowMs: env.clock.nowMs(),
      };
    },
  });
  return { commands: { overview, query: queryCommand(services) }, routes: ASSET_ROUTES };
}
