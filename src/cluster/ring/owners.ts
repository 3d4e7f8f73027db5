/**
 * The replicas of a range, and how many of them a consistency level needs. While the range moves, every read and write
 * needs its level among the current replicas and among the next ones too, so it meets every request from before the
 * move, during it and after it.
 */
import type { Consistency } from '../../base/consistency.ts';
import { UnavailableError } from '../../base/errors.ts';
import { factorsOf, totalReplicas } from '../../schema/replication.ts';
import type { Replication } from '../../schema/schema.ts';
import type { Member } from '../metadata/state.ts';

export interface ReplicaSet {
  readonly replicas: readonly Member[];
  readonly replication: Replication;
  /** The replicas that there are stand in for the rest of those that `replication` names. */
  readonly lenient?: boolean;
}

/** `needed` answers from `members`. */
interface Demand {
  readonly members: readonly Member[];
  readonly needed: number;
}

export class Quorum {
  constructor(
    readonly consistency: Consistency,
    readonly demands: readonly Demand[],
  ) {}

  isMetBy(members: readonly Member[]): boolean {
    return this.shortfall(members) === undefined;
  }

  /** The first demand that `members` do not meet. */
  shortfall(members: readonly Member[]): { readonly received: number; readonly required: number } | undefined {
    for (const demand of this.demands) {
      const received = countAmong(members, demand);
      if (received < demand.needed) return { received, required: demand.needed };
    }
    return undefined;
  }

  checkAvailable(alive: readonly Member[]): void {
    const short = this.shortfall(alive);
    if (short === undefined) return;
    const { consistency } = this;
    throw new UnavailableError(
      `Cannot achieve consistency level ${consistency}`,
      consistency,
      short.required,
      short.received,
    );
  }

  /** The first of `preferred` that together meet it. */
  pick(preferred: readonly Member[]): Member[] {
    const picked: Member[] = [];
    for (const member of preferred) {
      const helps = (demand: Demand): boolean =>
        demand.members.includes(member) && countAmong(picked, demand) < demand.needed;
      if (this.demands.some(helps)) picked.push(member);
    }
    return picked;
  }
}

export class Owners {
  /** Current and next. */
  readonly all: readonly Member[];
  private readonly quorums = new Map<Consistency, Quorum>();

  constructor(
    readonly current: ReplicaSet,
    /** Set while the range moves. */
    readonly next: ReplicaSet | undefined,
    private readonly isRemnant = false,
  ) {
    this.all = [...new Set([...current.replicas, ...(next?.replicas ?? [])])];
  }

  /** `datacenter` is the coordinator's, and the same at every call. */
  quorum(consistency: Consistency, datacenter: string): Quorum {
    let quorum = this.quorums.get(consistency);
    if (quorum === undefined) {
      const current = demandsOf(this.current, consistency, datacenter);
      const { lenient, replication } = this.current;
      const standsIn = lenient && current.every(({ needed }) => needed <= totalReplicas(replication));
      const demands = this.isRemnant || standsIn ? current.map(attainable) : current;
      if (this.next) demands.push(...demandsOf(this.next, consistency, datacenter).map(attainable));
      this.quorums.set(consistency, (quorum = new Quorum(consistency, demands)));
    }
    return quorum;
  }

  /** Without the dead that are being removed. If too few are left for a level, all of them together meet it. */
  remnant(): Owners {
    const replicas = this.current.replicas.filter(({ status }) => status !== 'removing');
    return new Owners({ ...this.current, replicas }, this.next, true);
  }

  /** Whether every quorum, of all replicas or of those in `member`'s data centre, includes one of `holders`. */
  isSafeWith(holders: readonly Member[], member: Member): boolean {
    const overlaps = (replicas: readonly Member[]): boolean =>
      !replicas.includes(member) || 2 * replicas.filter((each) => holders.includes(each)).length >= replicas.length;
    return [this.current, this.next ?? this.current].every(
      ({ replicas }) =>
        overlaps(replicas) && overlaps(replicas.filter(({ datacenter }) => datacenter === member.datacenter)),
    );
  }
}

function demandsOf({ replicas, replication }: ReplicaSet, consistency: Consistency, local: string): Demand[] {
  const byDatacenter = replication.strategy === 'NetworkTopologyStrategy';
  const total = totalReplicas(replication);
  const within = (datacenter: string, needed: number): Demand => ({
    members: replicas.filter((member) => member.datacenter === datacenter),
    needed,
  });
  const anywhere = (needed: number): Demand[] => [{ members: replicas, needed }];
  switch (consistency) {
    case 'ANY':
    case 'ONE':
      return anywhere(1);
    case 'TWO':
      return anywhere(2);
    case 'THREE':
      return anywhere(3);
    case 'ALL':
      return anywhere(Math.max(total, 1));
    case 'QUORUM':
    case 'SERIAL':
      return anywhere(majorityOf(total));
    case 'LOCAL_ONE':
      return [within(local, 1)];
    case 'LOCAL_QUORUM':
    case 'LOCAL_SERIAL':
      return [within(local, majorityOf(byDatacenter ? (replication.factors.get(local) ?? 0) : total))];
    case 'EACH_QUORUM':
      if (!byDatacenter) return anywhere(majorityOf(total));
      return [...factorsOf(replication)].map(([datacenter, factor]) => within(datacenter, majorityOf(factor)));
  }
}

/** A move to too few nodes must not stop requests before it ends. */
function attainable({ members, needed }: Demand): Demand {
  return { members, needed: Math.min(needed, members.length) };
}

function majorityOf(count: number): number {
  return (count >>> 1) + 1;
}

function countAmong(members: readonly Member[], demand: Demand): number {
  let count = 0;
  for (const member of members) if (demand.members.includes(member)) count++;
  return count;
}
