/** What each group of nodetool's commands is given. */
import type { Command } from 'commander';
import type { backupCommands } from '../../admin/backup-commands.ts';
import type { clusterCommands } from '../../admin/cluster-commands.ts';
import type { CommandsOf } from '../../admin/module.ts';
import type { nodeCommands } from '../../admin/node-commands.ts';
import type { storageCommands } from '../../admin/storage-commands.ts';
import type { tableCommands } from '../../admin/table-commands.ts';
import type { AdminClient } from '../admin-client.ts';

export type Commands = CommandsOf<typeof backupCommands> &
  CommandsOf<typeof clusterCommands> &
  CommandsOf<typeof nodeCommands> &
  CommandsOf<typeof storageCommands> &
  CommandsOf<typeof tableCommands>;

export type ResultOf<Name extends keyof Commands> = Awaited<ReturnType<Commands[Name]['run']>>;

export interface Tool {
  readonly add: (usage: string, description: string) => Command;
  readonly ask: AdminClient<Commands>;
  /** Prints `text` of the data, or with `-F` the data itself. */
  readonly show: <Data>(data: Data, text: (data: Data) => string | readonly string[]) => Promise<void>;
  /** For a command that only acts: it prints nothing, but with `-F`. */
  readonly done: (work: Promise<unknown>) => Promise<void>;
}

export const HUMAN_READABLE = ['-H, --human-readable', 'sizes in KiB, MiB and GiB'] as const;

export interface SizeFlags {
  readonly humanReadable?: true;
}
