/** The bytes that a row of a time series takes in data files, once flushed and compacted. */
import { combinations } from '../options.ts';
import { format, printTable, type Row } from '../report.ts';
import type { Rig } from '../rig.ts';
import { columns, contenders, onEach } from '../series/contenders.ts';
import { DATA_SETS, fill, samplesIn, WAYS } from '../series/jobs.ts';

export async function seriesDisk(rig: Rig): Promise<void> {
  const { seriesRows } = rig.options;
  const cases = combinations(DATA_SETS, WAYS, rig.options);
  const results = await onEach(contenders(rig), 'disk', async (target, { kind }) => {
    const sizes = new Map<string, number>();
    const bytesPerRow = [];
    for (const [dataSet, wanted] of cases) {
      // MongoDB stores no write times, so the way makes no difference to it, and single writes would take minutes.
      const way = kind === 'mongodb' ? 'batches' : wanted;
      const samples = samplesIn(`disk_${way}`, dataSet, seriesRows);
      const known = sizes.get(samples.table);
      if (known === undefined) await fill(target, samples, way);
      const bytes = known ?? (await target.compact(samples.table));
      sizes.set(samples.table, bytes);
      bytesPerRow.push(bytes / seriesRows);
    }
    return bytesPerRow;
  });
  const rows = cases.map(([dataSet, way], i): Row => ({
    Data: dataSet,
    Written: way,
    ...columns(results, 'lower', (sizes) => sizes[i]),
  }));
  printTable(`Series: bytes a row in data files, of ${format(seriesRows)} rows`, rows);
}
