/** Vector search. Asking for more rows than the ten wanted buys recall on either server, so each traces a curve. */
import { format, printTable, progress, ratio } from '../report.ts';
import type { Rig } from '../rig.ts';
import { best, measureCassandra, measureOurs, type Round } from '../rounds.ts';
import { failures, perCpuSecond, total, type Measurement, type Target } from '../target.ts';

const LIMITS = [10, 30, 100];
const RECALLS = [0.8, 0.9, 0.95, 0.99];
const IN_FLIGHT = 16;
const FLOAT_BYTES = 4;

export async function vectors(rig: Rig): Promise<void> {
  const { vectors: count, dimensions, featureRoundSeconds, vectorWarmSeconds } = rig.options;
  const job = { name: 'vector', rows: count, valueBytes: dimensions * FLOAT_BYTES, workers: IN_FLIGHT, writes: false };
  const workloads = LIMITS.map((limit) => ({ ...job, limit, seconds: 2 * featureRoundSeconds }));
  const schedule = { roundsPerTurn: 1, ourTurns: 1, warmSeconds: vectorWarmSeconds, maxCassandraTurns: 2 };
  const by = (measure: typeof measureOurs, pick: (rounds: Round[]) => Measurement) => async (target: Target) => {
    progress(`${target.name}, loading vectors`);
    const loadCpuSeconds = await target.prepare(job);
    return { loadCpuSeconds, curve: (await measure(target, workloads, schedule)).map(pick) };
  };
  const ours = await rig.withCenotaph(by(measureOurs, total));
  const theirs = await rig.withWarmCassandra(by(measureCassandra, best));

  const curves = ours.curve.map((run, i) => ({
    LIMIT: LIMITS[i],
    Recall: run.recall,
    'Searches per CPU-second': perCpuSecond(run),
    Failed: failures(run),
    'Cassandra recall': theirs?.curve[i].recall,
    Cassandra: theirs && perCpuSecond(theirs.curve[i]),
    'Cassandra failed': theirs && failures(theirs.curve[i]),
  }));
  printTable(`Vectors: the ten nearest among ${format(count)} of ${dimensions} dimensions`, curves);
  const atEqualRecall = RECALLS.map((recall) => {
    const [our, their] = [ours, theirs].map((side) => side && fastestWith(recall, side.curve));
    return {
      'Recall at least': recall,
      'Searches per CPU-second': our ?? 'not reached',
      Cassandra: theirs && (their ?? 'not reached'),
      Ratio: ratio(our, their),
    };
  });
  printTable('Vectors: at equal recall', atEqualRecall);
  printTable('Vectors: loading, indexing and flushing', [
    { 'CPU-seconds': ours.loadCpuSeconds, Cassandra: theirs?.loadCpuSeconds },
  ]);
}

function fastestWith(leastRecall: number, curve: readonly Measurement[]): number | undefined {
  const rates = curve.filter(({ recall = 0 }) => recall >= leastRecall).map(perCpuSecond);
  return rates.length > 0 ? Math.max(...rates) : undefined;
}
