/** `cenotaph serve`: runs a node, or several, until a signal stops them. */
import { resolve } from 'node:path';
import type { Command } from 'commander';
import { systemClock } from '../env/clock.ts';
import { collectLessOften } from '../env/heap.ts';
import { formatAddress } from '../env/network.ts';
import { type Group, startGroup } from '../server/group.ts';
import { completeSettings, SETTINGS, type Settings, SetupError } from '../server/settings.ts';
import { settingFlags } from './setting-flags.ts';

const STOP_SIGNALS = ['SIGINT', 'SIGTERM'] as const;
const SLOW_JOIN_MS = 2000;

export function addServe(program: Command): void {
  const command = program.command('serve').description('start a node, or several');
  const readSettings = settingFlags(command, Object.keys(SETTINGS) as (keyof Settings)[]);
  command.action(async () => serve(completeSettings(await readSettings())));
}

/** What `--cores` runs in each of its processes. */
export function addCore(program: Command): void {
  program.command('core', { hidden: true }).action(async () => {
    collectLessOften();
    const signalled = stopSignal();
    await (await import('../server/cores.ts')).runCore(signalled);
  });
}

async function serve(settings: Settings): Promise<void> {
  collectLessOften();
  const group = settings.testControls
    ? await (await import('../server/testbed/testbed.ts')).Testbed.start(settings)
    : await startGroup(settings);
  const { nodes } = group;
  const signalled = stopSignal();
  const unready = new Promise<never>((_, reject) => void greet(group, settings).catch(reject));
  const allDismissed = Promise.all(
    nodes.map(async (node) => {
      await node.dismissed;
      console.log(`The node ${formatAddress(node)} has been decommissioned or removed from its cluster, and stops`);
      await node.stop();
    }),
  );
  const failure = await Promise.race([signalled, allDismissed, group.broken, unready]).finally(() => group.stop());
  if (typeof failure === 'string') throw new SetupError(failure);
  console.log('Cenotaph has stopped');
}

async function greet({ nodes }: Group, { memory, port, dc }: Settings): Promise<void> {
  const cancel = systemClock.after(SLOW_JOIN_MS, () =>
    console.log('Cenotaph is joining its cluster or loading --init, and takes clients once it has its data'),
  );
  const joined = await Promise.all(
    nodes.map((node) => Promise.race([node.ready.then(() => [node]), node.dismissed.then(() => [])])),
  ).finally(cancel);
  const lines = joined.flat().map((node) => {
    const admin = formatAddress({ host: node.adminHost, port: node.adminPort });
    const data = memory ? 'memory only' : resolve(node.data);
    return `Cenotaph is listening for CQL clients on ${formatAddress(node)} (admin on ${admin}, data in ${data})`;
  });
  if (lines.length === 0) return;
  if (port === 0) {
    const all = joined.flat().map(({ host, port, adminHost, adminPort }) => ({ host, port, adminHost, adminPort }));
    lines.push(JSON.stringify({ ...all[0], datacenter: dc, nodes: all }));
  }
  console.log(lines.join('\n'));
}

/** Only the first signal is caught: a second ends the process at once. */
function stopSignal(): Promise<void> {
  return new Promise((signalled) => {
    const handle = () => {
      for (const signal of STOP_SIGNALS) process.off(signal, handle);
      signalled();
    };
    for (const signal of STOP_SIGNALS) process.on(signal, handle);
  });
}
