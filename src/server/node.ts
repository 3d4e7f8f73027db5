/** Puts a node together: its storage, its query engine and its two ports. */
import { Operations } from '../admin/operations.ts';
import { loadRoutes } from '../admin/routes.ts';
import { messageOf } from '../base/errors.ts';
import { LocalCoordinator } from '../cluster/local-coordinator.ts';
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

const PLACE = { clusterName: 'Cenotaph', datacenter: 'datacenter1', rack: 'rack1' };

export interface RunningNode {
  readonly host: string;
  readonly port: number;
  readonly adminHost: string;
  readonly adminPort: number;
  readonly engine: Engine;
  readonly coordinator: LocalCoordinator;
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
): Promise<RunningNode> {
  const settings = completeSettings(given);
  const coordinator = await LocalCoordinator.open(env, {
    ...PLACE,
    directory: settings.data,
    memoryBudgetBytes: settings.memoryBudget,
    minGraceSeconds: settings.minGrace,
  });

  const listeners: Listener[] = [];
  const open = async (address: Address, flag: string, listen: (address: Address) => Promise<Listener>) => {
    const listener = await listen(address).catch((error: unknown) => Promise.reject(listenError(error, address, flag)));
    listeners.push(listener);
    return listener;
  };
  let stopped: Promise<void> | undefined;
  const stop = () =>
    (stopped ??= Promise.all(listeners.map((listener) => listener.close())).then(() => coordinator.close()));

  try {
    const system = createSystem({ coordinator, env, endpoint: () => ({ address: native.host, port: native.port }) });
    const engine = createEngine({ coordinator, system, env });
    const server = new NativeServer({ engine, tracer: system.traces, env });
    coordinator.watchSchema((before, after) => {
      for (const change of schemaChanges(before, after)) server.announce(change);
    });
    const native: Listener = await open(settings, '--port', (at) =>
      network.listen(at, (socket) => server.accept(socket)),
    );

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
