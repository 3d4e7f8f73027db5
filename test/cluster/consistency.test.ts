import { expect, test } from 'vitest';
import { ShortfallError, UnavailableError } from '../../src/base/errors.ts';
import type { Machine } from '../sim/machine.ts';
import { insert, scene, select } from './scenes.ts';

/** Three nodes in each of two data centres. */
const TWO_CENTRES = {
  nodes: 6,
  place: (index: number) => ({ datacenter: index < 3 ? 'dc1' : 'dc2' }),
  replication: "'class': 'NetworkTopologyStrategy', 'dc1': 3, 'dc2': 3",
};

/** The nodes whose loss the level just survives, the next one, and then how many it needs and how many are left. */
const LEVELS = [
  ['TWO', [1, 2, 3, 4], 5, 2, 1],
  ['THREE', [1, 2, 3], 4, 3, 2],
  ['QUORUM', [1, 2], 3, 4, 3],
  ['ALL', [], 5, 6, 5],
  ['LOCAL_QUORUM', [1, 3, 4, 5], 2, 2, 1],
  ['EACH_QUORUM', [1, 3], 4, 2, 1],
] as const;

const failure = (request: Promise<unknown>): Promise<unknown> => request.catch((error: unknown) => error);

for (const [consistency, spared, last, required, left] of LEVELS) {
  test(
    `${consistency} times out on silent replicas, and is unavailable once they are known to be down`,
    scene(async (cluster, ...machines) => {
      const [a] = machines;
      for (const index of spared) machines[index].crash();
      await cluster.time.sleep(10);
      await insert(a, [1], consistency);
      expect(await select(a, 'WHERE k = 0', consistency)).toEqual([1]);

      cluster.isolate(machines[last]);
      const both = () => Promise.all([insert(a, [2], consistency), select(a, 'WHERE k = 0', consistency)].map(failure));
      const timeouts = await both();
      for (const error of timeouts) expect(error).toBeInstanceOf(ShortfallError);
      expect(timeouts).toMatchObject(timeouts.map(() => ({ consistency, required, received: left, failures: [] })));
      expect(timeouts[1]).toMatchObject({ operation: 'read' });

      await cluster.time.sleep(4000);
      for (const error of await both()) {
        expect(error).toBeInstanceOf(UnavailableError);
        expect(error).toMatchObject({ consistency, required, alive: left });
      }
    }, TWO_CENTRES),
  );
}

test(
  'ONE reaches into another data centre, LOCAL_ONE does not, and ANY needs no replica at all',
  scene(
    async (cluster, a, b) => {
      await insert(a, [1], 'ONE');
      await expect(insert(a, [2], 'LOCAL_ONE')).rejects.toMatchObject({ required: 1, alive: 0 });
      await expect(select(a, '', 'LOCAL_ONE')).rejects.toBeInstanceOf(UnavailableError);
      await insert(b, [3], 'LOCAL_ONE');

      b.crash(true);
      await expect(insert(a, [4], 'ONE')).rejects.toMatchObject({ consistency: 'ONE', required: 1, received: 0 });
      await cluster.time.sleep(4000);
      await expect(insert(a, [5], 'ONE')).rejects.toBeInstanceOf(UnavailableError);
      await insert(a, [6], 'ANY');
      a.crash();
      await Promise.all([a.start(), b.start()]);
      await cluster.settle();
      expect(await select(b, '', 'ONE')).toEqual([1, 3, 6]);
    },
    {
      nodes: 2,
      place: (index) => ({ datacenter: `dc${index + 1}` }),
      replication: "'class': 'NetworkTopologyStrategy', 'dc2': 1",
    },
  ),
);

const claim = (machine: Machine) => machine.execute('INSERT INTO t (k, c) VALUES (0, 1) IF NOT EXISTS');

test(
  'SERIAL needs a quorum of all replicas, and LOCAL_SERIAL one of the data centre',
  scene(async (cluster, a, ...others) => {
    await claim(a);
    for (const machine of others.slice(2)) cluster.isolate(machine);
    await expect(select(a, 'WHERE k = 0', 'SERIAL')).rejects.toMatchObject({ consistency: 'SERIAL' });
    await cluster.time.sleep(4000);
    await expect(select(a, 'WHERE k = 0', 'SERIAL')).rejects.toBeInstanceOf(UnavailableError);
    await expect(claim(a)).rejects.toBeInstanceOf(UnavailableError);
    expect(await select(a, 'WHERE k = 0', 'LOCAL_SERIAL')).toEqual([1]);
  }, TWO_CENTRES),
);
