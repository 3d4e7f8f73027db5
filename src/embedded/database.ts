/** Gives a testbed the face of a `Database`. Every method works detached, as in `afterEach(db.reset)`. */
import { ClusterError } from '../base/errors.ts';
import { formatAddress } from '../env/network.ts';
import type { RunningNode } from '../server/node.ts';
import { checkOptions, refuse } from '../server/testbed/checks.ts';
import type { Moment } from '../server/testbed/snapshots.ts';
import type { Testbed } from '../server/testbed/testbed.ts';
import type { Database, DatabaseNode, Snapshot } from './api.ts';
import { PagedQuery, type Scope } from './query.ts';

export function databaseOn(testbed: Testbed, keyspace: string | undefined): Database {
  const moments = new WeakMap<Snapshot, Moment>();
  const scope: Scope = { keyspace, nodeOf: (index) => runningNode(testbed, index) };
  const nodes = testbed.machines.map((_, index) => nodeOn(testbed, index));
  const [{ host, port, adminPort }] = nodes;
  const now = () => new Date(testbed.clock.nowMs());
  const stop = () => testbed.stop();

  return {
    host,
    port,
    adminPort,
    nodes,
    get clientOptions() {
      const members = testbed.machines.map(({ node }) => node.coordinator.self);
      return {
        contactPoints: members.map(formatAddress),
        localDataCenter: members[0].datacenter,
        protocolOptions: { port: members[0].port },
        ...(keyspace !== undefined && { keyspace }),
      };
    },
    clock: { now, advance: (ms) => testbed.advance(ms) },
    network: {
      partition: (...groups) => testbed.partition(groups),
      delay: (ms, node) => testbed.delay(ms, node),
      heal: () => testbed.heal(),
    },
    execute: (cql, values = [], options = {}) => new PagedQuery(scope, cql, values, options),
    reset: () => testbed.reset(),
    async snapshot() {
      const moment = await testbed.snapshot();
      const snapshot = { takenAt: now() };
      moments.set(snapshot, moment);
      return snapshot;
    },
    restore: async (snapshot) =>
      testbed.restore(moments.get(snapshot) ?? refuse("Expected what this database's snapshot() resolved with")),
    failNext: (fault) => testbed.gate.faults.add(fault),
    async doctor(only = {}) {
      checkOptions(only, ['keyspace', 'table']);
      return runningNode(testbed, undefined).doctor.examine(only);
    },
    stop,
    [Symbol.asyncDispose]: stop,
  };
}

function nodeOn(testbed: Testbed, index: number): DatabaseNode {
  const machine = testbed.machines[index];
  const { host, port, adminPort } = machine.node;
  return {
    host,
    port,
    adminPort,
    get isUp() {
      return machine.isUp;
    },
    stop: () => testbed.stopNode(index),
    start: () => testbed.startNode(index),
    restart: () => testbed.stopNode(index).then(() => testbed.startNode(index)),
  };
}

function runningNode(testbed: Testbed, index: number | undefined): RunningNode {
  testbed.checkRunning();
  const machine = index === undefined ? testbed.machines.find(({ isUp }) => isUp) : testbed.machine(index);
  if (!machine?.isUp) throw new ClusterError(index === undefined ? 'Every node is down' : `The node ${index} is down`);
  return machine.node;
}
