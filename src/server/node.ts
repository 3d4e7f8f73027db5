/** Puts a node together: its storage, its query engine and its two ports. */
import type { AdminModule } from '../admin/module.ts';
import { messageOf } from '../base/errors.ts';
import type { ClusterNode } from '../cluster/cluster-node.ts';
import type { Local } from '../cluster/local.ts';
import { EtcdMetadataStore } from '../cluster/metadata/etcd.ts';
import type { Member } from '../cluster/metadata/state.ts';
import type { MetadataStore } from '../cluster/metadata/store.ts';
import { openNode } from '../cluster/open.ts';
import { Doctor } from '../diagnostics/doctor/doctor.ts';
import { Requests } from '../diagnostics/metrics/requests.ts';
import { SlowQueries } from '../diagnostics/metrics/slow-queries.ts';
import { BcryptThread } from '../env/bcrypt.ts';
import { systemClock } from '../env/clock.ts';
import { diskFiles } from '../env/disk-files.ts';
import type { Env } from '../env/env.ts';
import { systemLog } from '../env/log.ts';
import { MemoryFiles } from '../env/memory-files.ts';
import { type Address, formatAddress, isLoopback, type Listener, type Network } from '../env/network.ts';
import { systemRandom } from '../env/random.ts';
import { NativeServer } from '../protocol/native-server.ts';
import type { Gate } from '../query/access/gate.ts';
import type { Engine } from '../query/api.ts';
import { createEngine } from '../query/engine.ts';
import { createSystem } from '../system/system.ts';
import { networkFor, openGate } from './access.ts';
import { announceChanges } from './announcer.ts';
import { withdraw } from './drain.ts';
import { initialize } from './init.ts';
import { findPeerTrace, shareTraces } from './peer-traces.ts';
import { sparingTheLiving } from './probe.ts';
import type { Script } from './scripts.ts';
import { completeSettings, type Settings, SetupError } from './settings.ts';
import { Switchboard } from './switchboard.ts';

export interface NodeOptions extends Partial<Settings> {
  /** Shared by the nodes on the cores of one machine. */
  readonly machine?: string;
  /** Lets the nodes that there are stand in for whatever data centres and replicas a keyspace names. */
  readonly lenient?: boolean;
  /** Run once so many nodes have joined, if there is no keyspace, and before this node takes clients. */
  readonly first?: { readonly scripts: readonly Script[]; readonly nodes: number };
  /** Comes between clients and the engine. */
  readonly intercept?: (engine: Engine, node: ClusterNode) => Engine;
  /** What the admin port serves beside its own commands. */
  readonly adminModules?: () => Promise<readonly AdminModule[]>;
}

/** A node, in this process or another. */
export interface Served extends Address {
  readonly adminHost: string;
  readonly adminPort: number;
  /** Resolves once it takes clients, which for a new member is when it has its data. Rejects if a script fails. */
  readonly ready: Promise<void>;
  /** Resolves if it is decommissioned or removed. It should then be stopped. */
  readonly dismissed: Promise<void>;
  /** Lets running requests end, drops the clients and closes the data folder. */
  stop(): Promise<void>;
}

export interface RunningNode extends Served {
  readonly engine: Engine;
  readonly coordinator: ClusterNode;
  readonly doctor: Doctor;
  readonly gate: Gate;
}

export function systemEnv({ memory, logFormat }: Partial<Settings>): Env {
  return {
    clock: systemClock,
    random: systemRandom,
    files: memory ? new MemoryFiles() : diskFiles,
    log: systemLog(logFormat),
  };
}

