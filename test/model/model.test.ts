import { expect, test } from 'vitest';
import { playLocally } from './local.ts';

const SEEDS = Array.from({ length: 60 }, (_, i) => i + 1);

test.each(SEEDS)('the history of seed %i gives the answers of the model', async (seed) => {
  expect(await playLocally(seed, 500)).toBeGreaterThan(50);
});
