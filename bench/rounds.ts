/** Throughput in rounds: all our measured rounds together, against the best of Cassandra's once it is warm. */
import { format, progress, ratio, reportFailure, type Row } from './report.ts';
import type { Sides } from './rig.ts';
import { failures, perCpuSecond, perSecond, total, type Job, type Measurement, type Target } from './target.ts';
import { repeat } from './timing.ts';

export interface TimedJob extends Job {
  readonly seconds: number;
}

export interface Workload extends TimedJob {
  readonly writes: boolean;
}

/** The workloads take turns. A turn is some rounds in a row, which share the work that they leave owing. */
export interface Schedule {
  readonly roundsPerTurn: number;
  readonly ourTurns: number;
  /** The least time for which Cassandra is warmed. */
  readonly warmSeconds: number;
  /** Its turns end sooner when the last two rounds agree. */
  readonly maxCassandraTurns: number;
}

export interface Round extends Measurement {
  readonly owedCpuSeconds: number;
}

const AGREEMENT = 0.05;

/** Returns the rounds of each workload. */
export async function measureOurs(target: Target, workloads: readonly Workload[], schedule: Schedule) {
  // Every workload runs before any is measured, so that the compiler has seen them all, as it would in service.
  await warm(target, workloads, 0);
  return takeTurns(target, workloads, schedule.ourTurns, schedule.roundsPerTurn, () => false);
}

export async function measureCassandra(target: Target, workloads: readonly Workload[], schedule: Schedule) {
  await warm(target, workloads, schedule.warmSeconds);
  return takeTurns(target, workloads, schedule.maxCassandraTurns, schedule.roundsPerTurn, agree);
}

export function best(rounds: readonly Round[], rate = perCpuSecond): Round {
  return rounds.reduce((a, b) => (rate(b) > rate(a) ? b : a));
}

export function comparison(ourRounds: readonly Round[], theirRounds: readonly Round[] | undefined): Row {
  const ours = total(ourRounds);
  const theirs = theirRounds && best(theirRounds);
  const owedCpuSeconds = ourRounds.reduce((sum, round) => sum + round.owedCpuSeconds, 0);
  return {
    'Ops per CPU-second': perCpuSecond(ours),
    Cassandra: theirs && perCpuSecond(theirs),
    Ratio: ratio(perCpuSecond(ours), theirs && perCpuSecond(theirs)),
    'Ops per second': perSecond(ours),
    'Cassandra per second': theirs && perSecond(theirs),
    'p99 ms': ours.p99Ms,
    'Cassandra p99 ms': theirs?.p99Ms,
    Owed: `${Math.round((100 * owedCpuSeconds) / ours.cpuSeconds)}%`,
    Failed: failures(ours),
    'Cassandra failed': theirs && failures(theirs),
    'Cassandra rounds': theirRounds && `${theirRounds.length}${agree(theirRounds) ? '' : ', unsettled'}`,
  };
}

/**
 * The jobs take turns, until each has run for its share of `leastSeconds`. What earlier suites ran counts, and a job
 * that is owed nothing gets half a round.
 */
export async function warm(target: Target, jobs: readonly TimedJob[], leastSeconds: number): Promise<void> {
  const isOwed = (job: Job) => target.secondsOf(job) < leastSeconds / jobs.length;
  for (let left = jobs; left.length > 0; left = left.filter(isOwed)) {
    for (const job of left) {
      const run = await target.run(isOwed(job) ? job : { ...job, seconds: job.seconds / 2 });
      progress(`${label(target, job)}, warming: ${format(perCpuSecond(run))} per CPU-second`);
    }
  }
  await target.settle();
  if (target.name === 'Cassandra') target.emptySettleCpuSeconds = await target.settle();
}

async function takeTurns(
  target: Target,
  workloads: readonly Workload[],
  turns: number,
  roundsPerTurn: number,
  isEnough: (rounds: readonly Round[]) => boolean,
): Promise<Round[][]> {
  const rounds = workloads.map((): Round[] => []);
  for (let count = 0; count < turns; count++) {
    for (const [i, workload] of workloads.entries()) {
      if (!isEnough(rounds[i])) rounds[i].push(...(await turn(target, workload, roundsPerTurn)));
    }
  }
  return rounds;
}

/** Some rounds in a row, each charged its share of the work that they leave owing. */
export async function turn(target: Target, workload: Workload, roundCount: number): Promise<Round[]> {
  const runs = await repeat(roundCount, () => target.run(workload));
  const owedByAll = workload.writes ? Math.max(0, (await target.settle()) - target.emptySettleCpuSeconds) : 0;
  const owedPerOperation = owedByAll / Math.max(1, total(runs).operations);
  return runs.map((run) => {
    const owedCpuSeconds = owedPerOperation * run.operations;
    const round = { ...run, owedCpuSeconds, cpuSeconds: run.cpuSeconds + owedCpuSeconds };
    const owed = `${format(owedCpuSeconds)} of ${format(round.cpuSeconds)} CPU-seconds were owed`;
    progress(`${label(target, workload)}: ${format(perCpuSecond(round))} per CPU-second; ${owed}`);
    return round;
  });
}

/** For tables with no column for failures: ours end the suite. A peer's are printed, and are not operations. */
export function whole<Run extends Measurement>(target: Target, run: Run): Run {
  if (run.firstError && (target.name === 'Cenotaph' || run.operations === 0)) throw new Error(run.firstError);
  return run;
}

export async function runWhole(target: Target, job: Job): Promise<Measurement> {
  return whole(target, await target.run(job));
}

function label(target: Target, { name, rows, limit, table }: Job): string {
  return `${target.name}, ${name} ${format(limit ?? rows)}${table ? ` in ${table}` : ''}`;
}

function agree(rounds: readonly Measurement[]): boolean {
  const [previous, last] = rounds.slice(-2).map(perCpuSecond);
  return rounds.length >= 2 && Math.abs(last / previous - 1) <= AGREEMENT;
}

/** Fills the workloads' tables on each side in turn, and returns the columns that compare them. */
export async function compare(sides: Sides, workloads: readonly Workload[], schedule: Schedule): Promise<Row[]> {
  const by = (measure: typeof measureOurs) => async (target: Target) => {
    await target.prepare(...workloads);
    return measure(target, workloads, schedule);
  };
  const ours = await sides.withCenotaph(by(measureOurs));
  const theirs = await sides.withWarmCassandra(by(measureCassandra)).catch(reportFailure);
  return ours.map((rounds, i) => comparison(rounds, theirs?.[i]));
}
