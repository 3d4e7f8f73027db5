/** The zombie story, on three real processes. */
import { expect, test } from 'vitest';
import { temporaryFolder } from '../cli/processes.ts';
import { tellOnCenotaph } from './zombie.ts';

test('a tombstone outlasts its grace while a replica is down, and goes once all have it', async () => {
  const { rows, bytesWhileDown, bytesAtEnd } = await tellOnCenotaph(temporaryFolder(), () => {});
  expect(rows).toBe(0);
  expect(Math.min(...bytesWhileDown)).toBeGreaterThan(0);
  expect(bytesAtEnd).toEqual([0, 0, 0]);
});
