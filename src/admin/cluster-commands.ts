/** The commands that show the cluster, repair it and change its members. */
import * as v from 'valibot';
import { ClientError, InvalidRequestError } from '../base/errors.ts';
import type { ClusterNode } from '../cluster/cluster-node.ts';
import { obstaclesOf } from '../cluster/repair/obstacles.ts';
import { mapTables } from '../diagnostics/turns.ts';
import type { Table } from '../schema/table.ts';
import { command, FLAG, type Say } from './module.ts';
import { keyspaceNamed, SELECTION, selectReplicated } from './selection.ts';
import type { AdminServices } from './services.ts';
import { descriptionOf, endpointsOf, statusOf } from './survey.ts';

export function clusterCommands(services: AdminServices) {
  const { node } = services;
  const handoff = (enabled: boolean) =>
    command({ access: 'write', takes: {}, run: () => void (node.hints.enabled = enabled) });
  const commands = {
    status: command({
      access: 'read',
      whileDrained: true,
      takes: { keyspace: SELECTION.keyspace },
      run: ({ keyspace }) =>
        statusOf(node, keyspace === undefined ? undefined : keyspaceNamed(services, keyspace).replication),
    }),
    describecluster: command({ access: 'read', whileDrained: true, takes: {}, run: () => descriptionOf(node) }),
    getendpoints: command({
      access: 'read',
      whileDrained: true,
      takes: { keyspace: v.string(), table: v.string(), key: v.string() },
      run({ keyspace, table: name, key }) {
        const [table] = selectReplicated(services, { keyspace, tables: [name] });
        if (table === undefined) throw new InvalidRequestError(`Each node has its own ${keyspace}.${name}`);
        return endpointsOf(node, table, key);
      },
    }),
    cleanup: command({
      access: 'write',
      takes: SELECTION,
      async run(selection) {
        await mapTables(node, selectReplicated(services, selection), (table) => node.rebuilder.cleanup(table));
      },
    }),
    repair: command({
      access: 'write',
      takes: { ...SELECTION, full: FLAG, primaryOnly: FLAG },
      run: (args, { say }) => repair(node, selectReplicated(services, args), args, say),
    }),
    rebuild: command({
      access: 'write',
      takes: { datacenter: v.optional(v.string()) },
      async run({ datacenter }, { say }) {
        // A change of replication copies by itself, so this only waits for that, and then checks the copy.
        if (datacenter !== undefined) checkDatacenter(node, datacenter);
        if (node.local.topology.moving) say(`Waiting for the move to end: ${obstaclesOf(node).join('. ')}`);
        await node.membership.moved();
        await repair(node, selectReplicated(services, {}), { full: true }, say);
      },
    }),
    decommission: command({
      access: 'write',
      takes: { force: FLAG },
      run: ({ force = false }) => decommission(node, force),
    }),
    removenode: command({
      access: 'write',
      takes: { node: v.string() },
      run: (args) => node.membership.remove(args.node),
    }),
    disablehandoff: handoff(false),
    enablehandoff: handoff(true),
    drain: command({ access: 'write', whileDrained: true, takes: {}, run: services.drain }),
  };
  return { commands };
}

async function repair(node: ClusterNode, tables: Table[], { full = false, primaryOnly = false }, say: Say) {
  const { repairs, exchanges } = node;
  const before = { ...exchanges.moved };
  say(`Starting repair of ${tables.length} tables (incremental: ${!full}, primary range: ${primaryOnly})`);
  await repairs.repair({
    tables,
    full,
    primaryOnly,
    onProgress: ({ table, done, total }) =>
      say(`Repair of ${table.keyspace}.${table.name} finished (progress: ${Math.floor((100 * done) / total)}%)`),
  });
  const { receivedBytes, sentBytes } = exchanges.moved;
  say(`Received ${receivedBytes - before.receivedBytes} and sent ${sentBytes - before.sentBytes} bytes of rows`);
  say(await settle(node));
  say('Repair completed successfully');
}

/** Says what came of it. A repair has done its own part even if the cluster cannot settle. */
async function settle(node: ClusterNode): Promise<string> {
  const { topology, liveness } = node.local;
  let cause = 'a write or a batch is unfinished, so try again shortly';
  try {
    if (!topology.moving && topology.members.every(liveness.isUp) && (await node.settlement.settleNow())) {
      return 'All earlier deletions are settled, and compaction purges those that are past their grace';
    }
  } catch (error) {
    if (!(error instanceof ClientError)) throw error;
    cause = error.message;
  }
  return `Recent deletions are not settled, so they stay on disk: ${obstaclesOf(node).join('. ') || cause}`;
}

function checkDatacenter({ members }: ClusterNode, datacenter: string): void {
  const known = [...new Set(members.map((member) => member.datacenter))];
  if (known.includes(datacenter)) return;
  throw new InvalidRequestError(
    `Provided datacenter '${datacenter}' is not a valid datacenter, available datacenters are: ${known.join(',')}`,
  );
}

async function decommission({ local, membership }: ClusterNode, force: boolean): Promise<void> {
  try {
    await membership.decommission(force);
  } catch (error) {
    // The node stops as soon as it is out, which may be before the wait has noticed.
    if (local.topology.member(local.id)) throw error;
  }
}
