/** `npm run bench`: runs the chosen suites and prints their tables. */
import { cpus, totalmem } from 'node:os';
import { parseOptions } from './options.ts';
import { format, progress, reportFailure } from './report.ts';
import { Rig } from './rig.ts';

/**
 * Core and cluster come first of their kinds, since they warm Cassandra for the others. Latency follows the series,
 * which warm the Cassandra that syncs.
 */
const SUITES: Record<string, () => Promise<(rig: Rig) => Promise<void>>> = {
  core: async () => (await import('./suites/core.ts')).core,
  interfaces: async () => (await import('./suites/interfaces.ts')).interfaces,
  ycsb: async () => (await import('./suites/ycsb.ts')).ycsb,
  queue: async () => (await import('./suites/queue.ts')).queue,
  deletes: async () => (await import('./suites/deletes.ts')).deletes,
  clients: async () => (await import('./suites/clients.ts')).clients,
  footprint: async () => (await import('./suites/footprint.ts')).footprint,
  embedded: async () => (await import('./suites/embedded.ts')).embedded,
  features: async () => (await import('./suites/features.ts')).features,
  'feature-deletes': async () => (await import('./suites/deletes.ts')).featureDeletes,
  vectors: async () => (await import('./suites/vectors.ts')).vectors,
  shell: async () => (await import('./suites/shell.ts')).shell,
  copy: async () => (await import('./suites/copy.ts')).copy,
  doctor: async () => (await import('./suites/doctor.ts')).doctor,
  tools: async () => (await import('./suites/tools.ts')).tools,
  'series-disk': async () => (await import('./suites/series-disk.ts')).seriesDisk,
  'series-reads': async () => (await import('./suites/series-reads.ts')).seriesReads,
  'series-mixed': async () => (await import('./suites/series-mixed.ts')).seriesMixed,
  'series-ingest': async () => (await import('./suites/series-ingest.ts')).seriesIngest,
  'series-pipeline': async () => (await import('./suites/series-ingest.ts')).seriesPipeline,
  latency: async () => (await import('./suites/latency.ts')).latency,
  large: async () => (await import('./suites/large.ts')).large,
  'series-days': async () => (await import('./suites/series-days.ts')).seriesDays,
  cluster: async () => (await import('./suites/core.ts')).cluster,
  'cluster-deletes': async () => (await import('./suites/deletes.ts')).clusterDeletes,
  claims: async () => (await import('./suites/claims.ts')).claims,
  idle: async () => (await import('./suites/idle.ts')).idle,
  repair: async () => (await import('./suites/repair.ts')).repair,
};

const options = parseOptions(Object.keys(SUITES));
// Exit handlers end the servers and remove their data, and a bare signal would skip them.
for (const signal of ['SIGINT', 'SIGTERM']) process.once(signal, () => process.exit(1));

console.log(`${cpus().length} x ${cpus()[0].model}, ${format(totalmem() / 2 ** 30)} GiB, Node ${process.version}`);
const rig = new Rig(options);
for (const [name, load] of Object.entries(SUITES)) {
  if (!options.suites.includes(name)) continue;
  progress(`Suite ${name}`);
  await load()
    .then((suite) => suite(rig))
    .catch(reportFailure);
}
await rig.close();
progress('Done');
