/** What the doctor reads from storage and from the other nodes: large tables, and what blocks a purge. */
import { expect, test } from 'vitest';
import type { ClusterNode } from '../../src/cluster/cluster-node.ts';
import { Doctor } from '../../src/diagnostics/doctor/doctor.ts';
import { start } from '../../src/embedded/index.ts';
import { range } from '../cluster/scenes.ts';
import { Database, KEYSPACE } from '../storage/database.ts';

const TABLE = 'CREATE TABLE t (k int, c int, v int, s set<int>, PRIMARY KEY (k, c)) WITH gc_grace_seconds = 7200';
const HOUR_MS = 3_600_000;

const examine = (node: ClusterNode) => new Doctor(node).examine();

test('a tombstone waits for its grace, then for an overlapping file, then for nothing', async () => {
  const db = await new Database().open(
    KEYSPACE,
    `${TABLE} AND compaction = {'class': 'SizeTieredCompactionStrategy', 'enabled': 'false'}`,
  );
  const purge = async () => (await examine(db.coordinator)).tables[0]?.purge;
  await db.execute('UPDATE t SET v = 1 WHERE k = 0 AND c IN (1, 7)');
  await db.flush();
  const [older] = db.paths('Data.db');
  for (const where of ['c = 1', 'c = 2', 'c > 5']) await db.execute(`DELETE FROM t WHERE k = 0 AND ${where}`);
  await db.flush();
  const [grace, ...others] = await purge();
  expect([grace.by, grace.tombstones, others]).toEqual(['grace', 3, []]);
  expect(grace.untilMs).toBeCloseTo(db.nowMs + 2 * HOUR_MS, -1);
  expect(grace.reason).toContain('gc_grace_seconds is 7200, so their grace lasts until 2030-01-01T02:00:0');

  db.nowMs += 3 * HOUR_MS;
  expect(await purge()).toMatchObject([
    { by: 'overlap', tombstones: 2, reason: expect.stringContaining(older.split('/').at(-1)!) },
    { by: 'compaction', tombstones: 1 },
  ]);
  await db.compact();
  expect(await purge()).toBeUndefined();
  await db.close();
});

test('the data alone shows the causes, as after a restart', async () => {
  const inserts = range(120).map((c) => `INSERT INTO t (k, c, v, s) VALUES (1, ${c}, null, {1})`);
  const db = await new Database().open(KEYSPACE, TABLE, ...inserts);
  await db.execute(`DELETE FROM t WHERE k = 2 AND c IN (${range(1000).join()})`);
  await db.flush();
  const { findings } = await examine(db.coordinator);
  expect(findings.map(({ cause, weight, statements }) => [cause, weight, statements])).toEqual([
    ['queue', 1000, []],
    ['bound-nulls', 120, []],
    ['collection-overwrite', 120, []],
  ]);
  await db.close();
});

test('a large table is sampled, and its large partition is still found', async () => {
  const db = await new Database().open(KEYSPACE, 'CREATE TABLE t (k int, c int, v int, PRIMARY KEY (k, c))');
  await db.execute(`UPDATE t SET v = 1 WHERE k IN (${range(1500).join()}) AND c IN (${range(100).join()})`);
  await db.flush();
  for (const first of [0, 75_000])
    await db.execute(`DELETE FROM t WHERE k = -1 AND c IN (${range(75_000, first).join()})`);
  const { findings, tables } = await examine(db.coordinator);
  const [{ estimated, liveRows, tombstones, partitions }] = tables;
  expect([estimated, findings[0].cause, partitions[0].key]).toEqual([true, 'queue', '-1']);
  for (const count of [liveRows, tombstones, partitions[0].tombstones]) expect(count / 150_000).toBeCloseTo(1, 1);
  await db.close();
}, 60_000);

test("a cluster's report counts each row once, joins every node's statements, and names a replica that is down", async () => {
  const schema = `${KEYSPACE.replace("': 1", "': 2")}; USE ks; ${TABLE}`;
  const db = await start({ nodes: 3, keyspace: 'ks', schema, log: { warn() {}, error() {} } });
  try {
    const deletion = 'DELETE FROM t WHERE k = ? AND c = 0';
    await Promise.all(range(90).map((k) => db.execute(deletion, [k], { node: k % 3, consistency: 'ALL' })));
    expect(await db.doctor()).toMatchObject({
      nodesExamined: 3,
      unreachable: [],
      tables: [{ tombstones: 90, writers: [{ executions: 90 }], purge: [{ by: 'grace' }] }],
    });

    const { host, port } = db.nodes[2];
    await db.nodes[2].stop();
    const { unreachable, tables } = await db.doctor();
    expect([unreachable, tables[0].tombstones]).toEqual([[`${host}:${port}`], 90]);
    expect(tables[0].purge[0]).toMatchObject({ by: 'replica', tombstones: 90 });
    expect(tables[0].purge[0].reason).toMatch(new RegExp(`${host}(:${port})? has been down since`));
  } finally {
    await db.stop();
  }
});
