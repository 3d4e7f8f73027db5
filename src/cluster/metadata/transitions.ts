/**
 * How the cluster's state changes. A change of members or replication starts a move, or redirects the one under way;
 * the move ends in the change by which the last member that had a part in it says that it is ready.
 */
import { isDeepStrictEqual } from 'node:util';
import { ClusterError, ConfigurationError } from '../../base/errors.ts';
import { replicationToJson } from '../../schema/json.ts';
import { rolesAfter } from '../../schema/roles.ts';
import { type Schema, tablesOf } from '../../schema/schema.ts';
import { Topology } from '../ring/topology.ts';
import type { ClusterState, Member, MemberStatus } from './state.ts';

/** `creator` is the role that is given what the change creates. */
export function withSchema(state: ClusterState, schema: Schema, creator?: string): ClusterState {
  let { nextNumber } = state;
  const numbers = Object.fromEntries(tablesOf(schema).map(({ id }) => [id, state.numbers[id] ?? nextNumber++]));
  const former = new Map(state.formerReplication.filter(([name]) => schema.keyspaces.has(name)));
  let moves = false;
  for (const { name, replication } of state.schema.keyspaces.values()) {
    if (isDeepStrictEqual(replication, schema.keyspaces.get(name)?.replication ?? replication)) continue;
    if (!former.has(name)) former.set(name, replicationToJson(replication));
    moves = true;
  }
  const drops = Object.keys(state.numbers).some((id) => !(id in numbers));
  const roles = rolesAfter(state.roles, state.schema, schema, creator);
  const changed = { ...state, schema, roles, numbers, nextNumber, formerReplication: [...former] };
  checkMachines(changed, state.schema);
  return moves ? redirected(changed) : drops ? fenced(changed) : changed;
}

export function withTruncation(state: ClusterState, tableId: string): ClusterState {
  if (!(tableId in state.numbers)) return state;
  return fenced({
    ...state,
    numbers: { ...state.numbers, [tableId]: state.nextNumber },
    nextNumber: state.nextNumber + 1,
  });
}

export function withJoiner(state: ClusterState, joiner: Member, replaced?: Member): ClusterState {
  const others = replaced ? withStatus(state, replaced.id, 'removing').members : state.members;
  const status = others.length === 0 ? 'normal' : 'joining';
  return redirected({ ...state, members: [...others, { ...joiner, status }] });
}

/** A joiner that is removed simply goes. */
export function withStatus(state: ClusterState, id: string, status: MemberStatus): ClusterState {
  const member = state.members.find((each) => each.id === id);
  if (member === undefined || member.status === status) return state;
  const members = state.members.flatMap((each) =>
    each !== member ? each : each.status === 'joining' ? [] : { ...each, status },
  );
  if (!members.some((each) => each.status === 'normal'))
    throw new ClusterError('The last node of a cluster cannot leave it');
  return redirected({ ...state, members });
}

export function withAddress(state: ClusterState, id: string, host: string, port: number): ClusterState {
  return { ...state, members: state.members.map((member) => (member.id === id ? { ...member, host, port } : member)) };
}

export function withReady(state: ClusterState, id: string, move: number): ClusterState {
  return state.move !== move || state.ready.includes(id) ? state : { ...state, ready: [...state.ready, id] };
}

export function withoutReady(state: ClusterState, id: string): ClusterState {
  return state.ready.includes(id) ? { ...state, ready: state.ready.filter((each) => each !== id) } : state;
}

/** Numbers a changed state, and ends its move if that is done. */
export function successor(changed: ClusterState): ClusterState {
  const topology = new Topology(changed);
  const ends = topology.moving && topology.movers.every(({ id }) => changed.ready.includes(id));
  return { ...(ends ? arrived(changed) : changed), epoch: changed.epoch + 1 };
}

function arrived(state: ClusterState): ClusterState {
  const members = state.members
    .filter(({ status }) => status === 'normal' || status === 'joining')
    .map((member) => ({ ...member, status: 'normal' as const }));
  return redirected({ ...state, members, formerReplication: [] });
}

function redirected(state: ClusterState): ClusterState {
  return fenced({ ...state, move: state.epoch + 1, ready: [] });
}

function fenced(state: ClusterState): ClusterState {
  return { ...state, fence: state.epoch + 1 };
}

/** Copies on the cores of one machine are lost together. */
function checkMachines(state: ClusterState, before: Schema): void {
  const machineOf = ({ machine, id }: Member): string => machine ?? id;
  const machines = new Set(state.members.map(machineOf)).size;
  if (machines === 1 || machines === state.members.length) return;
  const topology = new Topology(state);
  for (const { name, replication } of state.schema.keyspaces.values()) {
    if (replication === before.keyspaces.get(name)?.replication) continue;
    for (const { owners } of topology.placementOf(name).ranges) {
      const replicas = (owners.next ?? owners.current).replicas;
      if (replicas.length < 2 || new Set(replicas.map(machineOf)).size > 1) continue;
      throw new ConfigurationError(
        `This replication would put every copy of some rows of ${name} on the machine ${replicas[0].machine}: use NetworkTopologyStrategy, and give each machine a rack of its own`,
      );
    }
  }
}
