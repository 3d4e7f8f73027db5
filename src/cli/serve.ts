/** `cenotaph serve`: runs a node until a signal stops it. */
import { resolve } from 'node:path';
import type { Command } from 'commander';
import { formatAddress } from '../env/network.ts';
import { startNode } from '../server/node.ts';
import { SETTINGS, type Settings } from '../server/settings.ts';
import { flagOf, optionFor } from './flags.ts';

const STOP_SIGNALS = ['SIGINT', 'SIGTERM'] as const;

export function addServe(program: Command): void {
  const command = program.command('serve').description('start a node').action(serve);
  for (const [name, setting] of Object.entries(SETTINGS)) {
    command.addOption(optionFor(flagOf(name), setting).conflicts(name === 'memory' ? ['data'] : []));
  }
}

async function serve(settings: Settings): Promise<void> {
  const node = await startNode(settings);
  const signalled = stopSignal();
  const admin = formatAddress({ host: node.adminHost, port: node.adminPort });
  const data = settings.memory ? 'memory only' : resolve(settings.data);
  console.log(`Cenotaph is listening for CQL clients on ${formatAddress(node)} (admin on ${admin}, data in ${data})`);
  await signalled;
  await node.stop();
  console.log('Cenotaph has stopped');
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
