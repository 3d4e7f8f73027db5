/** Ten times as much data as our memory budget, in wide rows of many types, with a skewed choice of keys. */
import { format, printTable, reportFailure } from '../report.ts';
import type { Rig } from '../rig.ts';
import { comparison, type Round, turn, warm, type Workload } from '../rounds.ts';
import type { Target } from '../target.ts';

const TIMES_THE_BUDGET = 10;
/** A little under the mean of the values in a row of bench/load/orders.go. */
const ROW_BYTES = 800;
const REHEARSAL_SHARE = 0.1;
const MAX_LOAD_SECONDS = 3600;
const ROUNDS = 2;

/** The mix comes last, so that the reads meet the files of the load. */
const WORKLOADS = [
  { name: 'order-read', workers: 256, writes: false },
  { name: 'order-slice', workers: 64, writes: false },
  { name: 'order-mix', workers: 256, writes: true },
];

export async function large(rig: Rig): Promise<void> {
  const { largeBudget, largeSeconds: seconds, largeWarmSeconds } = rig.options;
  const rows = Math.ceil((TIMES_THE_BUDGET * largeBudget * 2 ** 20) / ROW_BYTES);

  const by = (warmSeconds: number) => async (target: Target) => {
    // A server warms on a table of its own, so that a longer warming leaves the measured one no worse.
    const rehearsal = { table: 'rehearsed_orders', rows: Math.ceil(rows * REHEARSAL_SHARE), seconds };
    await load(target, rehearsal);
    await warm(
      target,
      WORKLOADS.map((workload) => ({ ...workload, ...rehearsal })),
      warmSeconds,
    );
    const orders = { table: 'orders', rows, seconds };
    const rounds = [await load(target, orders)];
    const diskBytes = target.dataBytes(orders.table);
    for (const workload of WORKLOADS) rounds.push(await turn(target, { ...workload, ...orders }, ROUNDS));
    return { rounds, diskBytes };
  };
  const ours = await rig.withCenotaph(by(0), ['--memory-budget', `${largeBudget}MiB`]);
  const theirs = await rig.withWarmCassandra(by(largeWarmSeconds)).catch(reportFailure);

  const names = ['order-load', ...WORKLOADS.map(({ name }) => name)];
  printTable(
    `Large: ${format(rows)} orders, with a memory budget of ${largeBudget} MiB`,
    names.map((name, i) => ({ Workload: name, ...comparison(ours.rounds[i], theirs?.rounds[i]) })),
  );
  const [[{ bytes = 0 }]] = ours.rounds;
  printTable('Large: the data, once loaded', [
    {
      'MiB of values': bytes / 2 ** 20,
      'MiB of data files': ours.diskBytes / 2 ** 20,
      "Cassandra's": theirs && theirs.diskBytes / 2 ** 20,
    },
  ]);
}

async function load(target: Target, table: Pick<Workload, 'table' | 'rows'>): Promise<Round[]> {
  const workload = { ...table, name: 'order-load', workers: 256, writes: true, seconds: MAX_LOAD_SECONDS };
  await target.load('prepare', workload);
  return turn(target, workload, 1);
}
