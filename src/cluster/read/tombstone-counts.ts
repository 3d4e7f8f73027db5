/** Asks one replica of each range how many tombstones Cassandra would scan there. */
import type { Consistency } from '../../base/consistency.ts';
import { compareSlices, Slice } from '../../base/slice.ts';
import { readSized } from '../../rows/cell.ts';
import type { Table } from '../../schema/table.ts';
import { CassandraTally, type Extent, type TallyRules } from '../../storage/tombstones/cassandra-tally.ts';
import { TombstoneWalk } from '../../storage/tombstones/walk.ts';
import type { Local } from '../local.ts';
import type { Member } from '../metadata/state.ts';
import { answer, type SpanJson, spansFromJson, spansToJson, type Verb } from '../net/verb.ts';
import type { Owners } from '../ring/owners.ts';

export interface TombstoneCount {
  readonly tombstones: number;
  readonly liveRows: number;
  /** Where the count ended, in base64: a partition's key, and the clustering values of a row. */
  readonly last?: { readonly partition: string; readonly names: readonly string[] };
}

interface CountArgs extends Omit<TallyRules, 'slices'> {
  readonly table: number;
  readonly spans: readonly SpanJson[];
  readonly cuts: readonly (Extent['cut'] | null)[];
  readonly slices?: readonly SpanJson[];
}

const COUNT: Verb<CountArgs, TombstoneCount> = { name: 'count-tombstones', timeoutMs: 60_000, fenced: true };

export class TombstoneCounts {
  constructor(private readonly local: Local) {
    local.peers.handle(COUNT, async (args) => answer(await this.countHere(args)));
  }

  async count(table: Table, extents: readonly Extent[], rules: TallyRules): Promise<TombstoneCount> {
    const { local } = this;
    const slices = rules.slices && spansToJson(rules.slices);
    let total: TombstoneCount = { tombstones: 0, liveRows: 0 };
    for (const [replica, share] of this.shares(table, extents)) {
      const { value } = await local.peers.ask(replica, COUNT, {
        ...rules,
        most: rules.most - total.tombstones,
        table: local.numberOf(table),
        spans: spansToJson(share),
        cuts: share.map(({ cut }) => cut ?? null),
        slices,
      });
      total = {
        tombstones: total.tombstones + value.tombstones,
        liveRows: total.liveRows + value.liveRows,
        last: value.last ?? total.last,
      };
      if (total.tombstones > rules.most) return { ...total, tombstones: rules.most + 1 };
    }
    return total;
  }

  /** What a failed read tells its client. */
  replicasNeeded(table: Table, partition: Slice, consistency: Consistency): number {
    const level = consistency === 'SERIAL' ? 'QUORUM' : consistency === 'LOCAL_SERIAL' ? 'LOCAL_QUORUM' : consistency;
    const { quorum } = this.local.reach(this.local.ownersOf(table, partition), level);
    return quorum.demands.reduce((sum, { needed }) => sum + needed, 0);
  }

  private shares(table: Table, extents: readonly Extent[]): Map<Member, Extent[]> {
    const placement = this.local.placementOf(table);
    const shares = new Map<Member, Extent[]>();
    for (const extent of extents) {
      for (const piece of placement.split(extent)) {
        const { cut } = extent;
        const replica = this.replicaAmong(piece.owners);
        const share = shares.get(replica) ?? [];
        share.push({ ...piece, cut: cut && compareSlices(piece[cut], extent[cut]) === 0 ? cut : undefined });
        shares.set(replica, share);
      }
    }
    return shares;
  }

  private replicaAmong(owners: Owners): Member {
    const { self, marks } = this.local;
    const alive = this.local.reach(owners, 'ONE').alive.filter((member) => owners.current.replicas.includes(member));
    if (alive.includes(self) && marks.at.rebuilding.length === 0) return self;
    return alive.find((member) => member !== self) ?? self;
  }

  private async countHere(args: CountArgs): Promise<TombstoneCount> {
    const { store, env } = this.local;
    const table = this.local.wholeTableOf(args.table);
    const tally = new CassandraTally(table, { ...args, slices: args.slices && spansFromJson(args.slices) });
    const walk = new TombstoneWalk(store, env.clock, table, tally);
    for (const [i, span] of spansFromJson(args.spans).entries()) {
      tally.begin({ ...span, cut: args.cuts[i] ?? undefined });
      await walk.walk(span);
      if (tally.isFull) break;
    }
    tally.endRow();
    const { tombstones, liveRows, lastPartition, lastNames } = tally;
    const names = [];
    for (let at = lastNames.start; at < lastNames.end && names.length < table.clustering.length;) {
      const name = new Slice();
      at = readSized(lastNames.view, at, name);
      names.push(name.toBuffer().toString('base64'));
    }
    const partition = lastPartition?.toBuffer().toString('base64');
    return { tombstones, liveRows, last: partition === undefined ? undefined : { partition, names } };
  }
}
