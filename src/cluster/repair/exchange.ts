/**
 * Brings two replicas to agree on a table's rows within a window of stamps. They compare Merkle trees from the root down,
 * and send the rows under what differs. Repair, settlement, catching up and the copying of ranges are all exchanges.
 */
import { Slice } from '../../base/slice.ts';
import { nowSeconds } from '../../env/clock.ts';
import type { Pacing } from '../../storage/rewrite/pace.ts';
import type { Local } from '../local.ts';
import type { Member } from '../metadata/state.ts';
import {
  answer,
  type Message,
  RefusalError,
  type SpanJson,
  spansFromJson,
  spansToJson,
  type Verb,
} from '../net/verb.ts';
import type { Range } from '../ring/topology.ts';
import { LONG_TIMEOUT_MS } from '../timing.ts';
import { NEEDS_NO_CONFIRMATION, NOBODY_WILL_CONFIRM, type Replica } from '../write/replica.ts';
import { childrenOf, depthFor, DIGEST_BYTES, type Outlook } from './merkle.ts';
import { SharedTrees } from './shared-trees.ts';
import { type Selection, Side } from './side.ts';
import { type Scope, STEP_WORK } from './table-scan.ts';

export interface Plan {
  readonly afterStamp: number;
  /** A later write may have replaced one within the window, so a limit leaves gaps that only a plan without one fills. */
  readonly upToStamp?: number;
  /** Otherwise rows only come from the peer. */
  readonly bothWays?: boolean;
  /** Takes rows that are synced too, which is how lost ones come back. */
  readonly heals?: boolean;
  readonly throttled?: boolean;
  /** In a round of settlement, the stamp that every replica has closed. */
  readonly closed?: number;
  readonly purgeableBefore?: number;
}

/** How a receiver takes a chunk. */
interface Terms {
  readonly heals: boolean;
  /** Whether the two replicas together are a quorum, so that the deletions need no more spreading. */
  readonly safe: boolean;
  readonly synced: number;
}

/** The rows that are to move between this replica and a peer. */
interface Transfer extends Omit<Terms, 'synced'> {
  readonly peer: Member;
  readonly table: number;
  readonly ranges: readonly Range[];
  readonly differing: Selection;
}

interface Opening extends Omit<Scope, 'spans'>, Outlook {
  readonly spans: SpanJson[];
  readonly throttled: boolean;
  readonly closed: number | undefined;
}

type Pulled = [isLast: boolean, synced: number];

const long = { timeoutMs: LONG_TIMEOUT_MS, fenced: true };
/** The tables that hold something stamped after this. */
export const FRESH: Verb<number, number[]> = { name: 'fresh', ...long };
const OPEN: Verb<[session: number, Opening], number> = { name: 'open-exchange', ...long };
/** The digests of the children of the selection. */
const DIGESTS: Verb<[session: number, depth: number, Selection], null> = { name: 'digests', ...long };
/** The first chunk is asked for by the selection, and each later one by its number. */
const PULL: Verb<[session: number, Selection | number], Pulled> = { name: 'pull', ...long };
const PUSH: Verb<Terms, null> = { name: 'push', ...long };
const CLOSE: Verb<number, null> = { name: 'close-exchange', ...long, fenced: false };

/** The oldest session gives way, since its peer may have died. */
const MAX_SESSIONS = 16;
/** Descending further does not pay once this share of this many nodes differs. */
const DENSE = { share: 0.9, nodes: 65_536 };
const MAX_SLICE_WORK = 64 * STEP_WORK;

export class Exchanges {
  /** The sizes of the rows that this node's own exchanges have moved. */
  readonly moved = { receivedBytes: 0, sentBytes: 0 };
  private readonly sessions = new Map<string, Side>();
  private readonly trees: SharedTrees;
  private readonly pacing: Pacing;

  constructor(
    private readonly local: Local,
    private readonly replica: Replica,
  ) {
    const { peers } = local;
    this.trees = new SharedTrees(local.marks);
    this.pacing = { clock: local.env.clock, sliceWork: MAX_SLICE_WORK, spentMs: 0 };
    peers.handle(FRESH, (afterStamp) => {
      if (local.marks.at.rebuilding.length > 0) throw new RefusalError('The node is being rebuilt from other replicas');
      return answer(this.freshTables(afterStamp));
    });
    peers.handle(OPEN, ([session, opening], _, from) => answer(this.open(`${from} ${session}`, opening)));
    peers.handle(DIGESTS, async ([session, depth, { level, nodes }], _, from) => {
      const digests = await this.session(from, session).digests(depth, { level: level + 1, nodes: childrenOf(nodes) });
      this.session(from, session);
      return answer(null, Slice.of(digests));
    });
    peers.handle(PULL, async ([session, which], _, from) => {
      const { changes, isLast, synced } = await this.session(from, session).chunk(which);
      this.session(from, session);
      return answer<Pulled>([isLast, synced], changes);
    });
    peers.handle(PUSH, (terms, changes, from) => this.take(changes, from, terms));
    peers.handle(CLOSE, (session, _, from) => {
      this.sessions.delete(`${from} ${session}`);
      return answer(null);
    });
  }

  freshTables(afterStamp: number): number[] {
    const { store, topology } = this.local;
    return [...topology.tables]
      .filter(([, table]) => store.countStamped(table, afterStamp) > 0)
      .map(([number]) => number);
  }

