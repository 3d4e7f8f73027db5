/** Snapshots and both kinds of restore, on simulated machines. */
import { describe, expect, test } from 'vitest';
import { reseed } from '../../src/cluster/backup/reseed.ts';
import { planRollback, rollBack } from '../../src/cluster/backup/rollback.ts';
import { decodeState, encodeState, stateFromJson } from '../../src/cluster/metadata/state.ts';
import { EmbeddedMetadataStore } from '../../src/cluster/metadata/store.ts';
import { held, insert, range, scene, select, simple, spread, without } from '../cluster/scenes.ts';
import type { Machine } from '../sim/machine.ts';
import { int } from '../sim/rows-workload.ts';

const KEEPING = { settings: { autoSnapshot: true } };

async function restore(machine: Machine, name: string, together = false) {
  const env = machine.envOf({ host: machine.host, alive: true });
  machine.files.syncDelay = () => Promise.resolve();
  const plan = await planRollback(env, `/data/snapshots/${name}`, together);
  await rollBack(env, '/data', plan);
  return plan;
}

function recover({ node }: Machine, snapshot: string, target: string, source?: string): Promise<void> {
  const named = (text: string) => ({ keyspace: text.split('.')[0], name: text.split('.')[1] });
  return node.recovery.recover(snapshot, source === undefined ? undefined : named(source), named(target), () => {});
}

async function names({ node }: Machine): Promise<string[]> {
  return [...new Set((await node.snapshots.list(true)).map(({ name }) => name))];
}

describe('restoring stopped nodes', () => {
  test.each([
    ['purged', true],
    ['not yet settled', false],
  ])('one replica resurrects nothing that was deleted and %s, and gains what it lacks', (_, purges) =>
    scene(async (cluster, a, b, c) => {
      await insert(a, range(10), 'ALL');
      await c.node.snapshots.take({ name: 'old' }, false);
      await a.execute('DELETE FROM t WHERE k = 0 AND c < 5', { consistency: 'ALL' });
      await insert(a, [10], 'ALL');
      if (purges) {
        await cluster.time.sleep(120_000);
        await a.node.settlement.settleNow();
        for (const { node } of [a, b, c]) await node.store.compact([...node.local.topology.tables.values()]);
        expect(a.node.store.stores().flatMap(({ sstables }) => sstables.map(({ stats }) => stats.deletions))).toEqual([
          0,
        ]);
      }
      await c.stop();
      await restore(c, 'old');
      cluster.isolate(c);
      await c.start();
      await expect(select(c, '', 'ONE')).rejects.toThrow(/achieve|timed out|failed/i);
      cluster.network.heal();
      await cluster.time.sleep(10_000);
      await cluster.calm();
      expect(await select(c, '', 'ALL')).toEqual(range(6, 5));
      expect(cluster.machines.map(held)).toEqual([6, 6, 6]);
    })(),
  );

  test(
    'a whole cluster goes back, with its schema, its indexes and its views',
    scene(
      async (cluster, a, b, c) => {
        await a.execute('CREATE INDEX ON t (v)');
        await a.execute('ALTER TABLE t WITH gc_grace_seconds = 1');
        await a.execute(`CREATE MATERIALIZED VIEW w AS SELECT * FROM t
          WHERE k IS NOT NULL AND c IS NOT NULL AND v IS NOT NULL PRIMARY KEY (v, k, c)`);
        await insert(a, range(5), 'ALL');
        await spread(a, 30, 'ALL');
        await a.node.snapshots.take({ name: 'all' }, false);
        await b.node.snapshots.take({ name: 'all' }, false);
        await a.node.settlement.settleNow();
        await c.node.snapshots.take({ name: 'all' }, false);
        await a.execute('DROP MATERIALIZED VIEW w');
        await a.execute('DROP TABLE t');
        await a.execute('CREATE TABLE later (k int PRIMARY KEY)');
        for (const machine of [a, b, c]) await machine.stop();
        for (const machine of [a, b, c]) {
          const { identity } = await restore(machine, 'all', true);
          await cluster.store.swap(await cluster.store.read(), encodeState(stateFromJson(identity.state)));
        }
        await Promise.all([a, b, c].map((machine) => machine.start()));
        await cluster.calm();
        expect(await select(a, '', 'ALL')).toHaveLength(34);
        expect(await select(b, 'WHERE v = 3')).toEqual([3]);
        expect((await c.execute('SELECT c FROM w WHERE v = 4')).map(([value]) => int(value))).toEqual([4]);
        await expect(a.execute('SELECT * FROM later')).rejects.toThrow('does not exist');
        await a.execute('CREATE TABLE later (k int PRIMARY KEY)');
      },
      { replication: simple(2) },
    ),
  );

  test(
    'a snapshot that lacks a file, or is of some tables only, is refused before anything changes',
    scene(async (_, a) => {
      await insert(a, [1], 'ALL');
      await a.node.snapshots.take({ name: 'whole' }, false);
      await a.node.snapshots.take({ name: 'part', tables: [...a.node.local.topology.tables.keys()] }, false);
      await a.stop();
      await a.files.remove('/data/snapshots/whole/data');
      const before = a.files.list('/data');
      await expect(restore(a, 'whole')).rejects.toThrow('copy the whole snapshot again');
      await expect(restore(a, 'part')).rejects.toThrow('add --as');
      expect(a.files.list('/data')).toEqual(before);
    }),
  );
});

