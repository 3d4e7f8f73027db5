/** What a cluster spends while no client is connected. */
import { setTimeout } from 'node:timers/promises';
import { format, printTable } from '../report.ts';
import type { Rig } from '../rig.ts';
import type { Target } from '../target.ts';
import { cpuSeconds, loopbackBytes } from '../usage.ts';

export async function idle({ clusters, options }: Rig): Promise<void> {
  const seconds = options.idleSeconds;
  const watch = async (target: Target) => {
    await target.prepare({ name: 'read', rows: options.rows, valueBytes: 100 });
    await setTimeout((seconds / 4) * 1000);
    const processes = [...target.nodes, ...target.services];
    const before = processes.map(({ pid }) => cpuSeconds(pid));
    const bytesPerSecond = await idleBytesPerSecond(seconds);
    const percents = processes.map(({ pid }, i) => (100 * (cpuSeconds(pid) - before[i])) / seconds);
    return {
      Server: target.name,
      'Busiest node, % of a core': Math.max(...percents.slice(0, target.nodes.length)),
      'etcd, % of a core': percents.at(target.nodes.length),
      'Bytes per second, all nodes': bytesPerSecond,
    };
  };
  const rows = [await clusters.withCenotaph(watch), await clusters.withWarmCassandra(watch)];
  printTable(
    `Idle: three nodes for ${format(seconds)} s`,
    rows.filter((row) => row !== undefined),
  );
}

export async function idleBytesPerSecond(seconds: number): Promise<number> {
  const before = loopbackBytes();
  await setTimeout(seconds * 1000);
  return (loopbackBytes() - before) / seconds;
}
