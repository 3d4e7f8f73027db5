/** `cenotaph restore`: puts stopped nodes back to a snapshot, or recovers one table of it into a running cluster. */
import type { Command } from 'commander';
import type { backupCommands } from '../admin/backup-commands.ts';
import type { CommandsOf } from '../admin/module.ts';
import { systemEnv } from '../server/node.ts';
import { restoreFolders } from '../server/restore.ts';
import { completeSettings, SetupError } from '../server/settings.ts';
import { adminClient } from './admin-client.ts';
import { parseTableName } from './flags.ts';
import { settingFlags } from './setting-flags.ts';

const FOLDER_SETTINGS = ['data', 'etcd', 'clusterName', 'etcdCa', 'etcdCert', 'etcdKey', 'allowAnonymous'] as const;

export function addRestore(program: Command): void {
  const restore = program
    .command('restore')
    .description('put stopped nodes back to a snapshot, or with --as recover a table into running ones')
    .argument('<snapshot>', 'its name, or without --as the path of a copy of its folder')
    .option('--as <keyspace.table>', 'write the rows into this table, which is created if need be')
    .option('--table <keyspace.table>', 'with --as, the table to recover, if the snapshot has several')
    .option('--cluster', 'every node of the cluster is stopped and goes back, and so does its metadata');
  const readSettings = settingFlags(restore, FOLDER_SETTINGS);
  const ask = adminClient<CommandsOf<typeof backupCommands>>(restore);

  restore.action(async (snapshot: string, flags: { as?: string; table?: string; cluster?: true }) => {
    const isGiven = (name: string) => restore.getOptionValueSource(name) === 'cli';
    if (flags.as !== undefined) {
      if (['cluster', 'config', ...FOLDER_SETTINGS].some(isGiven)) {
        throw new SetupError('--as works through a running node, on every node that has the snapshot: give -h and -p');
      }
      const table = flags.table === undefined ? undefined : parseTableName(flags.table);
      return ask('restore', { snapshot, table, target: parseTableName(flags.as) }, console.log);
    }
    if (['table', 'host', 'port'].some(isGiven)) throw new SetupError('--table, --host and --port go with --as');
    // Nothing listens here, so what would keep a node from starting is no matter.
    const { allowAnonymous = false, ...given } = await readSettings();
    const settings = { ...completeSettings({ ...given, allowAnonymous: true }), allowAnonymous };
    await restoreFolders(systemEnv({}), settings, snapshot, flags.cluster ?? false, console.log);
  });
}
