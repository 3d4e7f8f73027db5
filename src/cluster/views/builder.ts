/**
 * Writes the pointers of rows that were written without them. A first pass over the base table makes a view readable.
 * In a cluster a second completes it, once every write from before the view has settled. Another follows any loss of a
 * replica, which may have held the only copy of a pointer, or of the write for which one was deleted.
 */
import type { Consistency } from '../../base/consistency.ts';
import { ShortfallError, UnavailableError } from '../../base/errors.ts';
import { Signal } from '../../base/signal.ts';
import { nextTurn, nowSeconds } from '../../env/clock.ts';
import { EVERYTHING, Keys, type Span } from '../../rows/keys.ts';
import type { LiveRow, Verdict } from '../../rows/read.ts';
import { tablesOf } from '../../schema/schema.ts';
import type { Table } from '../../schema/table.ts';
import type { Local } from '../local.ts';
import type { ClusterState } from '../metadata/state.ts';
import { answer, RefusalError, type Verb } from '../net/verb.ts';
import type { Reads } from '../read/reads.ts';
import { READ_TIMEOUT_MS, TICK_MS } from '../timing.ts';
import type { Writes } from '../write/writes.ts';
import type { Pointers } from './pointers.ts';
import type { Pointer, Projection } from './projection.ts';

/** Answers with a stamp after which all the node's writes keep the view, once those before it have ended. */
const KEEPS_VIEW: Verb<string, number> = { name: 'keeps-view', timeoutMs: READ_TIMEOUT_MS, fenced: false };
const PAGE_ROWS = 1000;
const PAGE_BYTES = 2 ** 20;
const POLL_MS = 5;

type Progress = NonNullable<ClusterState['views']>;

export class Builder {
  private readonly progressed = new Signal();
  /** By view: the second pass that was called for, and the stamp that must settle before it. */
  private readonly horizons = new Map<string, { readonly call: number; readonly stamp: number }>();
  private isBusy = false;
  private isDue = false;
  private sawLoss = false;

  constructor(
    private readonly local: Local,
    private readonly reads: Reads,
    private readonly writes: Writes,
    private readonly pointers: Pointers,
    private readonly projections: () => ReadonlyMap<string, Projection>,
  ) {
    local.peers.handle(KEEPS_VIEW, async (id) => answer(await this.drainWrites(id)));
  }

  start(): void {
    const { metadata, background } = this.local;
    const step = (): void => {
      this.progressed.notify();
      this.noticeLoss();
      if (this.projections().size > 0) background.run(() => this.work());
    };
    metadata.watch(step);
    background.every(TICK_MS, step);
    step();
  }

  /** A view whose base has lost data needs another pass. */
  noticeLoss(): void {
    const { marks, topology } = this.local;
    const isLosing = marks.at.rebuilding.length > 0 || topology.members.some(({ status }) => status === 'removing');
    this.sawLoss = this.projections().size > 0 && (this.sawLoss || isLosing);
  }

  isReadable({ view }: Table): boolean {
    return this.progress[view!.incarnation] !== undefined;
  }

  /** A view that lacks rows is never shown. */
  async untilReadable(view: Table, consistency: Consistency): Promise<void> {
    const { env, background } = this.local;
    for (const startMs = env.clock.elapsedMs(); !this.isReadable(view);) {
      this.local.numberOf(view);
      if (env.clock.elapsedMs() - startMs >= READ_TIMEOUT_MS) {
        const message = `Operation timed out - the materialized view ${view.keyspace}.${view.name} is still being built`;
        throw new ShortfallError(message, 'read', consistency, 0, 1);
      }
      await Promise.race([this.progressed.wait(), background.sleep(TICK_MS)]);
    }
  }

  private get progress(): Progress {
    return this.local.metadata.state.views ?? {};
  }

  private async work(): Promise<void> {
    this.isDue = true;
    if (this.isBusy) return;
    this.isBusy = true;
    try {
      while (this.isDue) {
        this.isDue = false;
        await this.callForPasses();
        const outcomes = await Promise.allSettled([...this.projections().values()].map((view) => this.advance(view)));
        for (const outcome of outcomes) if (outcome.status === 'rejected' && !this.isDue) throw outcome.reason;
      }
    } finally {
      this.isBusy = false;
    }
  }

