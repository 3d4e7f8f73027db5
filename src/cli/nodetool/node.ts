/** nodetool's commands on the node itself. */
import manifest from '../../../package.json' with { type: 'json' };
import { align, formatSize } from '../output.ts';
import { HUMAN_READABLE, type ResultOf, type SizeFlags, type Tool } from './tool.ts';

export function addNodeCommands({ add, ask, show }: Tool): void {
  add('version', 'show the release of Cassandra that the node stands in for')
    .option('-v, --verbose', "and this command's own version")
    .action(async ({ verbose }: { verbose?: true }) =>
      show({ ...(await ask('version', {})), cenotaph: manifest.version }, ({ release, cenotaph }) => [
        `ReleaseVersion: ${release}`,
        ...(verbose ? [`Cenotaph: ${cenotaph}`] : []),
      ]),
    );
  add('info', "show the node's load, uptime and memory")
    .option('-T, --tokens', 'list its tokens')
    .action(async ({ tokens }: { tokens?: true }) => show(await ask('info', {}), (info) => formatInfo(info, tokens)));
  add('tpstats', 'show how much work of each kind is running, waiting and done').action(async () =>
    show(await ask('tpstats', {}), ({ ThreadPools }) => {
      const rows = Object.entries(ThreadPools).map(([name, pool]) => [name, ...Object.values(pool).map(String)]);
      return align([['Pool Name', 'Active', 'Pending', 'Completed', 'Blocked', 'All time blocked'], ...rows], ' ');
    }),
  );
  add('netstats', "show the node's mode, and the data that it exchanges with others")
    .option(...HUMAN_READABLE)
    .action(async (flags: SizeFlags) => show(await ask('netstats', {}), (stats) => formatNet(stats, flags)));
}

function formatInfo(info: ResultOf<'info'>, allTokens = false): string[] {
  const megabytes = (bytes: number): string => (bytes / 2 ** 20).toFixed(2);
  const tokens = allTokens ? info.tokens : [`(invoke with -T/--tokens to see all ${info.tokens.length} tokens)`];
  const lines: (readonly [string, string | number | boolean])[] = [
    ['ID', info.hostId],
    ['Gossip active', info.gossipActive],
    ['Native Transport active', info.nativeTransportActive],
    ['Load', formatSize(info.loadBytes)],
    ['Uptime (seconds)', info.uptimeSeconds],
    ['Heap Memory (MB)', `${megabytes(info.heapUsedBytes)} / ${megabytes(info.heapTotalBytes)}`],
    ['Off Heap Memory (MB)', megabytes(info.offHeapBytes)],
    ['Data Center', info.datacenter ?? '?'],
    ['Rack', info.rack ?? '?'],
    ['Chunk Cache', `size ${formatSize(info.blockCacheBytes)}`],
    ['Percent Repaired', `${info.percentRepaired.toFixed(1)}%`],
    ...tokens.map((token) => ['Token', token] as const),
    [
      'Bootstrap state',
      info.state === undefined ? 'DECOMMISSIONED' : info.state === 'joining' ? 'IN_PROGRESS' : 'COMPLETED',
    ],
    ['Decommissioning', info.state === 'leaving'],
  ];
  return lines.map(([label, value]) => `${label.padEnd(23)}: ${value}`);
}

function formatNet(stats: ResultOf<'netstats'>, { humanReadable }: SizeFlags): string[] {
  const size = (bytes: number): string => (humanReadable ? formatSize(bytes) : `${bytes} bytes`);
  const streams = [
    ...(stats.moving ? ['Ranges are moving: nodetool status says what they wait for.'] : []),
    ...(stats.rebuildingTables > 0 ? [`Receiving ${stats.rebuildingTables} tables from other replicas.`] : []),
  ];
  return [
    `Mode: ${stats.mode}`,
    ...(streams.length > 0 ? streams : ['Not sending any streams.']),
    `Received by repair and moves: ${size(stats.receivedBytes)}`,
    `Sent by repair: ${size(stats.sentBytes)}`,
    `Nodes with hints waiting: ${stats.hintedNodes}`,
  ];
}
