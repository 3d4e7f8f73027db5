/** Joining a cluster, and leaving it or taking others out. Each only changes the state; the nodes then do the move. */
import { ClusterError } from '../base/errors.ts';
import type { Env } from '../env/env.ts';
import { formatAddress } from '../env/network.ts';
import { factorsOf } from '../schema/replication.ts';
import type { Local } from './local.ts';
import type { ClusterState, Member } from './metadata/state.ts';
import { withAddress, withJoiner, withStatus } from './metadata/transitions.ts';

export interface Place extends Pick<Member, 'host' | 'port' | 'datacenter' | 'rack' | 'machine'> {
  /** The host id or address of a dead member, whose tokens a new node takes. */
  readonly replaces?: string;
}

const TOKENS = 16;
const MOVE_POLL_MS = 50;

/** Adds this node to the state, or brings its address up to date. */
export function withSelf(state: ClusterState, env: Env, id: string, place: Place): ClusterState {
  const { replaces, host, port, datacenter, rack, machine } = place;
  const known = state.members.find((member) => member.id === id);
  const replaced = known || replaces === undefined ? undefined : findMember(state, replaces);
  const rival = state.members.find(
    (member) =>
      member.host === host && member.port === port && member.status !== 'removing' && member !== (known ?? replaced),
  );
  if (rival) {
    throw new ClusterError(
      `${formatAddress(place)} is the address of the node ${rival.id}: if that is dead, replace or remove it`,
    );
  }
  for (const earlier of [known, replaced]) {
    if (earlier && (earlier.datacenter !== datacenter || earlier.rack !== rack)) {
      throw new ClusterError(
        `The node ${earlier.id} is in ${earlier.datacenter} and ${earlier.rack}, which decide what it holds: name the same`,
      );
    }
  }
  if (known) return known.host === host && known.port === port ? state : withAddress(state, id, host, port);

  const tokens = replaced?.tokens ?? Array.from({ length: TOKENS }, () => String(env.random.bytes(8).readBigInt64BE()));
  const secret = state.secret || env.random.bytes(24).toString('base64');
  return withJoiner(
    { ...state, secret },
    { id, host, port, datacenter, rack, machine, tokens, status: 'joining' },
    replaced,
  );
}

export function findMember({ members }: ClusterState, name: string): Member {
  const found = members.filter((member) => [member.id, member.host, formatAddress(member)].includes(name));
  if (found.length === 1) return found[0];
  throw new ClusterError(
    found.length === 0 ? `No node has the host id or address ${name}` : `Several nodes are on ${name}: give a host id`,
  );
}

export class Membership {
  constructor(private readonly local: Local) {}

  /** Resolves once this node's ranges are with their next owners. Unless `forced`, it leaves no keyspace short of nodes. */
  async decommission(forced: boolean): Promise<void> {
    const { metadata, id } = this.local;
    await metadata.update((state) => {
      if (!forced) checkEnoughNodesWithout(state, this.local.self);
      return withStatus(state, id, 'leaving');
    });
    await this.moved();
  }

  /** Resolves once a dead node's ranges are copied from their other replicas. */
  async remove(name: string): Promise<void> {
    const { metadata, liveness } = this.local;
    await metadata.refresh();
    await liveness.pingAll();
    const member = findMember(metadata.state, name);
    if (liveness.isUp(member))
      throw new ClusterError(`The node ${formatAddress(member)} is up: decommission it instead`);
    await metadata.update((state) => withStatus(state, member.id, 'removing'));
    await this.moved();
  }

  /** Resolves once no range is moving. */
  async moved(): Promise<void> {
    while (this.local.topology.moving) await this.local.background.sleep(MOVE_POLL_MS);
  }
}

function checkEnoughNodesWithout({ members, schema }: ClusterState, leaver: Member): void {
  const staying = members.filter(({ id, status }) => id !== leaver.id && (status === 'normal' || status === 'joining'));
  for (const { name, replication } of schema.keyspaces.values()) {
    const simple = replication.strategy !== 'NetworkTopologyStrategy';
    const factor = factorsOf(replication).get(simple ? 'replication_factor' : leaver.datacenter) ?? 0;
    const nodes = staying.filter(({ datacenter }) => simple || datacenter === leaver.datacenter).length;
    if (nodes < factor) {
      throw new ClusterError(
        `Not enough nodes would remain for the ${factor} replicas of ${name}: lower its replication first, or force it`,
      );
    }
  }
}
