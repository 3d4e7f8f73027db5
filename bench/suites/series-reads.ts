/** Reads of 30 and of 300 rows of a time series, from memory and from disk: their cost, and one client's wait. */
import { combinations, type Options } from '../options.ts';
import { printTable, type Row } from '../report.ts';
import type { Rig } from '../rig.ts';
import { columns, type Contender, contenders, onEach, throughput } from '../series/contenders.ts';
import { DATA_SETS, fill, FRESH_ROWS, LENGTHS, reads, type Samples, samplesIn } from '../series/jobs.ts';
import { perCpuSecond, type Target } from '../target.ts';

const PLACES = ['memory', 'disk'];
const CLIENTS = ['decoding', 'counting'] as const;
/** Leaves a block cache several times smaller than even the compressed rows. */
const SMALL_BUDGET = ['--memory-budget', '1MiB'];

type Medians = Record<(typeof CLIENTS)[number], number>;

export async function seriesReads(rig: Rig): Promise<void> {
  const { options } = rig;
  const rates: Row[] = [];
  const waits: Row[] = [];
  for (const [dataSet, place] of combinations(DATA_SETS, PLACES, options)) {
    const rows = place === 'disk' ? options.seriesReadRows : Math.min(FRESH_ROWS, options.seriesReadRows);
    const samples = samplesIn(`reads_${place}`, dataSet, rows);
    const results = await onEach(contenders(rig), `reads of ${dataSet} from ${place}`, async (target, contender) => {
      await fill(target, samples);
      if (place === 'disk') await moveToDisk(target, contender, samples);
      else if (target.dataFiles(samples.table).length > 0) throw new Error(`${contender.name} has flushed the rows`);
      return measure(target, contender, samples, options);
    });
    const where = { Data: dataSet, From: place };
    for (const [i, length] of LENGTHS.entries()) {
      rates.push({ ...where, Rows: length, ...columns(results, 'higher', (result) => result.rates[i]) });
    }
    for (const client of CLIENTS) {
      const cells = results.map(
        ([{ name }, { medians }]) => [name, shortAndLong(medians.map((ms) => ms[client]))] as const,
      );
      waits.push({ ...where, Client: client, ...Object.fromEntries(cells) });
    }
  }
  printTable('Series: reads per CPU-second', rates);
  printTable(`Series: one client's median ms for ${LENGTHS.join(' and ')} rows`, waits);
}

/** Cassandra keeps no blocks in its own memory, and a restart would cost it its compiled code. */
async function moveToDisk(target: Target, { kind }: Contender, { table }: Samples): Promise<void> {
  await target.settle();
  if (kind === 'cassandra') return;
  const [node] = target.nodes;
  await node.stop();
  await node.start(kind === 'cenotaph' ? SMALL_BUDGET : []);
  if (kind === 'cenotaph' && target.dataFiles(table).length === 0) throw new Error('The rows were not flushed');
}

async function measure(target: Target, contender: Contender, samples: Samples, { seriesSeconds }: Options) {
  const rates = [];
  for (const length of LENGTHS) {
    rates.push(perCpuSecond(await throughput(target, contender, reads(samples, length, seriesSeconds))));
  }
  const job = { name: 'one client', ...samples, lengths: LENGTHS, seconds: seriesSeconds };
  return { rates, medians: await target.load<Medians[]>('time-samples', job) };
}

function shortAndLong([short, long]: readonly number[]): string {
  return `${short.toFixed(3)}, ${long.toFixed(3)} (${(long / short).toFixed(2)}x)`;
}
