/** The embedded API, from the built package: starting, creating tables, isolating tests, and what cycles leave behind. */
import { execFileSync } from 'node:child_process';
import { readdirSync } from 'node:fs';
import { setTimeout } from 'node:timers/promises';
import { setFlagsFromString } from 'node:v8';
import { runInNewContext } from 'node:vm';
import { Client } from 'cassandra-driver';
import type { start as Start } from '../../src/embedded/index.ts';
import { printTable, progress, ratio, type Row } from '../report.ts';
import type { Rig } from '../rig.ts';
import { elapsedMs, median, repeat } from '../timing.ts';

const PACKAGE = new URL('../../dist/index.js', import.meta.url).href;
const TURNS = 21;
const TABLES = 100;
const ROWS_A_TABLE = 1000;
const KEYSPACE = "CREATE KEYSPACE embedded WITH replication = {'class': 'SimpleStrategy', 'replication_factor': 3}";
const CREATES = Array.from(
  { length: TABLES },
  (_, i) => `CREATE TABLE embedded.t${i} (p int, c int, v text, PRIMARY KEY (p, c))`,
);
const SCHEMA = [KEYSPACE, ...CREATES].join(';');

const FIRST_ANSWER = `
  const startMs = performance.now();
  const db = await (await import(${JSON.stringify(PACKAGE)})).start();
  await db.execute('SELECT release_version FROM system.local');
  console.log(performance.now() - startMs);
  await db.stop();`;

export async function embedded(rig: Rig): Promise<void> {
  const { start } = (await import(PACKAGE)) as { start: typeof Start };
  progress('Starts');
  const inNewProcess = () => Number(execFileSync(process.execPath, ['--input-type=module', '-e', FIRST_ANSWER]));
  printTable('Embedded: starting', [
    await sample('Import to first answer', inNewProcess, 7),
    await sample('A further start()', () => timeStart(start, {})),
    await sample('A further start({ nodes: 3 })', () => timeStart(start, { nodes: 3 })),
    await sample(`start({ schema }) with ${TABLES} tables`, () => timeStart(start, { schema: SCHEMA }), 5),
  ]);

  progress('Tables');
  const db = await start();
  const ours = await createTables(db.host, db.port).finally(db.stop);
  const theirs = await rig.withFreshCassandra(({ nodes: [{ launch }] }) => createTables(launch.host, launch.port));
  printTable(`Embedded: ${TABLES} tables created through cassandra-driver`, [
    { 'Cenotaph ms': ours, 'Cassandra ms': theirs, Ratio: ratio(theirs, ours) },
  ]);

  progress('Isolation');
  const rows = [...(await isolation(start, 1)), ...(await isolation(start, 3))];
  printTable(`Embedded: ${TABLES} tables of ${ROWS_A_TABLE} rows`, rows);

  progress('Cycles');
  printTable('Embedded: start, write, read and stop', await cycles(start, rig.options.quick ? 100 : 1000));
}

async function sample(Measure: string, once: () => number | Promise<number>, turns = TURNS): Promise<Row> {
  const times = await repeat(turns, once);
  return { Measure, 'Median ms': median(times), 'Worst ms': Math.max(...times) };
}

async function timeStart(start: typeof Start, options: Parameters<typeof Start>[0]): Promise<number> {
  const starting = Promise.resolve().then(() => start(options));
  const ms = await elapsedMs(() => starting);
  await (await starting).stop();
  return ms;
}

/** The driver has its defaults, so after each statement it waits for schema agreement and reads the new schema. */
async function createTables(host: string, port: number): Promise<number> {
  const client = new Client({ contactPoints: [`${host}:${port}`], localDataCenter: 'datacenter1' });
  try {
    await client.execute(KEYSPACE);
    return await elapsedMs(async () => {
      for (const create of CREATES) await client.execute(create);
    });
  } finally {
    await client.shutdown();
  }
}

/** Before each control every table is full, and has just been written to. */
async function isolation(start: typeof Start, nodes: number): Promise<Row[]> {
  const db = await start({ schema: SCHEMA, nodes: nodes > 1 ? nodes : undefined });
  const write = async (count: number): Promise<void> => {
    for (let table = 0; table < TABLES; table++) {
      const insert = `INSERT INTO embedded.t${table} (p, c, v) VALUES (?, ?, ?)`;
      await Promise.all(Array.from({ length: count }, (_, i) => db.execute(insert, [i % 50, i, 'x'.repeat(100)])));
    }
  };
  try {
    await write(ROWS_A_TABLE);
    const on = nodes === 1 ? 'one node' : `${nodes} nodes`;
    const rows = [await sample(`snapshot(), ${on}`, () => write(1).then(() => elapsedMs(db.snapshot)))];
    const full = await db.snapshot();
    const restore = () => db.restore(full);
    const afterWrites = async (control: () => Promise<void>): Promise<number> => {
      await restore();
      await write(1);
      return elapsedMs(control);
    };
    rows.push(await sample(`restore(), ${on}`, () => afterWrites(restore)));
    rows.push(await sample(`reset(), ${on}`, () => afterWrites(db.reset)));
    return rows;
  } finally {
    await db.stop();
  }
}

async function cycles(start: typeof Start, count: number): Promise<Row[]> {
  setFlagsFromString('--expose-gc');
  const collect = runInNewContext('gc') as () => void;
  const rows = [];
  for (let round = 1; round <= 3; round++) {
    for (let cycle = 0; cycle < count; cycle++) {
      const db = await start({ schema: `${KEYSPACE}; ${CREATES[0]}` });
      await db.execute('INSERT INTO embedded.t0 (p, c, v) VALUES (1, 1, ?)', ['x']);
      await db.execute('SELECT * FROM embedded.t0');
      await db.stop();
    }
    collect();
    // Buffers are freed some time after their collection.
    await setTimeout(200);
    collect();
    const { heapUsed, external } = process.memoryUsage();
    rows.push({
      Cycles: round * count,
      'Heap MB': heapUsed / 1e6,
      'Buffers MB': external / 1e6,
      'Open descriptors': readdirSync('/dev/fd').length,
    });
  }
  return rows;
}
