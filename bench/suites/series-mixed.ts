/** The p99 of reads on an idle server, and while the same table takes writes at half the rate that it can. */
import { chosen } from '../options.ts';
import { format, printTable, ratio, type Row } from '../report.ts';
import type { Rig } from '../rig.ts';
import { runWhole } from '../rounds.ts';
import { type Contender, contenders, onEach } from '../series/contenders.ts';
import { fill, FRESH_ROWS, ingest, LENGTHS, reads, ROWS_PER_WRITE, samplesIn, WAYS } from '../series/jobs.ts';
import { perSecond, type Target } from '../target.ts';

const READS_PER_SECOND = 250;
/** Both make flushes, and so compactions, come every few seconds rather than every few minutes. */
const SMALL_MEMTABLES = ['--memory-budget', '32MiB'];
const FREQUENT_FLUSHES = 'WITH memtable_flush_period_in_ms = 1500';

export async function seriesMixed(rig: Rig): Promise<void> {
  const { seriesSeconds, seriesReadRows } = rig.options;
  const ways = chosen(WAYS, rig.options);

  async function measure(target: Target, { name, kind }: Contender): Promise<Row[]> {
    const tableOptions = kind === 'cassandra' ? FREQUENT_FLUSHES : '';
    const samples = { ...samplesIn('mixed', 'vehicles', Math.min(FRESH_ROWS, seriesReadRows)), tableOptions };
    const paced = (rounds: number) => ({
      ...reads(samples, LENGTHS[0], rounds * seriesSeconds),
      rate: READS_PER_SECOND,
    });
    await fill(target, samples);
    await target.settle();
    await runWhole(target, reads(samples, LENGTHS[0], seriesSeconds));
    const idle = await runWhole(target, paced(4));
    const rows = [];
    for (const way of ways) {
      const most = perSecond(await runWhole(target, ingest(samples, way, 2 * seriesSeconds)));
      const writing = { ...ingest(samples, way, 8 * seriesSeconds), rate: most / 2 };
      const both = Promise.all([runWhole(target, writing), runWhole(target, paced(8))]);
      const merged = await target.countMergedFiles(samples.table, both);
      const [written, busy] = await both;
      rows.push({
        Server: name,
        Written: way,
        'Most rows a second': most * ROWS_PER_WRITE[way],
        'Written meanwhile': perSecond(written) * ROWS_PER_WRITE[way],
        'Files compacted': kind === 'mongodb' ? undefined : merged,
        'Idle p99 ms': idle.p99Ms,
        'p99 ms': busy.p99Ms,
        Ratio: ratio(busy.p99Ms, idle.p99Ms),
        'Slowest ms': busy.maxMs,
      });
    }
    await target.settle();
    return rows;
  }

  const results = await onEach(contenders(rig), 'reads beside writes', measure, SMALL_MEMTABLES);
  const rows = ways.flatMap((_, i) => results.map(([, byWay]) => byWay[i]));
  printTable(`Series: ${format(READS_PER_SECOND)} reads a second of ${LENGTHS[0]} rows, beside writes`, rows);
}