/** Resolves once the data is recovered and both ports are open. If it fails, it leaves nothing open. */
export async function startNode(
  given: NodeOptions = {},
  env = systemEnv(given),
  network = networkFor(given, env.log),
  metadataStore?: MetadataStore,
): Promise<RunningNode> {
  const settings = completeSettings(given);
  const { etcd, clusterName, replace } = settings;
  const shared = etcd ? new EtcdMetadataStore(env, network, etcd, clusterName) : metadataStore;
  const switchboard = new Switchboard(env.clock);
  const native = await network
    .listen(settings, (socket) => switchboard.accept(socket))
    .catch((error: unknown) => Promise.reject(listenError(error, settings, '--port')));
  let opened: ClusterNode | undefined;
  const requests = new Requests(env.clock, (id) => opened?.store.catalog.byId.has(id) ?? false);
  const slowQueries = new SlowQueries(env, settings.slowQueryLogTimeout);
  const bcrypt = new BcryptThread();
  let admin: Listener | undefined;
  let drained: Promise<void> | undefined;
  let stopped: Promise<void> | undefined;
  let leave: (() => Promise<void>) | undefined;
  const drain = () =>
    (drained ??= Promise.resolve(leave?.()).finally(() => native.close().then(() => opened?.close())));
  const stop = () =>
    (stopped ??= drain()
      .finally(() => requests.close())
      .finally(() => admin?.close())
      .finally(() => bcrypt.close()));

  try {
    const { host, port } = await advertisedAddress(settings, native, network);
    const coordinator = (opened = await openNode(env, network, {
      clusterName,
      host,
      port,
      datacenter: settings.dc,
      rack: settings.rack,
      machine: given.machine,
      replaces: replace,
      lenient: given.lenient,
      volatile: settings.memory,
      directory: settings.data,
      memoryBudgetBytes: settings.memoryBudget,
      minGraceSeconds: settings.minGrace,
      autoSnapshot: settings.autoSnapshot && !settings.memory,
      autoSnapshotTtlSeconds: settings.autoSnapshotTtl,
      repairIntervalMs: settings.repairInterval * 1000,
      metadataStore: shared && replace ? sparingTheLiving(shared, replace, env.clock, network) : shared,
    }));
    const { local } = coordinator;
    const doctor = new Doctor(coordinator);
    switchboard.peers = (socket) => local.peers.accept(socket);
    await coordinator.start();
    const gate = await openGate(settings, coordinator, env, bcrypt);

    const system = createSystem({
      settings,
      coordinator,
      env,
      endpoint: () => ({ address: host, port }),
      findTrace: (id) => findPeerTrace(local, id),
    });
    shareTraces(local, system.traces);
    const plainEngine = createEngine({
      limits: settings,
      observers: [doctor.ledger, requests, slowQueries],
      coordinator,
      system,
      env,
    });
    const engine = given.intercept?.(plainEngine, coordinator) ?? plainEngine;
    const server = new NativeServer({ engine, tracer: system.traces, gate, env }, coordinator);
    announceChanges(local, network, server);
    if (settings.drainTimeout > 0)
      leave = () => withdraw(coordinator, server, switchboard, settings.drainTimeout * 1000);
    const takeClients = () => void (drained ?? (switchboard.clients = (socket) => server.accept(socket)));
    const runScripts = async (): Promise<void> => {
      if (given.first === undefined) return;
      const { scripts, nodes } = given.first;
      const hasSchema = coordinator.schema.keyspaces.size > 0;
      await once(local, () => hasSchema || (coordinator.members.length >= nodes && !local.topology.moving));
      await initialize(scripts, { engine: plainEngine, node: coordinator, gate, data: settings.data });
    };
    const ready = once(local, (self) => self?.status === 'normal' || self?.status === 'leaving')
      .then(runScripts)
      .then(takeClients);
    // Whoever starts the node may have others to start before it looks.
    ready.catch(() => {});
    const dismissed = once(local, (self) => self === undefined || self.status === 'removing');

    const loadRoutes = async () => {
      const { createRoutes } = await import('../admin/routes.ts');
      return createRoutes(
        {
          env,
          gate,
          node: coordinator,
          system,
          engine: plainEngine,
          doctor,
          drain,
          requests,
          slowQueries,
          takesClients: () => switchboard.clients !== undefined,
        },
        await given.adminModules?.(),
      );
    };
    const adminAddress = {
      host: settings.adminHost ?? (isLoopback(native.host) ? native.host : '127.0.0.1'),
      port: settings.adminPort,
    };
    const http = await network
      .serveHttp(adminAddress, loadRoutes)
      .catch((error: unknown) => Promise.reject(listenError(error, adminAddress, '--admin-port')));
    admin = http;
    const addresses = { host: native.host, port: native.port, adminHost: http.host, adminPort: http.port };
    return { ...addresses, engine, coordinator, doctor, gate, ready, dismissed, stop };
  } catch (error) {
    await stop();
    throw error;
  }
}

/** Resolves as soon as this node's entry in the cluster's state passes a test. */
function once(local: Local, test: (self: Member | undefined) => boolean): Promise<void> {
  return new Promise((resolve) => {
    const check = () => test(local.topology.member(local.id)) && resolve();
    local.metadata.watch(check);
    check();
  });
}

async function advertisedAddress({ advertise }: Settings, bound: Address, network: Network): Promise<Address> {
  if (advertise === undefined) return bound;
  const host = await network.resolve(advertise.host).catch(() => {
    throw new SetupError(`Cannot find the address of ${advertise.host}: choose another with --advertise`);
  });
  return { host, port: advertise.port ?? bound.port };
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
