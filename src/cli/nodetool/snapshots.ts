/** The commands of `cenotaph nodetool` that concern backups. */
import type { Listed } from '../../cluster/backup/snapshots.ts';
import { parseSeconds, SetupError } from '../../server/setting-kinds.ts';
import { optionFor, parseTableName } from '../flags.ts';
import { align, formatSize } from '../output.ts';
import type { Tool } from './tool.ts';

interface SnapshotFlags {
  readonly tag?: string;
  readonly table?: string;
  readonly ktList?: string;
  readonly ttl?: number;
  readonly cluster?: true;
}

export function addSnapshotCommands(tool: Tool): void {
  const { ask, show } = tool;
  const add = (usage: string, description: string) =>
    tool.add(usage, description).option('--cluster', 'on every node, not only this one');

  add('snapshot [keyspaces...]', 'flush, and keep the files and the schema as they are now')
    .option('-t, --tag <NAME>', "the snapshot's name, if not the time")
    .option('--table <TABLE>', 'only this table of the keyspace (also -cf)')
    .option('--kt-list <LIST>', 'only these, as keyspace.table with commas between (also -kt)')
    .addOption(optionFor('--ttl', { description: 'clear it after so long', placeholder: 'TIME', parse: parseSeconds }))
    .action(async (keyspaces: string[], flags: SnapshotFlags) => {
      const { tag, ktList, ttl, cluster } = flags;
      const name = await ask('snapshot', {
        name: tag,
        selections: selected(keyspaces, flags),
        ttlSeconds: ttl,
        cluster,
      });
      const subject = ktList ?? (keyspaces.join(', ') || 'all keyspaces');
      await show({ name }, () => [
        `Requested creating snapshot(s) for [${subject}] with snapshot name [${name}]`,
        `Snapshot directory: ${name}`,
      ]);
    });
  add('listsnapshots', "show each snapshot's tables and sizes").action(async ({ cluster }: SnapshotFlags) =>
    show(await ask('listsnapshots', { cluster }), (listed) => formatSnapshots(listed, cluster)),
  );
  add('clearsnapshot', 'remove a snapshot, or all')
    .option('-t, --tag <NAME>', 'the snapshot to remove')
    .option('--all', 'remove every snapshot')
    .action(async ({ tag, all, cluster }: SnapshotFlags & { all?: true }) => {
      const names = await ask('clearsnapshot', { name: tag, all, cluster });
      await show({ cleared: names }, () =>
        names.length > 0 ? `Cleared ${names.join(', ')}` : 'There was no such snapshot',
      );
    });
  tool
    .add('rebuildetcd', "give an etcd that is empty or out of date the cluster's metadata, from the nodes")
    .option('-f, --force', 'even if a node is down')
    .action(async ({ force }: { force?: true }) => {
      const wrote = await ask('rebuildetcd', { force });
      await show({ wrote }, () =>
        wrote ? "etcd holds the cluster's metadata again" : 'etcd is up to date, and was left alone',
      );
    });
}

function selected(keyspaces: readonly string[], { table, ktList }: SnapshotFlags) {
  if (ktList !== undefined) {
    if (keyspaces.length > 0 || table !== undefined) throw new SetupError('--kt-list goes with no keyspace or --table');
    const tables = ktList.split(',').map(parseTableName);
    return tables.map(({ keyspace, name }) => ({ keyspace, tables: [name] }));
  }
  if (table !== undefined && keyspaces.length !== 1) throw new SetupError('--table goes with exactly one keyspace');
  return keyspaces.map((keyspace) => ({ keyspace, tables: table === undefined ? [] : [table] }));
}

function formatSnapshots(listed: readonly Listed[], withNodes = false): string {
  if (listed.length === 0) return 'Snapshot Details: \nThere are no snapshots';
  const time = (ms?: number): string => (ms === undefined ? '' : new Date(ms).toISOString());
  const header = ['Snapshot name', 'Keyspace name', 'Column family name', 'True size', 'Size on disk'];
  const rows = listed.map((each) => [
    each.node,
    each.name,
    each.keyspace,
    each.table,
    formatSize(each.ownBytes),
    formatSize(each.sizeBytes),
    time(each.takenAtMs),
    time(each.expiresAtMs),
  ]);
  const table = [['Node', ...header, 'Creation time', 'Expiration time'], ...rows];
  const total = formatSize(listed.reduce((sum, { ownBytes }) => sum + ownBytes, 0));
  const lines = align(withNodes ? table : table.map((row) => row.slice(1)));
  return ['Snapshot Details: ', ...lines, '', `Total TrueDiskSpaceUsed: ${total}`].join('\n');
}
