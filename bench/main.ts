/** `npm run bench`: runs the chosen suites and prints their tables. */
import { cpus, totalmem } from 'node:os';
import { parseOptions } from './options.ts';
import { format } from './report.ts';
import { Rig } from './rig.ts';
import { clients } from './suites/clients.ts';
import { core } from './suites/core.ts';
import { deletes } from './suites/deletes.ts';
import { footprint } from './suites/footprint.ts';
import { queue } from './suites/queue.ts';

/** Core comes first, since it warms Cassandra for the others. */
const SUITES: Record<string, (rig: Rig) => Promise<void>> = { core, queue, deletes, clients, footprint };

const options = parseOptions(Object.keys(SUITES));
// Exit handlers end the servers and remove their data, and a bare signal would skip them.
for (const signal of ['SIGINT', 'SIGTERM']) process.once(signal, () => process.exit(1));

console.log(`${cpus().length} x ${cpus()[0].model}, ${format(totalmem() / 2 ** 30)} GiB, Node ${process.version}`);
const rig = new Rig(options);
try {
  for (const [name, suite] of Object.entries(SUITES)) if (options.suites.includes(name)) await suite(rig);
} catch (error) {
  console.error(error instanceof Error ? error.message : error);
  process.exitCode = 1;
} finally {
  await rig.close();
}
