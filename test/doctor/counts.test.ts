import { readFileSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { simple } from '../cluster/scenes.ts';
import { simulate } from '../sim/cluster.ts';
import { Database, KEYSPACE, TINY } from '../storage/database.ts';
import { type History, historyOf, SHORT_TTL } from './histories.ts';
import { RECORDED, summaryOf } from './recorded.ts';

const CASES = readFileSync(RECORDED, 'utf8')
  .trim()
  .split('\n')
  .map((line, seed) => ({ seed, history: historyOf(seed), counts: line.split(' ') }));

type Run = (text: string, pageSize: number, trace: { event(activity: string): void }) => Promise<unknown>;

async function countOf(run: Run, text: string, pageSize = 5000): Promise<string> {
  const pages: number[] = [];
  const event = (activity: string): void => {
    const [, count] = /^Cassandra would have scanned (?:at least )?(\d+) tombstones/.exec(activity) ?? [];
    if (count) pages.push(Number(count));
  };
  await run(text, pageSize, { event });
  return summaryOf(pages);
}

async function expectCounts(run: Run, { reads }: History, counts: readonly string[]): Promise<void> {
  const found = [];
  for (const { text, pageSize } of reads) found.push(`${text}: ${await countOf(run, text, pageSize)}`);
  expect(found).toEqual(reads.map(({ text }, i) => `${text}: ${counts[i]}`));
}

describe.each(CASES)("history $seed has Cassandra's counts", ({ history, counts }) => {
  test('in a memtable, in many files, and compacted', async () => {
    for (const flushEvery of [Infinity, 7]) {
      const db = await new Database(flushEvery === Infinity ? {} : TINY).open(KEYSPACE, history.create);
      for (const [i, write] of history.writes.entries()) {
        await db.execute(write);
        if ((i + 1) % flushEvery === 0) await db.flush();
      }
      db.nowMs += (SHORT_TTL + 1) * 1000;
      await expectCounts(db.execute.bind(db), history, counts);
      await db.compact();
      if (flushEvery !== Infinity) await expectCounts(db.execute.bind(db), history, counts);
      await db.close();
    }
  });
});

test('a coordinator counts the ranges that it does not hold', () =>
  simulate({ replication: simple(1) }, async (cluster) => {
    const [machine] = cluster.up;
    const { history, counts } = CASES[2];
    for (const statement of [history.create, ...history.writes])
      await machine.execute(statement, { consistency: 'ONE' });
    cluster.time.jump((SHORT_TTL + 1) * 1000);
    const run: Run = (text, pageSize, trace) => machine.execute(text, { pageSize, trace });
    await expectCounts(run, history, counts);
  }));

describe('counts', () => {
  const open = (options = '') =>
    new Database().open(KEYSPACE, `CREATE TABLE t (k int, c int, v int, PRIMARY KEY (k, c)) ${options}`);

  test('leave out what is past gc_grace_seconds, which for an expired cell runs from its write', async () => {
    const db = await open('WITH gc_grace_seconds = 100');
    await db.execute('DELETE FROM t WHERE k = 0 AND c = 1');
    await db.execute('DELETE FROM t WHERE k = 0 AND c > 5');
    await db.execute('UPDATE t USING TTL 50 SET v = 1 WHERE k = 0 AND c = 2');
    await db.execute('INSERT INTO t (k, c, v) VALUES (0, 3, 1) USING TTL 50');
    const after = (seconds: number) => {
      db.nowMs += seconds * 1000;
      return countOf(db.execute.bind(db), 'SELECT * FROM t');
    };
    // The last one is the inserted row's marker, whose grace runs from its expiry.
    expect([await after(0), await after(60), await after(60), await after(60)]).toEqual(['3', '5', '1', '0']);
  });

  test('hold across the pauses of a long walk', async () => {
    const db = await open();
    const rows = Array.from({ length: 6000 }, (_, c) => c);
    await db.execute(`DELETE FROM t USING TIMESTAMP 2 WHERE k = 0 AND c IN (${rows.join()})`);
    await db.execute('DELETE FROM t USING TIMESTAMP 1 WHERE k = 0 AND c > 10');
    expect(await countOf(db.execute.bind(db), 'SELECT * FROM t')).toBe('6002');
    expect(await countOf(db.execute.bind(db), 'SELECT * FROM t WHERE k = 0 ORDER BY c DESC LIMIT 1')).toBe('6002');
  });
});
