/** Which nodes hold a token. Drivers work this out for themselves, so it must be exactly Cassandra's answer. */
import type { Replication } from '../../schema/schema.ts';
import type { Member } from '../metadata/state.ts';

export interface RingToken {
  readonly token: bigint;
  readonly member: Member;
}

export class Ring {
  /** In order. Each ends the range that it owns. */
  readonly tokens: readonly RingToken[];

  constructor(readonly members: readonly Member[]) {
    this.tokens = members
      .flatMap((member) => member.tokens.map((token) => ({ token: BigInt(token), member })))
      .toSorted((a, b) => (a.token < b.token ? -1 : 1));
  }

  /** The token's replicas, in the order of the ring. */
  replicas(token: bigint, replication: Replication): Member[] {
    const pickers = this.pickers(replication);
    const wanted = [...pickers.values()].reduce((sum, picker) => sum + picker.missing, 0);
    const replicas: Member[] = [];
    const first = this.indexOf(token);
    for (let i = 0; i < this.tokens.length && replicas.length < wanted; i++) {
      const { member } = this.tokens[(first + i) % this.tokens.length];
      const picker = pickers.get(replication.strategy === 'NetworkTopologyStrategy' ? member.datacenter : '');
      if (!replicas.includes(member) && picker?.takes(member)) replicas.push(member);
    }
    return replicas;
  }

  private indexOf(token: bigint): number {
    let low = 0;
    for (let high = this.tokens.length; low < high;) {
      const middle = (low + high) >>> 1;
      if (this.tokens[middle].token < token) low = middle + 1;
      else high = middle;
    }
    return low;
  }

  private pickers(replication: Replication): Map<string, Picker> {
    if (replication.strategy !== 'NetworkTopologyStrategy') {
      const factor = replication.strategy === 'SimpleStrategy' ? replication.factor : 1;
      return new Map([['', new Picker(Math.min(factor, this.members.length), Infinity)]]);
    }
    return new Map(
      [...replication.factors].map(([datacenter, factor]) => {
        const local = this.members.filter((member) => member.datacenter === datacenter);
        const racks = new Set(local.map(({ rack }) => rack)).size;
        return [datacenter, new Picker(Math.min(factor, local.length), factor - racks)];
      }),
    );
  }
}

/** Takes one data centre's replicas, from a rack that has one already only as often as there are too few racks. */
class Picker {
  private readonly racks = new Set<string>();

  constructor(
    public missing: number,
    private repeats: number,
  ) {}

  takes({ rack }: Member): boolean {
    if (this.missing === 0 || (this.racks.has(rack) && this.repeats-- <= 0)) return false;
    this.racks.add(rack);
    this.missing--;
    return true;
  }
}
