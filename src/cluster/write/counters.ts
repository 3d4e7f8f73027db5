/**
 * Counters. Each replica that leads an increment keeps its own running total, as one element of the column, and a read
 * adds the elements up. An element's timestamp starts at the time of its first increment and then counts them, so the
 * latest total wins and a copy that arrives twice does nothing. A deletion outranks every total that was begun before
 * it, even one whose leader has not heard of it, and the counter starts again from zero.
 */
import type { Consistency } from '../../base/consistency.ts';
import { ClusterError, messageOf } from '../../base/errors.ts';
import { Slice } from '../../base/slice.ts';
import { nowSeconds } from '../../env/clock.ts';
import { Keys } from '../../rows/keys.ts';
import { MutationBuilder } from '../../rows/mutation.ts';
import type { Increment } from '../coordinator.ts';
import type { Local } from '../local.ts';
import type { Member } from '../metadata/state.ts';
import { DONE, type Message, RefusalError, type Verb } from '../net/verb.ts';
import { WRITE_TIMEOUT_MS } from '../timing.ts';
import { unknownOutcome, type Writes } from './writes.ts';

type IncrementJson = readonly [
  table: number,
  partition: string,
  clustering: string[] | 'static',
  column: number,
  delta: string,
];

const LEAD: Verb<[Consistency, IncrementJson[]], null> = {
  name: 'increment',
  timeoutMs: 2 * WRITE_TIMEOUT_MS,
  fenced: true,
};

interface Shard {
  readonly total: bigint;
  readonly clock: number;
}

export class Counters {
  private readonly path: Buffer;
  private readonly builder = new MutationBuilder();
  /** The shards that are on their way to the disk, which the next increment builds on without waiting. */
  private readonly writing = new Map<string, Shard>();

  constructor(
    private readonly local: Local,
    private readonly writes: Writes,
  ) {
    this.path = Buffer.from(local.id.replaceAll('-', '').slice(-16), 'hex');
    local.peers.handle(LEAD, ([consistency, increments]) => this.lead(increments, consistency));
  }

  async increment(increments: readonly Increment[], consistency: Consistency): Promise<void> {
    const { local } = this;
    const byLeader = new Map<Member, IncrementJson[]>();
    for (const { table, partition, clustering, column, delta } of increments) {
      const leader = this.leaderOf({ table, partition }, consistency);
      const names = clustering === 'static' ? clustering : clustering.map((value) => value.toString('base64'));
      if (!byLeader.has(leader)) byLeader.set(leader, []);
      byLeader
        .get(leader)!
        .push([local.numberOf(table), partition.toBuffer().toString('base64'), names, column.id, String(delta)]);
    }
    try {
      await Promise.all(Array.from(byLeader, ([leader, some]) => local.peers.ask(leader, LEAD, [consistency, some])));
    } catch (error) {
      throw error instanceof ClusterError ? unknownOutcome(messageOf(error), 'COUNTER', consistency) : error;
    }
  }

  private leaderOf({ table, partition }: Pick<Increment, 'table' | 'partition'>, consistency: Consistency): Member {
    const { local } = this;
    const owners = local.ownersOf(table, partition);
    const candidates = local
      .reach(owners, consistency)
      .alive.filter((member) => owners.current.replicas.includes(member));
    const distance = (member: Member): number =>
      member === local.self ? 0 : member.datacenter === local.self.datacenter ? 1 : 2;
    return candidates.toSorted((a, b) => distance(a) - distance(b))[0];
  }

  /** The leader's own copy is durable before any other has it, so it never counts from a total that it has lost. */
  private lead(increments: readonly IncrementJson[], consistency: Consistency): Promise<Message<null>> {
    const { local, writes, writing } = this;
    const now = nowSeconds(local.env.clock);
    const stamp = local.marks.nextStamp();
    const builder = this.builder.begin(stamp, now);
    const shards = new Map<string, Shard>();
    for (const json of increments) {
      const { table, partition, clustering, column, delta } = this.fromJson(json);
      const name = JSON.stringify(json.slice(0, -1));
      const known = shards.get(name) ?? writing.get(name) ?? this.stored({ table, partition, clustering, column }, now);
      const { total, clock } = known ?? { total: 0n, clock: stamp };
      const shard = { total: BigInt.asIntN(64, total + delta), clock: clock + 1 };
      const value = Buffer.allocUnsafe(8);
      value.writeBigInt64BE(shard.total);
      shards.set(name, shard);
      builder.using(table, shard.clock, 0);
      builder.row(partition, clustering);
      builder.element(column, this.path, value);
    }
    const mutation = builder.finish();
    for (const [name, shard] of shards) writing.set(name, shard);
    return writes.holding(mutation.stamp, async () => {
      await local.store.write(writes.number(mutation)).finally(() => {
        for (const [name, shard] of shards) if (writing.get(name) === shard) writing.delete(name);
      });
      if (!local.isAlone) await writes.coordinate(mutation, consistency, 'COUNTER');
      return DONE;
    });
  }

  private fromJson([number, key, names, columnId, delta]: IncrementJson): Increment {
    const table = this.local.wholeTableOf(number);
    const column = table.columns.find(({ id, kind }) => id === columnId && (kind === 'regular' || kind === 'static'));
    if (column === undefined) throw new RefusalError('The column was dropped');
    const clustering = names === 'static' ? names : names.map((name) => Buffer.from(name, 'base64'));
    return { table, partition: Slice.of(Buffer.from(key, 'base64')), clustering, column, delta: BigInt(delta) };
  }

  private stored({ table, partition, clustering, column }: Omit<Increment, 'delta'>, now: number): Shard | undefined {
    const keys = new Keys(table);
    const span = clustering === 'static' ? keys.under(partition) : keys.rows(partition, clustering);
    let shard: Shard | undefined;
    this.local.store.readAtOnce(
      { table, spans: [span], reversed: false, nowSeconds: now },
      {
        accept: (row) => {
          const own = row.elements(column).find(({ path }) => path.equals(this.path));
          if (own) shard = { total: own.value.readBigInt64BE(), clock: Number(own.timestamp) };
          return 'stop';
        },
      },
    );
    return shard;
  }
}
