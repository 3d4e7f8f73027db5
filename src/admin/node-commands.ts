/** The commands that show this node's own state and traffic. */
import * as v from 'valibot';
import {
  combine,
  countOf,
  difference,
  type Distribution,
  NOTHING,
  percentilesOf,
} from '../diagnostics/metrics/histogram.ts';
import { repairedBytes } from '../diagnostics/metrics/table-stats.ts';
import { RELEASE_VERSION } from '../system/versions.ts';
import type { Activity, Traffic } from './api.ts';
import { command } from './module.ts';
import type { AdminServices } from './services.ts';

const DISTRIBUTION = v.object({ counts: v.array(v.number()), sum: v.number() });
const CURSOR = v.object({ elapsedMs: v.number(), reads: DISTRIBUTION, writes: DISTRIBUTION });

export function nodeCommands(services: AdminServices) {
  const { node, requests } = services;
  const { micros } = requests;
  const show = <Result>(run: () => Result) => command({ access: 'read', whileDrained: true, takes: {}, run });
  const commands = {
    version: show(() => ({ release: RELEASE_VERSION })),
    info: show(() => infoOf(services)),
    tpstats: show(() => poolsOf(services)),
    netstats: show(() => ({
      mode: node.local.background.stopped ? 'DRAINED' : (ownMember(services)?.status ?? 'decommissioned').toUpperCase(),
      moving: node.local.topology.moving,
      rebuildingTables: node.local.marks.at.rebuilding.length,
      hintedNodes: node.hints.targets.size,
      ...node.exchanges.moved,
    })),
    proxyhistograms: show(() => ({
      readMicros: percentilesOf(micros.read.recent),
      writeMicros: percentilesOf(combine([micros.plain.recent, micros.counter.recent])),
      rangeMicros: percentilesOf(micros.range.recent),
      casWriteMicros: percentilesOf(micros.conditional.recent),
    })),
    activity: command({
      access: 'read',
      takes: { after: v.optional(v.pipe(v.string(), v.parseJson(), CURSOR)) },
      run: ({ after }) => activityOf(services, after),
    }),
  };
  return { commands };
}

function ownMember({ node: { local } }: AdminServices) {
  return local.topology.member(local.id);
}

function infoOf(services: AdminServices) {
  const { node, env, requests, takesClients } = services;
  const { store, local } = node;
  const self = ownMember(services);
  const { heapUsed, heapTotal, external } = process.memoryUsage();
  const sstables = [...store.catalog.byNumber.values()].flatMap((table) => table.sstables);
  const settledStamp = local.background.stopped ? local.marks.at.settled : node.settledStamp();
  const repaired = repairedBytes(sstables, settledStamp);
  return {
    hostId: local.id,
    gossipActive: !local.background.stopped,
    nativeTransportActive: !local.background.stopped && takesClients(),
    loadBytes: store.diskBytes,
    uptimeSeconds: Math.floor((env.clock.elapsedMs() - requests.startedAtMs) / 1000),
    heapUsedBytes: heapUsed,
    heapTotalBytes: heapTotal,
    offHeapBytes: external,
    datacenter: self?.datacenter,
    rack: self?.rack,
    state: self?.status,
    blockCacheBytes: store.cache.sizeBytes,
    percentRepaired: sstables.length === 0 ? 100 : (100 * repaired) / store.diskBytes,
    tokens: self?.tokens ?? [],
  };
}

/** There are no thread pools, so each stands for the work that Cassandra's of that name does. */
function poolsOf({ node, requests: { micros } }: AdminServices) {
  const { compactor, flusher } = node.store;
  const pool = (CompletedTasks: number, ActiveTasks = 0, PendingTasks = 0, blocked = false, TotalBlockedTasks = 0) => ({
    ActiveTasks,
    PendingTasks,
    CompletedTasks,
    CurrentlyBlockedTasks: Number(blocked),
    TotalBlockedTasks,
  });
  const flushing = Math.min(flusher.running, 1);
  const ThreadPools = {
    ReadStage: pool(countOf(micros.read) + countOf(micros.range)),
    MutationStage: pool(countOf(micros.plain) + countOf(micros.conditional), 0, 0, flusher.isFull, flusher.stalls),
    CounterMutationStage: pool(countOf(micros.counter)),
    CompactionExecutor: pool(compactor.totals.completed, compactor.active.size, compactor.waiting().length),
    MemtableFlushWriter: pool(flusher.completed, flushing, flusher.running - flushing),
  };
  return { ThreadPools };
}

function activityOf({ requests, env }: AdminServices, after?: v.InferOutput<typeof CURSOR>): Activity {
  const { read, range, plain, conditional, counter } = requests.micros;
  const elapsedMs = env.clock.elapsedMs();
  const now = { elapsedMs, reads: combine([read, range]), writes: combine([plain, conditional, counter]) };
  // A cursor from before a restart is ahead of the counts.
  const fits =
    after && after.elapsedMs < elapsedMs && after.reads.sum <= now.reads.sum && after.writes.sum <= now.writes.sum;
  const before = fits ? after : { elapsedMs: requests.startedAtMs, reads: NOTHING, writes: NOTHING };
  const traffic = (period: Distribution): Traffic => {
    const { p50, p99 } = percentilesOf(period);
    return {
      perSecond: (1000 * countOf(period)) / (elapsedMs - before.elapsedMs || 1),
      p50Micros: p50,
      p99Micros: p99,
    };
  };
  return {
    atMs: env.clock.nowMs(),
    reads: traffic(difference(now.reads, before.reads)),
    writes: traffic(difference(now.writes, before.writes)),
    cursor: JSON.stringify(now),
  };
}
