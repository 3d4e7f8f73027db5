/** Samples the nodes' resident memory, and judges whether it is flat. */
import { type Member, MEMORY_BUDGET_MIB } from './member.ts';

const SAMPLE_MS = 2000;
const PERIODS = 6;
const MAX_MIB = MEMORY_BUDGET_MIB + 300;
/** From the second period, when the caches have filled, to the last. */
const MAX_GROWTH = 1.2;
/** In a run of under ten minutes they are still filling. */
const MIN_SAMPLES = 600_000 / SAMPLE_MS;

/** The function that it returns ends the watch, and gives a line and a verdict for each node. */
export function watchMemory(members: readonly Member[]): () => { line: string; isFlat: boolean }[] {
  const samples = members.map((): number[] => []);
  const timer = setInterval(() => {
    for (const [i, member] of members.entries()) {
      const resident = member.process.running ? member.residentMiB : NaN;
      if (resident > 0) samples[i].push(resident);
    }
  }, SAMPLE_MS).unref();
  return () => {
    clearInterval(timer);
    return samples.map((all, i) => {
      const medians = Array.from({ length: PERIODS }, (_, period) =>
        median(all.slice((all.length * period) / PERIODS, (all.length * (period + 1)) / PERIODS)),
      );
      const peak = Math.max(...all);
      // A node that is restarted grows anew each time, so only its peak says anything.
      const isLevel = i > 0 || all.length < MIN_SAMPLES || medians[PERIODS - 1] <= medians[1] * MAX_GROWTH;
      return {
        line: `${members[i].name}: median MiB in each sixth ${medians.map(Math.round).join(', ')}; peak ${Math.round(peak)}`,
        isFlat: peak <= MAX_MIB && isLevel,
      };
    });
  };
}

function median(values: readonly number[]): number {
  return values.toSorted((a, b) => a - b)[values.length >> 1];
}
