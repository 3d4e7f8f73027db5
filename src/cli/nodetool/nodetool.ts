/** `cenotaph nodetool`: asks a running node, through its admin port. */
import type { Command } from 'commander';
import { adminClient } from '../admin-client.ts';
import { type Format, formatOption, serialize } from '../output.ts';
import { addClusterCommands } from './cluster.ts';
import { addNodeCommands } from './node.ts';
import { addSnapshotCommands } from './snapshots.ts';
import { addStorageCommands } from './storage.ts';
import { addTablestats } from './tablestats.ts';
import type { Commands, Tool } from './tool.ts';
import { addTrafficCommands } from './traffic.ts';

/** Cassandra gives these one dash, which would read as a run of letters. */
const LONG_FLAGS = new Map([
  ['-pr', '--partitioner-range'],
  ['-full', '--full'],
  ['-cf', '--table'],
  ['-kt', '--kt-list'],
  ['-pw', '--password'],
  ['-pwf', '--password-file'],
]);

export function withLongFlags(args: readonly string[]): readonly string[] {
  return args.map((arg) => LONG_FLAGS.get(arg) ?? arg);
}

export function addNodetool(program: Command): void {
  const nodetool = program
    .command('nodetool')
    .description('operate a running node')
    .addOption(formatOption())
    .enablePositionalOptions(false);
  const client = adminClient<Commands>(nodetool);
  const format = () => nodetool.opts<{ format?: Format }>().format;
  const tool: Tool = {
    add: (usage, description) => nodetool.command(usage).description(description),
    // Progress must not come between a program and its data.
    ask: (name, args) => client(name, args, format() && console.error),
    async show(data, text) {
      const wanted = format();
      const shown = wanted ? await serialize(data, wanted) : text(data);
      if (shown.length > 0) console.log(typeof shown === 'string' ? shown : shown.join('\n'));
    },
    done: async (work) => tool.show({ ok: true, ...Object(await work) }, () => ''),
  };
  for (const add of [
    addClusterCommands,
    addNodeCommands,
    addTablestats,
    addTrafficCommands,
    addStorageCommands,
    addSnapshotCommands,
  ]) {
    add(tool);
  }
}
