/** Puts a node together: its storage, its query engine and its two ports. */
import { Operations } from '../admin/operations.ts';
import { loadRoutes } from '../admin/routes.ts';
import { messageOf } from '../base/errors.ts';
import type { ClusterNode } from '../cluster/cluster-node.ts';
import type { MetadataStore } from '../cluster/metadata/store.ts';
import { openNode } from '../cluster/open.ts';
import { systemClock } from '../env/clock.ts';
import { diskFiles } from '../env/disk-files.ts';
import type { Env } from '../env/env.ts';
import { MemoryFiles } from '../env/memory-files.ts';
import { type Address, formatAddress, isLoopback, type Listener, systemNetwork } from '../env/network.ts';
import { systemRandom } from '../env/random.ts';
import { NativeServer } from '../protocol/native-server.ts';
import type { Engine } from '../query/api.ts';
import { createEngine } from '../query/engine.ts';
import { schemaChanges } from '../schema/changes.ts';
import { createSystem } from '../system/system.ts';
import { completeSettings, type Settings, SetupError } from './settings.ts';
import { Switchboard } from './switchboard.ts';

const PLACE = { clusterName: 'Cenotaph', datacenter: 'datacenter1', rack: 'rack1' };

export interface RunningNode {
  readonly host: string;
  readonly port: number;
  readonly adminHost: string;
  readonly adminPort: number;
  readonly engine: Engine;
  readonly coordinator: ClusterNode;
  /** Drops the clients and closes the data folder. */
  stop(): Promise<void>;
}

export function systemEnv({ memory }: Partial<Settings>): Env {
  return { clock: systemClock, random: systemRandom, files: memory ? new MemoryFiles() : diskFiles, log: console };
}

/** Resolves once the data is recovered and both ports are open. If it fails, it leaves nothing open. */
export async function startNode(
  given: Partial<Settings> = {},
  env = systemEnv(given),
  network = systemNetwork,
  metadataStore?: MetadataStore,
): Promise<RunningNode> {
  const settings = completeSettings(given);
  const listeners: Listener[] = [];
  const open = async (address: Address, flag: string, listen: (address: Address) => Promise<Listener>) => {
    const listener = await listen(address).catch((error: unknown) => Promise.reject(listenError(error, address, flag)));
    listeners.push(listener);
    return listener;
  };
  let opened: ClusterNode | undefined;
  let stopped: Promise<void> | undefined;
  const stop = () =>
    (stopped ??= Promise.all(listeners.map((listener) => listener.close())).then(() => opened?.close()));

  try {
    const switchboard = new Switchboard();
    const native = await open(settings, '--port', (at) => network.listen(at, (socket) => switchboard.accept(socket)));
    const coordinator = (opened = await openNode(env, network, {
      ...PLACE,
      host: native.host,
      port: native.port,
      directory: settings.data,
      memoryBudgetBytes: settings.memoryBudget,
      minGraceSeconds: settings.minGrace,
      repairIntervalMs: settings.repairInterval * 1000,
      metadataStore,
    }));
    switchboard.peers = (socket) => coordinator.local.peers.accept(socket);
    await coordinator.start();

    const system = createSystem({ coordinator, env, endpoint: () => ({ address: native.host, port: native.port }) });
    const engine = createEngine({ coordinator, system, env });
    const server = new NativeServer({ engine, tracer: system.traces, env });
    coordinator.local.metadata.watch((before, after) => {
      for (const change of schemaChanges(before.schema, after.schema)) server.announce(change);
    });
    switchboard.clients = (socket) => server.accept(socket);

    const operations = new Operations(coordinator, system, native.host);
    const adminAddress = { host: isLoopback(native.host) ? native.host : '127.0.0.1', port: settings.adminPort };
    const admin = await open(adminAddress, '--admin-port', (at) =>
      network.serveHttp(at, () => loadRoutes(operations, env.log)),
    );
    return {
      host: native.host,
      port: native.port,
      adminHost: admin.host,
      adminPort: admin.port,
      engine,
      coordinator,
      stop,
    };
  } catch (error) {
    await stop();
    throw error;
  }
}

function listenError(error: unknown, address: Address, flag: string): SetupError {
  const causes: Record<string, string> = {
    EADDRINUSE: `the port is already in use. Stop what holds it, or choose another with ${flag}`,
    EACCES: `this user may not use the port. Choose another with ${flag}`,
    EADDRNOTAVAIL: 'this machine has no such address. Choose another with --host',
  };
  const cause = causes[(error as NodeJS.ErrnoException).code ?? ''] ?? messageOf(error);
  return new SetupError(`Cannot listen on ${formatAddress(address)}: ${cause}`);
}
