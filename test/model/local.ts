/** One seed's history on a node whose storage is tiny, among flushes, compactions, restarts and power cuts. */
import { deepStrictEqual } from 'node:assert';
import { Database, KEYSPACE, TINY } from '../storage/database.ts';
import { Generator } from './generator.ts';
import { playHistory } from './history.ts';

const GRACE_SECONDS = 60;
const WINDOWS = "AND compaction = {'class': 'TimeWindowCompactionStrategy', 'compaction_window_unit': 'MINUTES'}";

export async function playLocally(seed: number, steps: number): Promise<number> {
  const generator = new Generator(seed);
  const memoryBudgetBytes = TINY.memoryBudgetBytes * (1 + 20 * generator.choose(2));
  const tuning = { ...TINY.tuning, blockBytes: [20, 60, 400][generator.choose(3)] };
  const database = new Database({ tuning, memoryBudgetBytes, minGraceSeconds: GRACE_SECONDS });
  await database.open(KEYSPACE, generator.createTable(`gc_grace_seconds = 0 ${seed % 3 === 0 ? WINDOWS : ''}`));
  let eraStartMs = database.nowMs;
  const background: Promise<void>[] = [];
  const quiet = () => Promise.all(background.splice(0));

  // A write that is backdated past a purged deletion is a new write, which the model knows nothing of.
  const pass = (seconds: number) => {
    database.nowMs += seconds * 1000;
    if (database.nowMs - eraStartMs < GRACE_SECONDS * 1000) return;
    eraStartMs = database.nowMs;
    generator.leaveTimestampsBehind();
  };
  const disturbances: Record<string, () => unknown> = {
    'a second passes': () => pass(1),
    'two seconds pass': () => pass(2),
    'the grace passes': () => pass(GRACE_SECONDS + 5),
    flush: () => database.flush(),
    'flush in the background': () => background.push(database.flush()),
    compact: () => database.compact(),
    'compact in the background': () => background.push(database.compact()),
    'due compactions run': () => database.store.settle(),
    restart: () => quiet().then(() => database.restart()),
    'power cut': () => quiet().then(() => database.crash(generator.choose)),
  };
  const subject = {
    execute: (statement: string, pageSize?: number) => database.execute(statement, pageSize),
    timed: (action: () => Promise<unknown>) => action().then(() => database.nowMs / 1000),
    async disturb() {
      const names = Object.keys(disturbances);
      const name = names[generator.choose(names.length)];
      await disturbances[name]();
      return name;
    },
  };
  const compared = await playHistory(generator, subject, steps);
  await quiet();
  await database.close();
  deepStrictEqual(database.logged, []);
  return compared;
}
