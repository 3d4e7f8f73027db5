/** `npm run bench`: runs the chosen suites and prints their tables. */
import { cpus, totalmem } from 'node:os';
import { parseOptions } from './options.ts';
import { format } from './report.ts';
import { Rig } from './rig.ts';
import { claims } from './suites/claims.ts';
import { clients } from './suites/clients.ts';
import { cluster, core } from './suites/core.ts';
import { clusterDeletes, deletes, featureDeletes } from './suites/deletes.ts';
import { features } from './suites/features.ts';
import { footprint } from './suites/footprint.ts';
import { idle } from './suites/idle.ts';
import { queue } from './suites/queue.ts';
import { repair } from './suites/repair.ts';
import { vectors } from './suites/vectors.ts';

/** Core and cluster come first of their kinds, since they warm Cassandra for the others. */
const SUITES: Record<string, (rig: Rig) => Promise<void>> = {
  core,
  queue,
  deletes,
  clients,
  footprint,
  features,
  'feature-deletes': featureDeletes,
  vectors,
  cluster,
  'cluster-deletes': clusterDeletes,
  claims,
  idle,
  repair,
};

const options = parseOptions(Object.keys(SUITES));
// Exit handlers end the servers and remove their data, and a bare signal would skip them.
for (const signal of ['SIGINT', 'SIGTERM']) process.once(signal, () => process.exit(1));

console.log(`${cpus().length} x ${cpus()[0].model}, ${format(totalmem() / 2 ** 30)} GiB, Node ${process.version}`);
const rig = new Rig(options);
for (const [name, suite] of Object.entries(SUITES)) {
  try {
    if (options.suites.includes(name)) await suite(rig);
  } catch (error) {
    // The other suites go on, since warming Cassandra again would take minutes.
    console.error(`${name} failed:`, error instanceof Error ? error.message : error);
    process.exitCode = 1;
  }
}
await rig.close();
