/** A month of readings that expire after a week: what stays on disk, what reads take, and how often bytes are rewritten. */
import { execFile } from 'node:child_process';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';
import { chosen } from '../options.ts';
import { printTable, progress, ratio, type Row } from '../report.ts';
import type { Rig } from '../rig.ts';
import { samplesIn } from '../series/jobs.ts';
import type { Outcome, Plan, Sample } from '../series/simulation.ts';

const SIMULATION = fileURLToPath(new URL('../series/simulation.ts', import.meta.url));
const GRACE_SECONDS: Readonly<Record<string, number>> = { 'short-grace': 3600, 'default-grace': 864_000 };
const TTL_DAYS = 7;
/** The load generator's. */
const SAMPLES_PER_SERIES = 2000;

export async function seriesDays(rig: Rig): Promise<void> {
  const { days, vehicles, nodeFlags } = rig.options;
  const job = { name: 'list', ...samplesIn('days', 'vehicles', vehicles * SAMPLES_PER_SERIES) };
  const trips = await rig.withCenotaph((target) => target.load<Sample[][]>('list-samples', job));

  async function simulate(dayCount: number, graceSeconds: number): Promise<Outcome> {
    progress(`Cenotaph, ${dayCount} days with gc_grace_seconds = ${graceSeconds}`);
    const running = promisify(execFile)(process.execPath, [...nodeFlags, '--import', 'tsx', SIMULATION]);
    const plan: Plan = { days: dayCount, ttlDays: TTL_DAYS, graceSeconds, trips };
    running.child.stdin?.end(JSON.stringify(plan));
    return JSON.parse((await running).stdout) as Outcome;
  }

  // Nothing has expired yet, so the merged file holds live rows and nothing else.
  const { compactedBytesPerRow } = await simulate(TTL_DAYS - 1, GRACE_SECONDS['default-grace']);
  const summary: Row[] = [];
  for (const name of chosen(Object.keys(GRACE_SECONDS), rig.options)) {
    const outcome = await simulate(days, GRACE_SECONDS[name]);
    const rows = outcome.days.map((day, i) => ({
      Day: i + 1,
      'Live rows': day.liveRows,
      Files: day.files,
      'Most disk over live': ratio(day.mostBytesPerLiveRow, compactedBytesPerRow),
      'Newest 30, µs': day.newestMicros,
      '300 in a row, µs': day.sliceMicros,
    }));
    printTable(`Series: by day, with gc_grace_seconds = ${GRACE_SECONDS[name]}`, rows);
    const steady = outcome.days.slice(TTL_DAYS);
    const third = Math.ceil(steady.length / 3);
    const drift = (read: 'newestMicros' | 'sliceMicros') => {
      const sum = (some: typeof steady) => some.reduce((micros, day) => micros + day[read], 0);
      return ratio(sum(steady.slice(-third)), sum(steady.slice(0, third)));
    };
    summary.push({
      Grace: name,
      'Live bytes a row': compactedBytesPerRow,
      'Most disk over live': ratio(Math.max(...steady.map((day) => day.mostBytesPerLiveRow)), compactedBytesPerRow),
      'Drift, newest 30': drift('newestMicros'),
      'Drift, 300': drift('sliceMicros'),
      'Bytes flushed': outcome.flushedBytes,
      'Bytes compacted': outcome.compactedBytes,
      Rewrites: outcome.compactedBytes / outcome.flushedBytes,
    });
  }
  printTable(`Series: ${days} days with a TTL of ${TTL_DAYS}, after the first expiry`, summary);
}
