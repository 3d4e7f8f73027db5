/** The nodes that one command runs: a single one, several in this process, or one for each core. */
import { formatAddress, systemNetwork } from '../env/network.ts';
import { layOut } from './layout.ts';
import { type Served, startNode, systemEnv } from './node.ts';
import { completeSettings, type Settings } from './settings.ts';
import { openSharedStore } from './shared-store.ts';

export interface Group {
  readonly nodes: readonly (Served & { readonly data: string })[];
  /** Resolves if a node's process ends unasked, with the failure if it was one. The rest should then be stopped. */
  readonly broken: Promise<string | undefined>;
  stop(): Promise<void>;
}

/** If a node fails to start, it leaves none running. */
export async function startGroup(given: Partial<Settings>): Promise<Group> {
  const settings = completeSettings(given);
  const env = systemEnv(settings);
  const [first, ...others] = await layOut(settings, env.files, systemNetwork);
  const isSeveral = (settings.nodes ?? settings.cores) !== undefined;
  const { store, unlock } = isSeveral ? await openSharedStore(settings, env, systemNetwork) : {};
  let onBroken: (failure: string | undefined) => void;
  const broken = new Promise<string | undefined>((resolve) => (onBroken = resolve));

  const startOnCore = async (options: Settings): Promise<Served> => {
    const [{ startCore }, { machineName }] = await Promise.all([import('./cores.ts'), import('../env/processes.ts')]);
    return startCore({ ...options, machine: machineName() }, store, (how) =>
      onBroken(how && `The process of the node ${formatAddress(options)} ended (${how}), so all have stopped`),
    );
  };
  const start = async (options: Settings) => {
    const node = await (settings.cores ? startOnCore(options) : startNode(options, undefined, undefined, store));
    return { ...node, data: options.data };
  };

  // The first goes alone, since it may be a single node whose data is to found the cluster.
  const outcomes = await Promise.allSettled([start(first)]);
  if (outcomes[0].status === 'fulfilled') outcomes.push(...(await Promise.allSettled(others.map(start))));
  const nodes = outcomes.flatMap((outcome) => (outcome.status === 'fulfilled' ? outcome.value : []));
  const stop = async (): Promise<void> => {
    await Promise.all(nodes.map((node) => node.stop()));
    unlock?.();
  };
  const failed = outcomes.find((outcome) => outcome.status === 'rejected');
  if (failed === undefined) return { nodes, broken, stop };
  await stop();
  throw failed.reason;
}
