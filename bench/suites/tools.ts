/** How long a nodetool command takes, from its launch to its exit, with one table and with many. */
import { Client } from 'cassandra-driver';
import { printTable, progress, type Row } from '../report.ts';
import type { Rig } from '../rig.ts';
import type { Target } from '../target.ts';
import { elapsedMs, median, repeat } from '../timing.ts';

const COMMANDS = ['version', 'status', 'info', 'tpstats', 'compactionstats', 'tablehistograms tools t0', 'tablestats'];

export async function tools(rig: Rig): Promise<void> {
  const { quick } = rig.options;
  const sizes = [1, quick ? 50 : 1000];
  const measure = (target: Target) => timeCommands(target, sizes, quick ? 1 : 5);
  const ours = await rig.withCenotaph(measure);
  const theirs = await rig.withFreshCassandra(measure);
  for (const [size, tables] of sizes.entries()) {
    const rows = COMMANDS.map((Command, i): Row => ({
      Command,
      'Cenotaph ms': ours[size][i],
      ...(theirs && { 'Cassandra ms': theirs[size][i] }),
    }));
    printTable(`nodetool: median time of a command, with ${tables} tables`, rows);
  }
}

/** For each number of tables, each command's time. Every table holds a row. */
async function timeCommands({ name, nodes: [node] }: Target, sizes: readonly number[], runs: number) {
  const contactPoints = [`${node.launch.host}:${node.launch.port}`];
  const client = new Client({ contactPoints, localDataCenter: 'datacenter1', isMetadataSyncEnabled: false });
  const times: number[][] = [];
  try {
    await client.execute(
      "CREATE KEYSPACE tools WITH replication = {'class': 'SimpleStrategy', 'replication_factor': 1}",
    );
    for (const [size, tables] of sizes.entries()) {
      progress(`${name}, ${tables} tables`);
      for (let i = sizes[size - 1] ?? 0; i < tables; i++) {
        await client.execute(`CREATE TABLE tools.t${i} (k int PRIMARY KEY, v text)`);
        await client.execute(`INSERT INTO tools.t${i} (k, v) VALUES (0, 'v')`);
      }
      times.push([]);
      for (const command of COMMANDS) {
        times[size].push(median(await repeat(runs, () => elapsedMs(() => node.nodetool(...command.split(' '))))));
      }
    }
    return times;
  } finally {
    await client.shutdown();
  }
}
