/** Three of the core workloads through each driver, version of the protocol and compression, and over TLS. */
import { fileURLToPath } from 'node:url';
import { javaScenario, PYTHON, setup } from '../../test/clients/install.ts';
import { DriverProcess } from '../drivers/driver-process.ts';
import { combinations } from '../options.ts';
import { printTable, reportFailure, type Row } from '../report.ts';
import type { Rig, Sides } from '../rig.ts';
import { compare } from '../rounds.ts';
import type { Job } from '../target.ts';
import { coreWorkload } from './core.ts';

const WORKLOADS = ['insert', 'read', 'slice-30'];
/** The other drivers' programs take no percentiles, which would show their own queues. */
const NO_LATENCIES = { 'p99 ms': undefined, 'Cassandra p99 ms': undefined };

const program = (name: string) => fileURLToPath(new URL(`../drivers/${name}`, import.meta.url));

export async function interfaces(rig: Rig): Promise<void> {
  setup();
  using java = new DriverProcess('Java', javaScenario('4.19.4', program('Load.java')));
  using python = new DriverProcess('Python', [PYTHON, program('load.py')]);
  using node = new DriverProcess('Node', [process.execPath, program('load.mjs')]);
  // gocql and the Node driver speak v4 at most, and v5 has no Snappy.
  const all: Record<string, Partial<Job>> = {
    'gocql-v4': {},
    'gocql-v4-snappy': { compression: 'snappy' },
    'java-v4-lz4': { driver: java, protocol: 4, compression: 'lz4' },
    'java-v5': { driver: java, protocol: 5 },
    'java-v5-lz4': { driver: java, protocol: 5, compression: 'lz4' },
    'python-v5': { driver: python, protocol: 5 },
    'node-v4': { driver: node, protocol: 4 },
    'gocql-v4-tls-login': { tls: rig.credentials.forClient() },
  };
  const { interfaceSeconds, interfaceWarmSeconds } = rig.options;
  const cases = combinations(Object.keys(all), WORKLOADS, rig.options).map(([way, name]) => ({
    ...coreWorkload(name, interfaceSeconds, rig.options),
    ...all[way],
    way,
    // Inserts have a table each, so that no interface pays to compact what another wrote.
    table: `${name === 'insert' ? way : all[way].tls ? 'guarded' : 'shared'}_${name}`.replaceAll('-', '_'),
  }));

  async function measure(sides: Sides, workloads: typeof cases): Promise<Row[]> {
    if (workloads.length === 0) return [];
    const warmSeconds = (interfaceWarmSeconds * workloads.length) / cases.length;
    const rows = await compare(sides, workloads, { roundsPerTurn: 2, ourTurns: 1, warmSeconds, maxCassandraTurns: 1 });
    return workloads.map(({ way, name }, i) => ({ Interface: way, Workload: name, ...rows[i], ...NO_LATENCIES }));
  }

  const [plain, guarded] = [false, true].map((wanted) => cases.filter(({ tls }) => Boolean(tls) === wanted));
  const rows = [
    ...((await measure(rig, plain).catch(reportFailure)) ?? []),
    ...((await measure(rig.guarded, guarded).catch(reportFailure)) ?? []),
  ];
  if (rows.length > 0) printTable('Interfaces', rows);
}
