/** nodetool's commands on latencies and hot partitions. */
import type { Percentiles } from '../../diagnostics/metrics/histogram.ts';
import type { SamplerName } from '../../diagnostics/metrics/sampler.ts';
import { printable } from '../../diagnostics/printable.ts';
import { SetupError } from '../../server/setting-kinds.ts';
import { wholeNumber } from '../flags.ts';
import { align } from '../output.ts';
import type { ResultOf, Tool } from './tool.ts';

/** One that is not measured reads NaN, so that the others keep their places. */
type HistogramColumn = readonly [title: string, unit: string, values: Percentiles | undefined, digits: number];

const ROWS = { p50: '50%', p75: '75%', p95: '95%', p98: '98%', p99: '99%', min: 'Min', max: 'Max' };
const MICROS = '(micros)';
const SAMPLING_MS = 10_000;

const FREQUENCY = ['Table', 'Partition', 'Count', '+/-'];
const SAMPLES: Readonly<Record<SamplerName, readonly [title: string, headings: string[]]>> = {
  READS: ['Frequency of reads by partition', FREQUENCY],
  WRITES: ['Frequency of writes by partition', FREQUENCY],
  LOCAL_READ_TIME: ['Longest read query times', ['Query', 'Microseconds']],
  READ_ROW_COUNT: ['Partitions read with the most rows', ['Table', 'Partition', 'Rows']],
  READ_TOMBSTONE_COUNT: ['Partitions read with the most tombstones', ['Table', 'Partition', 'Tombstones']],
  READ_SSTABLE_COUNT: ['Partitions read with the most sstables', ['Table', 'Partition', 'SSTables']],
  WRITE_SIZE: ['Max mutation size by partition', ['Table', 'Partition', 'Bytes']],
};

export function addTrafficCommands({ add, ask, show }: Tool): void {
  add('tablehistograms [keyspace] [table]', "show percentiles of a table's latencies and partitions")
    .alias('cfhistograms')
    .action(async (first?: string, second?: string) => {
      const [keyspace, ...tables] =
        first === undefined ? [] : second === undefined ? first.split('.') : [first, second];
      await show(await ask('tablehistograms', { keyspace, tables }), (all) => all.flatMap(formatTable));
    });
  add('proxyhistograms', 'show percentiles of the latencies of the requests that the node coordinates').action(
    async () => show(await ask('proxyhistograms', {}), formatProxy),
  );
  add('toppartitions [arguments...]', 'sample the busiest partitions: [keyspace table] [milliseconds], with * for all')
    .alias('profileload')
    .option('-s <N>', 'how many partitions to keep track of', wholeNumber(), 256)
    .option('-k <N>', 'how many to list', wholeNumber(), 10)
    .option('-a <SAMPLERS>', `some of ${Object.keys(SAMPLES).join(',')}`)
    .action(async (args: string[], { s, k, a }: { s: number; k: number; a?: string }) => {
      const duration = args.length % 2 === 1 ? args.at(-1)! : String(SAMPLING_MS);
      if (args.length > 3 || !/^\d+$/.test(duration)) throw new SetupError('Expected [keyspace table] [milliseconds]');
      const [keyspace, table] = args.length < 2 ? [] : args.map((name) => (name === '*' ? undefined : name));
      const samplers = a?.split(',').map((name) => name.trim().toUpperCase() as SamplerName);
      const asked = { keyspace, tables: table ? [table] : [], durationMs: Number(duration), capacity: s, top: k };
      await show(await ask('toppartitions', { ...asked, samplers }), (all) => all.map(formatSamples).join('\n\n'));
    });
}

function formatTable(table: ResultOf<'tablehistograms'>[number]): string[] {
  return formatHistograms(`${table.keyspace}/${table.table}`, 18, [
    ['Read Latency', MICROS, table.readMicros, 2],
    ['Write Latency', MICROS, table.writeMicros, 2],
    ['SSTables', '', table.sstables, 2],
    ['Partition Size', '(bytes)', table.partitionBytes, 0],
    ['Cell Count', '', table.partitionCells, 0],
  ]);
}

function formatProxy(latencies: ResultOf<'proxyhistograms'>): string[] {
  return formatHistograms('proxy', 19, [
    ['Read Latency', MICROS, latencies.readMicros, 2],
    ['Write Latency', MICROS, latencies.writeMicros, 2],
    ['Range Latency', MICROS, latencies.rangeMicros, 2],
    ['CAS Read Latency', MICROS, undefined, 2],
    ['CAS Write Latency', MICROS, latencies.casWriteMicros, 2],
    ['View Write Latency', MICROS, undefined, 2],
  ]);
}

function formatHistograms(name: string, width: number, columns: readonly HistogramColumn[]): string[] {
  const line = (first: string, cell: (column: HistogramColumn) => string): string =>
    first.padEnd(10) + columns.map((column) => cell(column).padStart(width)).join('');
  const rows = (Object.keys(ROWS) as (keyof Percentiles)[]).map((key) =>
    line(ROWS[key], ([, , values, digits]) => (values?.[key] ?? NaN).toFixed(digits)),
  );
  return [`${name} histograms`, line('Percentile', ([title]) => title), line('', ([, unit]) => unit), ...rows, ''];
}

function formatSamples({ sampler, samples }: ResultOf<'toppartitions'>[number]): string {
  const [title, headings] = SAMPLES[sampler];
  if (samples.length === 0) return `${title}:\n   Nothing recorded during sampling period...`;
  const rows = samples.map(({ table, value, count, error }) => {
    const cells = [table, printable(value), String(count), String(error)];
    return cells.slice(headings[0] === 'Table' ? 0 : 1).slice(0, headings.length);
  });
  return [`${title}:`, ...align([headings, ...rows], ' ')].join('\n');
}
