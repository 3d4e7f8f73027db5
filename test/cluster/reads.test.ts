import { expect, test } from 'vitest';
import { attempt } from '../sim/cluster.ts';
import { tombstones } from '../sim/inspect.ts';
import type { Machine } from '../sim/machine.ts';
import { held, insert, range, scene, select, traffic, without } from './scenes.ts';

const deleteEach = (machine: Machine, rows: readonly number[]) =>
  Promise.all(rows.map((c) => machine.execute(`DELETE FROM t WHERE k = 0 AND c = ${c}`)));

test.each([
  ['99p', true],
  ['50ms', true],
  ['ALWAYS', true],
  ['NEVER', false],
])('with speculative_retry %s, whether a read gets round a silent replica is %s', (policy, isQuick) =>
  scene(async (cluster, a, ...others) => {
    await a.execute(`ALTER TABLE t WITH speculative_retry = '${policy}'`);
    await insert(a, [1], 'ALL');
    let slowestMs = 0;
    for (const silent of others) {
      await without(cluster, [silent], async () => {
        const startMs = cluster.time.elapsedMs;
        expect(await select(a, 'WHERE k = 0')).toEqual([1]);
        slowestMs = Math.max(slowestMs, cluster.time.elapsedMs - startMs);
      });
    }
    expect(slowestMs < 100).toBe(isQuick);
  })(),
);

test(
  'a read repairs the replicas that it asked before it answers',
  scene(async (cluster, a, b, c) => {
    await without(cluster, [c], () => insert(a, range(10)));
    b.crash();
    expect(held(c)).toBe(0);
    expect(await select(c, 'WHERE k = 0')).toEqual(range(10));
    expect(held(c)).toBe(10);
  }),
);

test(
  'a limit is filled though each replica shows rows that the other has deleted',
  scene(async (cluster, a, b, c) => {
    await insert(a, range(100), 'ALL');
    const dead = range(90, 5);
    await without(cluster, [a], () =>
      deleteEach(
        b,
        dead.filter((row) => row % 2 === 0),
      ),
    );
    await without(cluster, [c], () =>
      deleteEach(
        b,
        dead.filter((row) => row % 2 === 1),
      ),
    );
    b.crash();
    expect(await select(a, 'WHERE k = 0 AND c < 50 ORDER BY c DESC LIMIT 2')).toEqual([4, 3]);
    expect(await select(c, 'WHERE k = 0 LIMIT 7')).toEqual([0, 1, 2, 3, 4, 95, 96]);
  }),
);

test.each([false, true])(
  'a row that one replica has deleted stays gone once a read saw that (restart: %s)',
  (restart) =>
    scene(async (cluster, a, b, c) => {
      await without(cluster, [b], () => insert(a, [1]));
      for (const other of [b, c]) cluster.network.cut(a.host, other.host);
      await a.execute('DELETE FROM t WHERE k = 0 AND c = 1', { consistency: 'ONE' });
      cluster.network.dropHeld();
      cluster.network.heal();
      await without(cluster, [c], async () => {
        if (restart) {
          a.crash();
          await a.start();
        }
        await cluster.time.until('a read succeeds', () => attempt(select(a, 'WHERE k = 0')));
        expect(await select(a, 'WHERE k = 0')).toEqual([]);
      });
      a.crash();
      expect(await select(b, 'WHERE k = 0')).toEqual([]);
    })(),
);

test(
  'a read does not count on a deletion that a replica has yet to sync',
  scene(async (cluster, a, b, c) => {
    await without(cluster, [b], () => insert(a, [1]));
    cluster.isolate(c);
    b.files.syncDelay = () => cluster.time.sleep(100);
    await a.execute('DELETE FROM t WHERE k = 0 AND c = 1', { consistency: 'ONE' });
    await cluster.time.sleep(5);
    expect(await select(a, 'WHERE k = 0')).toEqual([]);
    expect(tombstones(b.node, 't')).toBe(1);
  }),
);

test.each([0, 1])('a QUORUM read ships no deletion that is on a quorum, with %i replicas down', (down) =>
  scene(async (cluster, a, _, c) => {
    if (down) c.crash();
    const head = async (): Promise<number> => {
      await cluster.time.sleep(100);
      return (await traffic(cluster, () => select(a, 'WHERE k = 0 LIMIT 10'))).bytes;
    };
    await insert(a, range(10, 2000));
    const clean = await head();
    await insert(a, range(2000));
    await deleteEach(a, range(2000));
    expect(await head()).toBeLessThan(clean + 200);
    expect(await select(a, 'WHERE k = 0 LIMIT 10')).toEqual(range(10, 2000));
  })(),
);