  async run(peer: Member, table: number, ranges: readonly Range[], plan: Plan): Promise<void> {
    if (ranges.length === 0) return;
    const { local } = this;
    const { peers, self } = local;
    const { afterStamp, upToStamp = Number.MAX_VALUE, throttled = false, purgeableBefore = 0, heals = false } = plan;
    const { closed, bothWays = false } = plan;
    const outlook = { nowSeconds: closed ? Math.floor(closed / 1e6) : nowSeconds(local.env.clock), purgeableBefore };
    const own = new Side(
      local,
      { table, spans: ranges, afterStamp, upToStamp },
      outlook,
      throttled,
      this.trees.of(closed),
      this.pacing,
    );
    const safe = ranges.every(
      ({ owners }) => owners.isSafeWith([self, peer], self) && owners.isSafeWith([self, peer], peer),
    );
    const session = local.marks.nextStamp();
    try {
      const opening = { ...own.scope, spans: spansToJson(ranges), ...outlook, throttled, closed };
      const size = (await peers.ask(peer, OPEN, [session, opening])).value;
      const differing =
        size === 0 || own.size === 0 ? { level: 0, nodes: [0] } : await this.compare(peer, session, own, size);
      if (differing.nodes.length === 0) return;
      const transfer = { peer, table, ranges, differing, heals, safe };
      // Each direction is a scan by another node, so they run side by side.
      await together(size > 0 && this.pull(transfer, session), bothWays && own.size > 0 && this.push(transfer, own));
    } finally {
      peers.tell(peer, CLOSE, session);
    }
  }

  private async compare(peer: Member, session: number, own: Side, peerSize: number): Promise<Selection> {
    const depth = depthFor(Math.max(own.size, peerSize));
    let differing: Selection = { level: 0, nodes: [0] };
    for (let pays = true; pays && differing.level < depth;) {
      const children = { level: differing.level + 1, nodes: childrenOf(differing.nodes) };
      const [ours, { bytes }] = await Promise.all([
        own.digests(depth, children),
        this.local.peers.ask(peer, DIGESTS, [session, depth, differing]),
      ]);
      const theirs = bytes.toBuffer();
      const pairs = children.nodes
        .map((node, i) => ({
          node,
          a: ours.readBigInt64BE(DIGEST_BYTES * i),
          b: theirs.readBigInt64BE(DIGEST_BYTES * i),
        }))
        .filter(({ a, b }) => a !== b);
      const dense = children.nodes.length >= DENSE.nodes && pairs.length >= DENSE.share * children.nodes.length;
      // Where one side is empty, every row beneath has to travel anyway.
      pays = !dense && pairs.some(({ a, b }) => a !== 0n && b !== 0n);
      differing = { level: children.level, nodes: pairs.map(({ node }) => node) };
    }
    return differing;
  }

  /** The peer reads each chunk while this node writes the one before. */
  private async pull({ peer, table, ranges, differing, heals, safe }: Transfer, session: number): Promise<void> {
    const ask = (which: Selection | number) => this.local.peers.ask(peer, PULL, [session, which]);
    for (let next = ask(differing), number = 1; ; number++) {
      const { value, bytes } = await next;
      const [isLast, synced] = value;
      this.checkOwners(table, ranges);
      this.moved.receivedBytes += bytes.length;
      const taking = this.take(bytes, peer.id, { heals, safe, synced });
      if (isLast) return together(taking);
      next = ask(number);
      await together(taking, next);
    }
  }

  private async push({ peer, table, ranges, differing, heals, safe }: Transfer, own: Side): Promise<void> {
    for (let isLast = false, number = 0; !isLast; number++) {
      const chunk = await own.chunk(number || differing);
      isLast = chunk.isLast;
      this.local.wholeTableOf(table);
      this.checkOwners(table, ranges);
      this.moved.sentBytes += chunk.changes.length;
      if (chunk.changes.length > 0)
        await this.local.peers.ask(peer, PUSH, { heals, safe, synced: chunk.synced }, chunk.changes);
    }
  }

  /** A replica that has given up a range misses its deletions from then on. */
  private checkOwners(table: number, ranges: readonly Range[]): void {
    const placement = this.local.placementOf(this.local.tableOf(table));
    if (ranges.some(({ from, owners }) => placement.ownersOf(from) !== owners))
      throw new RefusalError('The ring changed during the repair');
  }

  private take(changes: Slice, from: string, { heals, safe, synced }: Terms): Promise<Message<null>> {
    const ticket = safe ? NEEDS_NO_CONFIRMATION : NOBODY_WILL_CONFIRM;
    if (!heals) return this.replica.copy(changes, from, ticket);
    // The sender had every deletion that may be purged here, or else these rows could be older than one.
    if (synced < this.local.marks.at.settled) throw new RefusalError('The rows were read before the latest settlement');
    return this.replica.apply(changes, from, ticket);
  }

  private open(name: string, opening: Opening): number {
    const { sessions } = this;
    const side = new Side(
      this.local,
      { ...opening, spans: spansFromJson(opening.spans) },
      opening,
      opening.throttled,
      this.trees.of(opening.closed),
      this.pacing,
    );
    this.local.wholeTableOf(opening.table);
    sessions.set(name, side);
    if (sessions.size > MAX_SESSIONS) sessions.delete(sessions.keys().next().value!);
    return side.size;
  }

  private session(from: string, session: number): Side {
    const side = this.sessions.get(`${from} ${session}`);
    if (side === undefined) throw new RefusalError('The exchange has lapsed');
    this.local.wholeTableOf(side.scope.table);
    return side;
  }
}

/** Unlike `Promise.all`, it leaves nothing running when it fails. */
async function together(...tasks: (Promise<unknown> | false)[]): Promise<void> {
  for (const outcome of await Promise.allSettled(tasks.filter((task) => task instanceof Promise))) {
    if (outcome.status === 'rejected') throw outcome.reason;
  }
}
