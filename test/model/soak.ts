/**
 * `npm run soak -- [--seeds N] [--from SEED] [--cassandra]` plays many more histories than the tests do. With
 * `--cassandra` it plays them against real Cassandra, which shows that the model itself is right.
 */
import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import { parseArgs } from 'node:util';
import { cassandraLauncher } from '../../reference/launcher.ts';
import { ServerProcess } from '../../reference/server-process.ts';
import { KEYSPACE } from '../storage/database.ts';
import { WireSession } from '../support/wire-session.ts';
import { Generator } from './generator.ts';
import { playHistory } from './history.ts';
import { playLocally } from './local.ts';

const STEPS = 800;
/** Histories wait for Cassandra's real clock, so several run at once. */
const CASSANDRA_HISTORIES = 8;
/** A statement starts early enough in a second to end within it. */
const LATEST_START_MS = 700;

/** The second in which a statement ran is unknown, so the model cannot follow. */
class CrossedSecond extends Error {}

async function withinOneSecond(action: () => Promise<unknown>): Promise<number> {
  while (Date.now() % 1000 > LATEST_START_MS) await setTimeout(1000 - (Date.now() % 1000));
  const second = Math.floor(Date.now() / 1000);
  await action();
  if (Math.floor(Date.now() / 1000) !== second) throw new CrossedSecond();
  return second;
}

async function playOnCassandra(address: string, seed: number): Promise<number> {
  const generator = new Generator(seed, `ks.t${seed}`);
  const session = await WireSession.open(address);
  const subject = {
    execute: (statement: string, pageSize?: number) => session.execute(statement, pageSize),
    timed: withinOneSecond,
    disturb: () => (generator.choose(8) === 0 ? setTimeout(1000, 'a second passes') : Promise.resolve('nothing')),
  };
  try {
    await session.execute(generator.createTable("comment = ''"));
    return await playHistory(generator, subject, STEPS);
  } finally {
    await session.close();
  }
}

async function playSeeds(seeds: number[], atOnce: number, play: (seed: number) => Promise<number>) {
  const totals = { histories: 0, rows: 0, abandoned: 0 };
  const player = async () => {
    for (let seed = seeds.shift(); seed !== undefined; seed = seeds.shift()) {
      try {
        const rows = await play(seed);
        totals.rows += rows;
        totals.histories++;
      } catch (error) {
        if (!(error instanceof CrossedSecond)) throw new Error(`Seed ${seed} failed`, { cause: error });
        totals.abandoned++;
      }
    }
  };
  await Promise.all(Array.from({ length: atOnce }, player));
  console.log(`${totals.histories} histories of ${STEPS} steps agree with the model on ${totals.rows} rows`);
  if (totals.abandoned > 0) console.log(`${totals.abandoned} more were abandoned when a statement spanned two seconds`);
}

async function playSeedsOnCassandra(seeds: number[]) {
  const directory = await mkdtemp(join(tmpdir(), 'cassandra-'));
  const launch = cassandraLauncher(directory, 44);
  const address = `${launch.host}:${launch.port}`;
  const server = new ServerProcess(launch);
  try {
    await server.start();
    const session = await WireSession.open(address);
    await session.execute(KEYSPACE);
    await session.close();
    await playSeeds(seeds, CASSANDRA_HISTORIES, (seed) => playOnCassandra(address, seed));
  } finally {
    await server.stop('SIGKILL');
    await rm(directory, { recursive: true });
  }
}

const { values } = parseArgs({
  options: { seeds: { type: 'string' }, from: { type: 'string', default: '1' }, cassandra: { type: 'boolean' } },
});
const count = Number(values.seeds ?? (values.cassandra ? 100 : 2000));
const seeds = Array.from({ length: count }, (_, i) => Number(values.from) + i);
await (values.cassandra ? playSeedsOnCassandra(seeds) : playSeeds(seeds, 1, (seed) => playLocally(seed, STEPS)));