  private async callForPasses(): Promise<void> {
    const { marks, topology } = this.local;
    if (!this.sawLoss || topology.moving || marks.at.rebuilding.length > 0) return;
    await this.record((progress, epoch) => Object.fromEntries(Object.keys(progress).map((id) => [id, epoch])));
    this.sawLoss = false;
  }

  /** The first node that is up does the work. If two think that they are, it is merely done twice. */
  private async advance(projection: Projection): Promise<void> {
    const { local, horizons } = this;
    const id = projection.table.view!.incarnation;
    const call = this.progress[id] as Progress[string] | undefined;
    const { members } = local.topology;
    const alive = members.filter(local.liveness.isUp);
    if (call === true || alive.find(({ status }) => status === 'normal') !== local.self)
      return void horizons.delete(id);

    const ask = (asked: typeof members) =>
      Promise.all(asked.map(async (member) => (await local.peers.ask(member, KEEPS_VIEW, id)).value));
    const isComplete = call !== undefined || local.isAlone;
    if (call === undefined || local.isAlone) {
      await ask(alive);
    } else {
      if (alive.length < members.length) return;
      if (horizons.get(id)?.call !== call) horizons.set(id, { call, stamp: Math.max(...(await ask(members))) });
      if (local.marks.at.settled < horizons.get(id)!.stamp) return;
    }
    await this.pass(projection);
    horizons.delete(id);
    await this.record((progress, epoch) => (progress[id] === call ? { [id]: isComplete || epoch } : {}));
  }

  private async drainWrites(id: string): Promise<number> {
    const { marks, metadata, store, background } = this.local;
    if (!this.projections().has(id)) await metadata.refresh();
    if (!this.projections().has(id)) throw new RefusalError('The view is not known here');
    const stamp = marks.nextStamp();
    while (this.writes.oldestStamp() <= stamp) await background.sleep(POLL_MS);
    await store.barrier();
    return stamp;
  }

  private async pass(projection: Projection): Promise<void> {
    const { marks, env, background } = this.local;
    for (let rest: Span | undefined = EVERYTHING; rest; await nextTurn(env.clock)) {
      background.checkRunning();
      const span: Span = rest;
      const page = await atBestLevel((consistency) => this.scan(projection, span, consistency));
      const put = async (consistency: Consistency) =>
        this.writes.write(this.pointers.putting(page.pointers, marks.nextStamp()), consistency, 'UNLOGGED_BATCH');
      if (page.pointers.length > 0) await atBestLevel(put);
      rest = page.rest;
      if (!rest) return;
    }
  }

  private async scan(projection: Projection, span: Span, consistency: Consistency) {
    const table = projection.base;
    const page = { pointers: [] as Pointer[], rest: undefined as Span | undefined };
    let [rows, bytes] = [0, 0];
    const accept = (row: LiveRow): Verdict => {
      if (row.staticOnly) return 'continue';
      bytes += projection.pointExisting(row, projection.witnessesOf(row), page.pointers);
      if (++rows < PAGE_ROWS && bytes < PAGE_BYTES) return 'continue';
      page.rest = new Keys(table).remainder(span, row.key, false);
      return 'stop';
    };
    const now = nowSeconds(this.local.env.clock);
    await this.reads.read({ table, spans: [span], reversed: false, nowSeconds: now }, consistency, { accept });
    return page;
  }

  /** Also forgets the views that are gone. */
  private record(changes: (progress: Progress, epoch: number) => Progress): Promise<void> {
    return this.local.metadata.update((state) => {
      const changed = changes(state.views ?? {}, state.epoch);
      if (Object.keys(changed).length === 0) return state;
      const current = new Set(tablesOf(state.schema).map(({ view }) => view?.incarnation));
      const entries = Object.entries({ ...state.views, ...changed }).filter(([id]) => current.has(id));
      return { ...state, views: Object.fromEntries(entries) };
    });
  }
}

function atBestLevel<T>(request: (consistency: Consistency) => Promise<T>): Promise<T> {
  return request('QUORUM').catch((error: unknown) => {
    if (error instanceof UnavailableError) return request('ONE');
    throw error;
  });
}