describe('recovering a table', () => {
  test(
    'TRUNCATE keeps even unflushed rows through a power cut, and they can go back into the table',
    scene(
      async (cluster, a, b) => {
        await spread(a, 50, 'ALL');
        await a.execute('TRUNCATE t');
        b.crash();
        await b.start();
        await cluster.calm();
        expect(await names(a)).toEqual(['truncated-1-t']);
        await a.node.settlement.settleNow();
        await recover(a, 'truncated-1-t', 'ks.t');
        expect(await select(b, '', 'ALL')).toHaveLength(50);
      },
      { ...KEEPING, replication: simple(1) },
    ),
  );

  test(
    'a dropped keyspace gives back its types, collections, counters, write times and TTLs',
    scene(async (_, a, b) => {
      await a.execute('CREATE TYPE place (x int)');
      await a.execute(
        'CREATE TABLE r (k int, c int, s int STATIC, p place, m map<int, int>, v int, PRIMARY KEY (k, c))',
      );
      await a.execute('CREATE INDEX ON r (v)');
      await a.execute('CREATE TABLE n (k int PRIMARY KEY, n counter)');
      await a.execute(
        'INSERT INTO r (k, c, s, p, m, v) VALUES (1, 2, 3, {x: 4}, {5: 6}, 7) USING TIMESTAMP 8 AND TTL 999',
      );
      for (const machine of [a, b]) await machine.execute('UPDATE n SET n = n + 2 WHERE k = 0');
      await a.execute('DROP KEYSPACE ks');
      expect(await names(b)).toEqual(['dropped-2-r', 'dropped-3-n']);
      await recover(b, 'dropped-2-r', 'other.again');
      await recover(b, 'dropped-3-n', 'other.n');
      const [row] = await a.execute('SELECT s, p.x, m[5], ttl(v), writetime(v) FROM other.again WHERE v = 7');
      expect(row.slice(0, 3).map((value) => int(value))).toEqual([3, 4, 6]);
      expect(int(row[3])).toBeGreaterThan(900);
      expect(row[4]?.readBigInt64BE()).toBe(8n);
      await a.execute('UPDATE other.n SET n = n + 1 WHERE k = 0');
      expect((await a.execute('SELECT n FROM other.n'))[0][0]?.readBigInt64BE()).toBe(5n);
      await expect(recover(b, 'dropped-3-n', 'other.n')).rejects.toThrow('counters cannot be merged');
      await expect(recover(b, 'dropped-3-n', 'other.again')).rejects.toThrow('give --as a new name');
    }, KEEPING),
  );

  test(
    'rows deleted after the snapshot return under a new name, and those that one replica saw deleted before do not',
    scene(async (cluster, a, _, c) => {
      await insert(a, range(3000), 'ALL');
      await without(cluster, [c], () => a.execute('DELETE FROM t WHERE k = 0 AND c >= 2000'));
      await a.node.snapshots.take({ name: 'before' }, true);
      await a.execute('DELETE FROM t WHERE k = 0');
      await recover(c, 'before', 'ks.copy', 'ks.t');
      expect(await a.execute('SELECT c FROM copy')).toHaveLength(2000);
      expect(await select(a)).toEqual([]);
    }),
  );
});

test(
  'snapshots are named once, expire, and are cleared',
  scene(async (cluster, a, b) => {
    const { snapshots } = a.node;
    await insert(a, [1], 'ALL');
    await snapshots.take({ name: 'kept' }, true);
    await snapshots.take({ name: 'brief', ttlSeconds: 30 }, true);
    await expect(snapshots.take({ name: 'kept' }, false)).rejects.toThrow('Snapshot kept already exists');
    await expect(snapshots.take({ name: '../up' }, false)).rejects.toThrow('A snapshot cannot be called');
    await cluster.time.sleep(100_000);
    await a.execute('TRUNCATE t');
    await cluster.time.sleep(1000);
    const listed = await snapshots.list(true);
    expect(listed.map(({ name, ownBytes, sizeBytes }) => [name, ownBytes > 0 && ownBytes === sizeBytes])).toEqual(
      range(3).map(() => ['kept', true]),
    );
    expect(await snapshots.clear(undefined, true)).toEqual(['kept']);
    expect(b.files.list('/data/snapshots')).toEqual([]);
  }),
);

test(
  'an empty metadata store gets the latest state of any node, and waits for those that are down',
  scene(async (cluster, a, b, c) => {
    const empty = new EmbeddedMetadataStore();
    await c.stop();
    await b.execute('CREATE TABLE u (k int PRIMARY KEY)');
    await expect(reseed(a.node.local, empty, false)).rejects.toThrow('may know of a later change');
    const forced = new EmbeddedMetadataStore();
    expect(await reseed(a.node.local, forced, true)).toBe(true);
    expect(decodeState((await forced.read())!).epoch).toBeGreaterThan(a.node.local.metadata.state.epoch + 1000);
    await c.start();
    await cluster.calm();
    expect(await reseed(c.node.local, empty, false)).toBe(true);
    expect(await empty.read()).toEqual(encodeState(b.node.local.metadata.state));
    expect(await reseed(a.node.local, empty, false)).toBe(false);
  }),
);
