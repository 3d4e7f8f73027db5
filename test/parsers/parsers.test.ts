/** The start of one round of each fuzzer. `npm run fuzz:parsers` goes on from there. */
import { expect, test } from 'vitest';
import { Dice } from '../fuzz/dice.ts';
import { TARGETS } from './targets.ts';

test.for(Object.keys(TARGETS))('%s', async (name) => {
  const most = /log|sstable/.test(name) ? 12 : 200;
  let inputs = 0;
  for await (const _ of TARGETS[name](new Dice(`${name}/1`))) if (++inputs === most) break;
  expect(inputs).toBeGreaterThan(10);
});
