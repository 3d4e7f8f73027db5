/** nodetool's commands on flushes, compactions and files. */
import { InvalidArgumentError, Option } from 'commander';
import { wholeNumber } from '../flags.ts';
import { align, formatSize } from '../output.ts';
import { HUMAN_READABLE, type ResultOf, type SizeFlags, type Tool } from './tool.ts';

const TABLE_COMMANDS = [
  ['flush', 'write memtables to SSTables'],
  ['compact', 'merge SSTables, and purge the deletions that are settled and past their grace'],
  ['cleanup', 'free the disk that holds ranges which the node has given up'],
  ['disableautocompaction', 'start no compaction unasked, until enableautocompaction or a restart'],
  ['enableautocompaction', 'compact in the background again'],
] as const;

export function addStorageCommands({ add, ask, show, done }: Tool): void {
  const onTables = (name: (typeof TABLE_COMMANDS)[number][0] | 'garbagecollect', description: string) =>
    add(`${name} [keyspace] [tables...]`, description).action((keyspace: string | undefined, tables: string[]) =>
      done(ask(name, { keyspace, tables })),
    );
  for (const [name, description] of TABLE_COMMANDS) onTables(name, description);
  onTables('garbagecollect', 'rewrite each SSTable by itself, without its deleted data')
    .addOption(new Option('-g, --granularity <LEVEL>', 'both remove dead rows and cells').choices(['ROW', 'CELL']))
    .option('-j, --jobs <N>', 'the most files at a time; it takes one', wholeNumber());
  add('statusautocompaction [keyspace] [tables...]', 'show whether tables are compacted in the background')
    .option('-a, --all', 'a line for each table')
    .action(async (keyspace: string | undefined, tables: string[], { all }: { all?: true }) =>
      show(await ask('statusautocompaction', { keyspace, tables }), all ? formatEachStatus : formatOneStatus),
    );
  add('verify [keyspace] [tables...]', 'read every SSTable from disk, and check it')
    .option('-q, --quick', 'only summaries, indexes and filters')
    .option('-e, --extended-verify', 'decode every cell, as it does without -q')
    .option('-c, --check-version', "check each file's format version, as it always does")
    .option('-f, --force', 'not needed here')
    .action((keyspace: string | undefined, tables: string[], { quick }: { quick?: true }) =>
      done(ask('verify', { keyspace, tables, quick })),
    );
  add('setcompactionthroughput', 'throttle compactions, until a restart')
    .argument('<MiB>', 'a second, or 0 for no limit', parseThroughput)
    .action((mibPerSecond: number) => done(ask('setcompactionthroughput', { mibPerSecond })));
  add('getcompactionthroughput', 'show that limit').action(async () => {
    const { mibPerSecond } = await ask('compactionstats', {});
    await show({ mibPerSecond }, () => `Current compaction throughput: ${mibPerSecond} MiB/s`);
  });
  add('compactionstats', 'show the compactions that are running and due')
    .option(...HUMAN_READABLE)
    .action(async (flags: SizeFlags) => show(await ask('compactionstats', {}), (stats) => formatStats(stats, flags)));
  add('compactionhistory', 'show the latest compactions').action(async () => {
    const CompactionHistory = (await ask('compactionhistory', {})).map((each) => ({
      id: String(each.id),
      keyspace_name: each.keyspace,
      columnfamily_name: each.table,
      compacted_at: new Date(each.atMs).toISOString().slice(0, -1),
      bytes_in: each.bytesIn,
      bytes_out: each.bytesOut,
    }));
    const rows = CompactionHistory.map((each) => Object.values(each).map(String));
    await show({ CompactionHistory }, () => [
      'Compaction History: ',
      ...(rows.length > 0
        ? align([Object.keys(CompactionHistory[0]), ...rows], ' ')
        : ['There is no compaction history']),
    ]);
  });
}

function parseThroughput(text: string): number {
  if (!/^\d{1,9}(\.\d{1,3})?$/.test(text)) throw new InvalidArgumentError('Expected a number of MiB, such as 64.');
  return Number(text);
}

function formatOneStatus(tables: ResultOf<'statusautocompaction'>): string {
  if (tables.every(({ running }) => running)) return 'running';
  return tables.some(({ running }) => running) ? 'partially running' : 'not running';
}

function formatEachStatus(tables: ResultOf<'statusautocompaction'>): string[] {
  const rows = tables.map((each) => [each.keyspace, each.table, formatOneStatus([each])]);
  return align([['Keyspace', 'Table', 'Status'], ...rows], ' ');
}

function formatStats(stats: ResultOf<'compactionstats'>, { humanReadable }: SizeFlags): string[] {
  const { pending, active, mibPerSecond } = stats;
  const size = humanReadable ? formatSize : String;
  const summary = [
    ['concurrent compactors', String(stats.concurrency)],
    ['pending tasks', String(pending.length)],
    ...pending.map(({ keyspace, table }) => [keyspace, `${table} 1`]),
    ['compactions completed', String(stats.completed)],
    ['data compacted', size(stats.bytesIn)],
    ['compactions aborted', String(stats.aborted)],
    ['compaction throughput (MiB/s)', mibPerSecond === 0 ? 'throttling disabled (0)' : String(mibPerSecond)],
  ];
  if (active.length === 0) return align(summary, ' ');
  const headings = ['id', 'compaction type', 'keyspace', 'table', 'completed', 'total', 'unit', 'progress'];
  const rows = active.map(({ id, keyspace, table, bytesDone, bytesIn }) => {
    const progress = `${((100 * bytesDone) / bytesIn).toFixed(2)}%`;
    return [String(id), 'Compaction', keyspace, table, size(bytesDone), size(bytesIn), 'bytes', progress];
  });
  const leftBytes = active.reduce((sum, { bytesIn, bytesDone }) => sum + bytesIn - bytesDone, 0);
  const remaining = mibPerSecond === 0 ? 'n/a' : formatDuration(leftBytes / 2 ** 20 / mibPerSecond);
  return [...align(summary, ' '), ...align([headings, ...rows], ' '), `active compaction remaining time ${remaining}`];
}

function formatDuration(seconds: number): string {
  const twoDigits = (value: number): string => String(Math.floor(value % 60)).padStart(2, '0');
  return `${Math.floor(seconds / 3600)}h${twoDigits(seconds / 60)}m${twoDigits(seconds)}s`;
}
