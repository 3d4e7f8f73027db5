/** By the wall clock: the most that each side does, its p99 at a load that both can bear, and our longest stall. */
import { chosen, type Options } from '../options.ts';
import { printTable, progress, ratio, reportFailure, type Row } from '../report.ts';
import type { Rig } from '../rig.ts';
import { best, measureCassandra, measureOurs, type Workload } from '../rounds.ts';
import { longestStalls, STALL_PROBE } from '../stalls.ts';
import { failures, type Measurement, perSecond, type Target, total } from '../target.ts';
import { coreWorkload } from './core.ts';

const WORKLOADS = ['insert', 'read', 'mix', 'slice-30'];
/** In lengths of a round at full speed. */
const PACED_ROUND = 2;
const LEAD_IN = 0.25;

interface Peer {
  readonly syncs: string;
  readonly workloads: readonly Workload[];
  readonly borrow: Rig['withWarmCassandra'];
}

/** One workload against one peer, at half of the slower side's most. */
interface Match {
  readonly workload: Workload;
  readonly peer?: Peer;
  readonly ourMost: number;
  readonly theirMost?: number;
  readonly rate: number;
}

export async function latency(rig: Rig): Promise<void> {
  const { options } = rig;
  const workloads = chosen(WORKLOADS, options).map((name) => ({
    ...coreWorkload(name, options.latencySeconds, options),
    table: `latency_${name.replace('-', '_')}`,
  }));
  const schedule = { roundsPerTurn: 2, ourTurns: 1, warmSeconds: options.latencyWarmSeconds, maxCassandraTurns: 1 };

  const theirMosts: { peer?: Peer; workload: Workload; theirMost?: number }[] = [];
  const peers = peersOf(rig, workloads);
  for (const peer of peers) {
    const measure = async (target: Target) => {
      await target.prepare(...peer.workloads);
      for (const [i, rounds] of (await measureCassandra(target, peer.workloads, schedule)).entries()) {
        theirMosts.push({ peer, workload: peer.workloads[i], theirMost: perSecond(best(rounds, perSecond)) });
      }
    };
    await peer.borrow(measure).catch(reportFailure);
  }

  const ours = new Map<Match, Measurement>();
  const measureOurSide = async (target: Target) => {
    await target.prepare(...workloads);
    for (const [i, rounds] of (await measureOurs(target, workloads, schedule)).entries()) {
      const [workload, ourMost] = [workloads[i], perSecond(total(rounds))];
      const others = theirMosts.filter((other) => other.workload === workload);
      for (const other of others.length > 0 ? others : [{ workload }]) {
        const match = { ...other, ourMost, rate: Math.min(ourMost, other.theirMost ?? ourMost) / 2 };
        ours.set(match, await paced(target, match));
      }
    }
    const loads = workloads.map((workload) => ({
      ...workload,
      rate: Math.max(...[...ours.keys()].filter((match) => match.workload === workload).map(({ rate }) => rate)),
    }));
    const stalls = await longestStalls(target, loads).catch(reportFailure);
    if (stalls) printTable("Latency: Cenotaph's longest event-loop stall in ms, beside flushes and compaction", stalls);
  };
  await rig.withCenotaph(measureOurSide, [], STALL_PROBE);

  const theirs = new Map<Match, Measurement>();
  for (const peer of peers) {
    const measure = async (target: Target) => {
      // A Cassandra that was frozen first catches up with its timers.
      await target.settle();
      for (const match of ours.keys()) if (match.peer === peer) theirs.set(match, await paced(target, match));
    };
    await peer.borrow(measure).catch(reportFailure);
  }
  const rows = [...ours].map(([match, run]) => row(match, run, theirs.get(match)));
  printTable('Latency: the most per second, and p99 at half of the lesser of the two', rows);
}

function peersOf(rig: Rig, workloads: readonly Workload[]): Peer[] {
  const wanted = (name: string, { peers }: Options) => peers?.includes(name) ?? true;
  const peers: Peer[] = [];
  const writing = workloads.filter(({ writes }) => writes);
  if (wanted('cassandra-batch', rig.options) && writing.length > 0) {
    peers.push({ syncs: 'Every write', workloads: writing, borrow: (use) => rig.withSyncingCassandra(use) });
  }
  if (wanted('cassandra', rig.options)) {
    peers.push({ syncs: 'Every 10 s', workloads, borrow: (use) => rig.withWarmCassandra(use) });
  }
  return peers;
}

async function paced(target: Target, { workload, rate }: Match): Promise<Measurement> {
  const job = (rounds: number) => ({ ...workload, rate, openLoop: true, seconds: rounds * workload.seconds });
  await target.run(job(LEAD_IN));
  const run = await target.run(job(PACED_ROUND));
  progress(`${target.name}, ${workload.name} at ${Math.round(rate)} a second: p99 ${run.p99Ms} ms`);
  if (workload.writes) await target.settle();
  return run;
}

function row({ workload, peer, ourMost, theirMost, rate }: Match, ours: Measurement, theirs?: Measurement): Row {
  return {
    Workload: workload.name,
    'Cassandra syncs': peer?.syncs,
    'Most per second': ourMost,
    Cassandra: theirMost,
    Ratio: ratio(ourMost, theirMost),
    'Equal load': rate,
    'p99 ms': ours.p99Ms,
    'Cassandra p99 ms': theirs?.p99Ms,
    'Ours over theirs': ratio(ours.p99Ms, theirs?.p99Ms),
    'Slowest ms': ours.maxMs,
    'Cassandra slowest ms': theirs?.maxMs,
    Failed: failures(ours),
    'Cassandra failed': theirs && failures(theirs),
  };
}
