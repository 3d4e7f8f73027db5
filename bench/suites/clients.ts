/** Many clients at once for a long time, through flushes and compactions. None should see a timeout. */
import { format, printTable, progress } from '../report.ts';
import type { Rig } from '../rig.ts';
import { perSecond } from '../target.ts';
import { residentMegabytes } from '../usage.ts';

const ROWS_PER_CLIENT = 10_000;

export async function clients(rig: Rig): Promise<void> {
  const { clients: workers, clientSeconds: seconds } = rig.options;
  const job = { name: 'clients', workers, seconds, rows: ROWS_PER_CLIENT, valueBytes: 100 };
  progress(`Cenotaph, ${workers} clients for ${seconds} s`);
  const row = await rig.withCenotaph(async (target) => {
    await target.prepare(job);
    const run = await target.run(job);
    return {
      Operations: run.operations,
      'Per second': perSecond(run),
      'p99 ms': run.p99Ms,
      'Slowest ms': run.maxMs,
      Timeouts: run.timeouts,
      'Other errors': run.errors,
      'Peak MB': residentMegabytes(target.nodes[0].pid).peak,
    };
  });
  printTable(`Clients: ${workers} connections for ${format(seconds)} s`, [row]);
}
