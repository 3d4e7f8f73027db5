import { expect, test } from 'vitest';
import type { ClusterNode } from '../../src/cluster/cluster-node.ts';
import { playSeed } from './story.ts';

const SEEDS = Array.from({ length: 200 }, (_, i) => i + 1);

test.each(SEEDS)('the cluster keeps its promises through the faults of seed %i', async (seed) => {
  await expect(playSeed(seed)).resolves.toBeGreaterThanOrEqual(0);
});

test('a seed replays exactly', async () => {
  const [first, second]: string[][] = [[], []];
  expect(await playSeed(7, first)).toBeGreaterThan(50);
  await playSeed(7, second);
  expect(second).toEqual(first);
});

test("with Cassandra's timer in place of settlement, deleted data returns", async () => {
  const useTimer = (node: ClusterNode): void => {
    node.purgeableBefore = () => (node.local.env.clock.nowMs() - 60_000) * 1000;
  };
  const hunt = async (): Promise<void> => {
    for (const seed of SEEDS) {
      await playSeed(seed, [], useTimer).catch((error: unknown) => {
        if (String(error).includes('Deleted data returned')) throw error;
      });
    }
  };
  await expect(hunt()).rejects.toThrow('Deleted data returned');
});
