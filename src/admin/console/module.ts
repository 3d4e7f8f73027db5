/** What the admin port serves for the web console: its files, and the commands that only it needs. */
import { formatAddress } from '../../env/network.ts';
import type { Activity, TableFiles } from '../api.ts';
import type { doctorCommands } from '../doctor-commands.ts';
import { type Command, command, type CommandsOf } from '../module.ts';
import type { AdminServices } from '../services.ts';
import { statusOf } from '../survey.ts';
import { ASSET_ROUTES } from './assets.ts';
import { queryCommand } from './query.ts';

/** All that the page calls. */
export type ConsoleCommands = CommandsOf<typeof webConsole> &
  CommandsOf<typeof doctorCommands> & {
    activity: Command<{ after?: string }, Activity>;
    tablefiles: Command<object, TableFiles[]>;
  };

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
