import { setTimeout } from 'node:timers/promises';
import { Client } from 'cassandra-driver';
import { expect, test } from 'vitest';
import { serve, temporaryFolder } from '../cli/processes.ts';
import { KEYSPACE } from './database.ts';

const WRITERS = 64;

test('kill -9 under load loses no acknowledged write or delete', async () => {
  const flags = ['--data', temporaryFolder(), '--memory-budget', '8MiB'];
  /** For each row, whether it must exist. A row whose last statement went unanswered may do either. */
  const expected = new Map<number, boolean>();
  let nextRow = 0;

  for (let round = 0; round < 4; round++) {
    const node = await serve(flags);
    const client = new Client({ contactPoints: [`127.0.0.1:${node.port}`], localDataCenter: 'datacenter1' });
    if (round === 0) {
      await client.execute(KEYSPACE);
      await client.execute('CREATE TABLE ks.t (k int, c int, v text, PRIMARY KEY (k, c))');
    }
    const found = new Set();
    for await (const row of await client.execute('SELECT c FROM ks.t')) found.add(row.c);
    expect([...expected].filter(([c, exists]) => found.has(c) !== exists)).toEqual([]);

    const write = async (c: number, exists: boolean) => {
      expected.delete(c);
      const [cql, ...values] = exists
        ? ['INSERT INTO ks.t (v, k, c) VALUES (?, ?, ?)', String(c).repeat(100)]
        : ['DELETE FROM ks.t WHERE k = ? AND c = ?'];
      await client.execute(cql, [...values, c % 16, c], { prepare: true });
      expected.set(c, exists);
    };
    const writer = async (_: unknown, number: number) => {
      const mine = [...expected.keys()].filter((c) => c % WRITERS === number);
      for (let step = 0; ; step++) {
        if (step % 3 === 2) await write(mine.shift()!, false);
        else await write(mine[mine.push(WRITERS * nextRow++ + number) - 1], true);
      }
    };
    const target = nextRow + 8000;
    const writers = Promise.allSettled(Array.from({ length: WRITERS }, writer));
    const isEnough = () => nextRow >= target;
    while (!isEnough()) await setTimeout(5);
    await node.stop('SIGKILL');
    await Promise.all([writers, client.shutdown()]);
  }
  expect([...expected.values()].filter((exists) => !exists).length).toBeGreaterThan(5000);
});
