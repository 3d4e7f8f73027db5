/** Where each keyspace's rows lie under one state of the cluster. Everything is worked out on first use. */
import type { Slice } from '../../base/slice.ts';
import { beforeToken, EVERYTHING, firstEndingAfter, greater, isEmpty, lesser, type Span } from '../../rows/keys.ts';
import { replicationFromJson, replicationToJson } from '../../schema/json.ts';
import { type Replication, tablesOf } from '../../schema/schema.ts';
import type { Table } from '../../schema/table.ts';
import type { ClusterState, Member } from '../metadata/state.ts';
import { Owners } from './owners.ts';
import { Ring } from './ring.ts';

export interface Range extends Span {
  readonly owners: Owners;
}

export class Placement {
  /** In order, and covering every key. Neighbours have different owners. */
  readonly ranges: readonly Range[];

  constructor(current: Ring, replication: Replication, next: Ring, nextReplication: Replication, lenient?: boolean) {
    const tokens = [...new Set([...current.tokens, ...next.tokens].map(({ token }) => token))];
    const known = new Map<string, Owners>();
    const ranges: Range[] = [];
    const sameFactors =
      JSON.stringify(replicationToJson(replication)) === JSON.stringify(replicationToJson(nextReplication));
    for (const token of [...tokens.toSorted((a, b) => (a < b ? -1 : 1)), 2n ** 63n]) {
      const before = { replicas: current.replicas(token, replication), replication, lenient };
      const after = { replicas: next.replicas(token, nextReplication), replication: nextReplication };
      const names = [before, after].map(({ replicas }) =>
        replicas
          .map(({ id }) => id)
          .toSorted()
          .join(),
      );
      const moves = names[0] !== names[1] || !sameFactors;
      const owners = known.get(names.join(' ')) ?? new Owners(before, moves ? after : undefined);
      known.set(names.join(' '), owners);
      const from = ranges.at(-1)?.owners === owners ? ranges.pop()!.from : (ranges.at(-1)?.to ?? EVERYTHING.from);
      ranges.push({ from, to: beforeToken(token + 1n), owners });
    }
    this.ranges = ranges;
  }

  rangeOf(key: Slice): Range {
    const { ranges } = this;
    return ranges[ranges.length === 1 ? 0 : Math.min(firstEndingAfter(ranges, key), ranges.length - 1)];
  }

  ownersOf(key: Slice): Owners {
    return this.rangeOf(key).owners;
  }

  /** Cuts a span where its owners change. */
  split(span: Span): Range[] {
    const pieces = [];
    for (let i = firstEndingAfter(this.ranges, span.from); i < this.ranges.length; i++) {
      const { from, to, owners } = this.ranges[i];
      const piece = { from: greater(from, span.from), to: lesser(to, span.to), owners };
      if (isEmpty(piece)) break;
      pieces.push(piece);
    }
    return pieces;
  }

  where(test: (owners: Owners) => boolean): Range[] {
    return this.ranges.filter(({ owners }) => test(owners));
  }
}

export class Topology {
  /** The same objects for as long as the members do not change, since they are compared by identity. */
  readonly members: readonly Member[];
  readonly moving: boolean;
  private rings: { readonly current: Ring; readonly next: Ring } | undefined;
  private readonly byReplication: Map<string, Placement>;
  private readonly byKeyspace = new Map<string, Placement>();
  private byNumber: ReadonlyMap<number, Table> | undefined = undefined;

  constructor(
    readonly state: ClusterState,
    previous?: Topology,
  ) {
    const same = previous && JSON.stringify(previous.members) === JSON.stringify(state.members) ? previous : undefined;
    this.members = same?.members ?? state.members;
    this.rings = same?.rings;
    this.byReplication = same?.byReplication ?? new Map();
    this.moving = state.formerReplication.length > 0 || this.members.some(({ status }) => status !== 'normal');
  }

  get tables(): ReadonlyMap<number, Table> {
    return (this.byNumber ??= new Map(
      tablesOf(this.state.schema).map((table) => [this.state.numbers[table.id], table]),
    ));
  }

  /** The nodes that hold the data now. */
  get ring(): Ring {
    return this.bothRings().current;
  }

  /** The members that the move waits for. */
  get movers(): Member[] {
    const moved = [...this.state.schema.keyspaces.keys()].flatMap((name) => this.placementOf(name).ranges);
    const receivers = new Set(moved.flatMap(({ owners }) => (owners.all.length > 1 && owners.next?.replicas) || []));
    return this.members.filter(
      (member) => receivers.has(member) || member.status === 'joining' || member.status === 'leaving',
    );
  }

  member(id: string): Member | undefined {
    return this.members.find((member) => member.id === id);
  }

  /** The keyspace must exist. */
  placementOf(keyspace: string): Placement {
    let placement = this.byKeyspace.get(keyspace);
    if (placement === undefined) this.byKeyspace.set(keyspace, (placement = this.place(keyspace)));
    return placement;
  }

  private place(keyspace: string): Placement {
    const { replication } = this.state.schema.keyspaces.get(keyspace)!;
    const wanted = replicationToJson(replication);
    const former = this.state.formerReplication.find(([name]) => name === keyspace)?.[1] ?? wanted;
    const { lenient } = this.state;
    const key = JSON.stringify([former, wanted, lenient]);
    const here = (declared: Replication) => (lenient ? withinDatacenters(declared, this.members) : declared);
    const { current, next } = this.bothRings();
    const placement =
      this.byReplication.get(key) ??
      new Placement(current, here(replicationFromJson(former)), next, here(replication), lenient);
    this.byReplication.set(key, placement);
    return placement;
  }

  private bothRings(): { readonly current: Ring; readonly next: Ring } {
    return (this.rings ??= {
      current: new Ring(this.members.filter(({ status }) => status !== 'joining')),
      next: new Ring(this.members.filter(({ status }) => status === 'normal' || status === 'joining')),
    });
  }
}

/** Leaves out the data centres that have no member. If that is all of them, the members' take the largest factor. */
function withinDatacenters(replication: Replication, members: readonly Member[]): Replication {
  if (replication.strategy !== 'NetworkTopologyStrategy') return replication;
  const { factors } = replication;
  const present = [...factors].filter(([name]) => members.some(({ datacenter }) => datacenter === name));
  const standIns = members.map(({ datacenter }) => [datacenter, Math.max(...factors.values())] as const);
  return { ...replication, factors: new Map(present.length > 0 ? present : standIns) };
}
