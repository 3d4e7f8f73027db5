/** `cenotaph copy` between two nodes. test/clients/copy.test.ts has real Cassandra on one side. */
import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { type AddressInfo, connect, createServer } from 'node:net';
import { expect, onTestFinished, test } from 'vitest';
import type { Endpoint } from '../../src/client/connection.ts';
import { cellsIn, copy, EVERY_CELL, newFolder, newKeyspace, newNode, rows } from './harness.ts';

const [from, to] = [await newNode(), await newNode()];
const statePath = newFolder()('state.json');
const VERIFY_ONLY = { schema: false, data: false, verify: true };

/** A way to the destination on which each connection breaks after so many bytes, so that some writes go unanswered. */
async function breaking(afterBytes: number): Promise<Endpoint> {
  const server = createServer((near) => {
    const far = connect(to.port, to.host);
    near.on('data', () => near.bytesRead > afterBytes && far.end());
    near.on('error', () => far.destroy());
    far.on('error', () => near.destroy());
    far.on('data', (chunk) => near.bytesRead <= afterBytes && near.write(chunk)).on('close', () => near.destroy());
    near.pipe(far);
  }).listen(0, '127.0.0.1');
  await once(server, 'listening');
  onTestFinished(() => void server.close());
  return { ...to, port: (server.address() as AddressInfo).port };
}

test('keeps every cell, and a second run changes nothing', async () => {
  const source = await newKeyspace(from, EVERY_CELL);
  const destination = { ...source, endpoint: to };
  for (let run = 0; run < 2; run++) {
    const { code, stderr } = await copy({ from, to, statePath, scope: source });
    expect(code, stderr).toBe(0);
    expect(stderr).toContain('only_keys: 1 rows are only a key');
    expect(await cellsIn(destination)).toBe(await cellsIn(source));
  }
  const near = (seconds: number) => expect.closeTo(seconds, -3) as number;
  expect(await rows(destination, `SELECT ttl(l) FROM "Cells" WHERE p = 'a' AND q = 1 AND c = 2`)).toEqual([
    { 'ttl(l)': [near(7000), near(50_000), null, null, near(50_000), near(50_000)] },
  ]);
  expect(existsSync(statePath)).toBe(false);
});

test.each([
  ['resumes after an interruption', 1],
  ['retries when a connection breaks', 3],
])(
  '%s, and doubles no counter and no list',
  async (_, attempts) => {
    const writes = Array.from(
      { length: 200 },
      (_, k) => `UPDATE counts SET n = n + 3 WHERE k = ${k}; INSERT INTO lists (k, l) VALUES (${k}, [1, 1]);`,
    );
    const tables =
      'CREATE TABLE counts (k int PRIMARY KEY, n counter); CREATE TABLE lists (k int PRIMARY KEY, l list<int>);';
    const source = await newKeyspace(from, tables + writes.join(''));
    for (const [table, bytes] of [
      ['counts', 7000],
      ['lists', 20_000],
    ] as const) {
      const job = { from, to, statePath, scope: { ...source, table } };
      const first = await copy({
        ...job,
        to: await breaking(bytes),
        attempts,
        steps: { schema: true, data: true, verify: false },
      });
      expect(first.code, first.stderr).toBe(attempts === 1 ? 1 : 0);
      const second = await copy(attempts === 1 ? job : { ...job, steps: VERIFY_ONLY });
      expect(second.stderr.includes('resuming after')).toBe(attempts === 1);
      expect(second.stdout).toContain(`${table}: 200 rows verified`);
    }
    expect(await rows({ ...source, endpoint: to }, 'SELECT sum(n) AS n FROM counts')).toEqual([{ n: 600 }]);
  },
  60_000,
);

test('--verify names each kind of difference', async () => {
  const inserts = [1, 2, 3, 4, 5].map((c) => `INSERT INTO t (k, c, v) VALUES (1, ${c}, 0) USING TIMESTAMP 5;`);
  const table = 'CREATE TABLE t (k int, c int, v int, PRIMARY KEY (k, c)) WITH CLUSTERING ORDER BY (c DESC);';
  const scope = await newKeyspace(from, table + inserts.join(''));
  await copy({ from, to, statePath, scope });
  await rows(
    { ...scope, endpoint: to },
    `DELETE FROM t WHERE k = 1 AND c = 4; UPDATE t SET v = 1 WHERE k = 1 AND c = 3; UPDATE t SET v = 0 WHERE k = 1 AND c = 2;
     UPDATE t USING TIMESTAMP 5 AND TTL 9000 SET v = 0 WHERE k = 1 AND c = 1; INSERT INTO t (k, c) VALUES (1, 0)`,
  );
  const { code, stderr } = await copy({ from, to, statePath, scope, steps: VERIFY_ONLY });
  expect(code).toBe(2);
  expect(stderr.replaceAll(`${scope.keyspace}.t: `, '').split('\n')).toEqual([
    'k = 1, c = 4: missing from the destination',
    'k = 1, c = 3: the value of v differs',
    'k = 1, c = 2: the write time of v differs',
    'k = 1, c = 1: the TTL of v differs',
    'k = 1, c = 0: only in the destination',
    '5 of 6 rows differ',
    '',
  ]);
});

test('fits the replication to the destination, and refuses a table that differs there', async () => {
  const scope = await newKeyspace(
    from,
    'CREATE TABLE t (k int PRIMARY KEY, v int); INSERT INTO t (k, v) VALUES (1, 1)',
  );
  await rows(
    scope,
    `ALTER KEYSPACE ${scope.keyspace} WITH replication = {'class': 'SimpleStrategy', 'replication_factor': 3}`,
  );
  const schema = await copy({ from, to, statePath, scope, steps: { schema: true, data: false, verify: false } });
  expect(schema.stderr).toContain("{'class': 'NetworkTopologyStrategy', 'datacenter1': 1}");
  await rows({ ...scope, endpoint: to }, 'DROP TABLE t; CREATE TABLE t (k int PRIMARY KEY, v float)');
  const { code, stderr } = await copy({ from, to, statePath, scope, consistency: 'ONE' });
  expect(code).toBe(2);
  expect(stderr).toContain("The destination's table differs: it lacks v int");
  expect((await copy({ from, to: from, statePath })).stderr).toContain('the same node');
});
