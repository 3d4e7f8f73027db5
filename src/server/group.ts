/** The nodes that one command runs: a single one, several in this process, or one for each core. */
import { formatAddress, systemNetwork } from '../env/network.ts';
import type { MetadataStore } from '../cluster/metadata/store.ts';
import { networkFor } from './access.ts';
import { checkFolder } from './folder-check.ts';
import { layOut } from './layout.ts';
import { type NodeOptions, type Served, startNode, systemEnv } from './node.ts';
import { readScripts, type Script } from './scripts.ts';
import { completeSettings, type Settings } from './settings.ts';
import { openSharedStore } from './shared-store.ts';

export interface Group {
  readonly nodes: readonly (Served & { readonly data: string })[];
  /** Resolves if a node's process ends unasked, with the failure if it was one. The rest should then be stopped. */
  readonly broken: Promise<string | undefined>;
  stop(): Promise<void>;
}

export interface GroupOptions extends Partial<Settings> {
  /** Run after those of `init`. */
  readonly scripts?: readonly Script[];
  /** It is for tests even if it keeps its data in a folder, and so as lenient about replication as one in memory. */
  readonly embedded?: boolean;
}

/** Starts a node in this process. It is called for each, in their order. */
export type Launch = (options: NodeOptions, store: MetadataStore | undefined) => Promise<Served>;

const launchPlainly: Launch = (options, store) => startNode(options, undefined, undefined, store);

/** If a node fails to start, it leaves none running. */
export async function startGroup(given: GroupOptions, launch = launchPlainly): Promise<Group> {
  const settings = completeSettings(given);
  const scripts = [...(settings.init === undefined ? [] : readScripts(settings.init)), ...(given.scripts ?? [])];
  const lenient = (settings.memory || given.embedded) && !settings.strictReplication && !settings.etcd;
  const env = systemEnv(settings);
  checkFolder(env.files, settings.data);
  const [first, ...others] = await layOut(settings, env.files, systemNetwork);
  for (const { data } of [first, ...others]) if (data !== settings.data) checkFolder(env.files, data);
  const isSeveral = (settings.nodes ?? settings.cores) !== undefined;
  const { store, unlock } = isSeveral ? await openSharedStore(settings, env, networkFor(settings, env.log)) : {};
  let onBroken: (failure: string | undefined) => void;
  const broken = new Promise<string | undefined>((resolve) => (onBroken = resolve));

  const startOnCore = async (options: Settings & NodeOptions): Promise<Served> => {
    const [{ startCore }, { machineName }] = await Promise.all([import('./cores.ts'), import('../env/processes.ts')]);
    return startCore({ ...options, machine: machineName() }, store, (how) =>
      onBroken(how && `The process of the node ${formatAddress(options)} ended (${how}), so all have stopped`),
    );
  };
  const start = async (own: Settings) => {
    const runsScripts = own === first && scripts.length > 0;
    const options = { ...own, lenient, first: runsScripts ? { scripts, nodes: 1 + others.length } : undefined };
    const node = await (settings.cores ? startOnCore(options) : launch(options, store));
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
