/** What keeps the cluster from settling its deletions, in sentences that name the nodes. */
import { formatAddress } from '../../env/network.ts';
import type { ClusterNode } from '../cluster-node.ts';
import type { Member } from '../metadata/state.ts';
import type { Topology } from '../ring/topology.ts';

export function obstaclesOf(node: ClusterNode): string[] {
  const { topology, liveness, id } = node.local;
  const { formerReplication, ready } = topology.state;
  const obstacles = topology.members.flatMap((member) => {
    const name = nameOf(member, topology);
    const downSinceMs = liveness.downSinceMs.get(member.id);
    const { holdsBack } = (member.id === id ? node.report() : liveness.reports.get(member.id)) ?? {};
    if (member.status === 'removing') return `${name} is being removed`;
    return [
      ...(member.status === 'normal' ? [] : [`${name} is ${member.status}`]),
      ...(downSinceMs === undefined
        ? []
        : [
            `${name} has been down since ${new Date(downSinceMs).toISOString()} or before: start, replace or remove it`,
          ]),
      ...(holdsBack === undefined || downSinceMs !== undefined ? [] : [`${name} has ${holdsBack}`]),
    ];
  });
  obstacles.push(...formerReplication.map(([keyspace]) => `The replication of ${keyspace} is changing`));
  const awaited = topology.moving ? topology.movers.filter((member) => !ready.includes(member.id)) : [];
  if (awaited.length > 0) {
    obstacles.push(`Ranges are moving, and wait for ${awaited.map((member) => nameOf(member, topology)).join(', ')}`);
  }
  return obstacles;
}

/** With the port, if nodes share an address. */
export function nameOf(member: Member, { members }: Topology): string {
  return members.some(({ host, port }) => host === member.host && port !== member.port)
    ? formatAddress(member)
    : member.host;
}
