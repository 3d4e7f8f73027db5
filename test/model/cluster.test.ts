import { expect, test } from 'vitest';
import { simulate } from '../sim/cluster.ts';
import type { Machine } from '../sim/machine.ts';
import { TINY } from '../storage/database.ts';
import { Generator } from './generator.ts';
import { playHistory } from './history.ts';

const SEEDS = Array.from({ length: 20 }, (_, i) => i + 1);
const GRACE_SECONDS = 60;

test.each(SEEDS)('three nodes at QUORUM give the answers of the model for seed %i', async (seed) => {
  const settings = { tuning: TINY.tuning, minGraceSeconds: GRACE_SECONDS };
  const compared = await simulate(
    { seed, settings, onOpen: (node) => (node.hints.enabled = false) },
    async (cluster) => {
      const { time } = cluster;
      time.jump(10_000);
      time.isFrozen = true;
      const generator = new Generator(seed);
      await cluster.machines[0].execute(generator.createTable('gc_grace_seconds = 0'));
      let down: Machine | undefined;
      let eraStartMs = time.nowMs;
      const recover = async (): Promise<void> => {
        await down?.start();
        down = undefined;
        await cluster.calm();
      };
      const disturbances: Record<string, () => unknown> = {
        'a second passes': () => time.jump(1000),
        'the grace passes': () => time.jump(1000 * (GRACE_SECONDS + 5)),
        'another node goes down': () => recover().then(() => (down = time.pick(cluster.machines)).crash()),
        'a node is cut off for a moment': async () => {
          await recover();
          cluster.isolate(time.pick(cluster.machines.slice(1)));
        },
        compact: () => cluster.compact(),
        settle: () => recover().then(() => cluster.settle()),
      };
      const isReached = ({ host }: Machine): boolean => !cluster.network.isCut(cluster.machines[0].host, host);
      const subject = {
        execute: async (cql: string, pageSize = 0) => ({
          rows: await time.pick(cluster.up.filter(isReached)).execute(cql, { pageSize }),
        }),
        timed: (action: () => Promise<unknown>) => action().then(() => Math.floor(time.nowMs / 1000)),
        async disturb() {
          cluster.network.dropHeld();
          cluster.network.heal();
          await time.sleep(10);
          await cluster.calm();
          const name = time.pick(Object.keys(disturbances));
          await disturbances[name]();
          // A write that is backdated past a purged deletion is a new write, which the model knows nothing of.
          if (time.nowMs - eraStartMs >= 1000 * GRACE_SECONDS) {
            eraStartMs = time.nowMs;
            generator.leaveTimestampsBehind();
          }
          return name;
        },
      };
      return playHistory(generator, subject, 400);
    },
  );
  expect(compared).toBeGreaterThan(30);
});
