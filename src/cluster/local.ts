/** What every part of a node works with. */
import type { Consistency } from '../base/consistency.ts';
import { InvalidRequestError, ShortfallError } from '../base/errors.ts';
import type { Slice } from '../base/slice.ts';
import type { Env } from '../env/env.ts';
import type { Table } from '../schema/table.ts';
import type { Store } from '../storage/store.ts';
import type { Background } from './background.ts';
import type { Marks } from './marks.ts';
import type { Metadata } from './metadata/metadata.ts';
import type { Member } from './metadata/state.ts';
import type { Liveness } from './net/liveness.ts';
import type { Peers } from './net/peers.ts';
import { RefusalError } from './net/verb.ts';
import type { Owners, Quorum } from './ring/owners.ts';
import type { Placement, Topology } from './ring/topology.ts';

export class Local {
  /** As it last was, if it has left the cluster. */
  self: Member;

  constructor(
    readonly env: Env,
    readonly id: string,
    readonly store: Store,
    readonly metadata: Metadata,
    readonly marks: Marks,
    readonly peers: Peers,
    readonly liveness: Liveness,
    readonly background: Background,
  ) {
    this.self = metadata.topology.member(id)!;
    metadata.watch(() => (this.self = metadata.topology.member(id) ?? this.self));
  }

  get topology(): Topology {
    return this.metadata.topology;
  }

  /** Whether this node is the whole cluster. */
  get isAlone(): boolean {
    const { members } = this.topology;
    return members.length === 1 && members[0] === this.self;
  }

  numberOf(table: Table): number {
    const number = this.metadata.state.numbers[table.id];
    if (number === undefined) throw new InvalidRequestError(`table ${table.name} does not exist`);
    return number;
  }

  /** The table that a peer means. */
  tableOf(number: number): Table {
    const table = this.topology.tables.get(number);
    if (table === undefined) throw new RefusalError('The table was dropped or truncated');
    return table;
  }

  /** Like `tableOf`, for a table that this replica is asked to show. */
  wholeTableOf(number: number): Table {
    if (this.marks.at.rebuilding.includes(number))
      throw new RefusalError('The table is being rebuilt from other replicas');
    return this.tableOf(number);
  }

  placementOf(table: Table): Placement {
    this.numberOf(table);
    return this.topology.placementOf(table.keyspace);
  }

  ownersOf(table: Table, key: Slice): Owners {
    return this.placementOf(table).ownersOf(key);
  }

  /** The owners that are up. Throws unless they can meet the level. */
  reach(owners: Owners, consistency: Consistency): { readonly quorum: Quorum; readonly alive: readonly Member[] } {
    const quorum = owners.quorum(consistency, this.self.datacenter);
    const alive = owners.all.filter(this.liveness.isUp);
    quorum.checkAvailable(alive);
    return { quorum, alive };
  }

  /** Runs a request again if it fell short because replicas knew of a newer placement, which they have sent meanwhile. */
  async acrossFences<T>(attempt: () => Promise<T>): Promise<T> {
    for (;;) {
      const { fence } = this.metadata.state;
      try {
        return await attempt();
      } catch (error) {
        if (!(error instanceof ShortfallError) || this.metadata.state.fence === fence) throw error;
      }
    }
  }
}
