/** Conditional writes and SERIAL reads under faults, judged by Porcupine. `SEEDS=FIRST-LAST` chooses other seeds. */
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, expect, test } from 'vitest';
import { run, temporaryFolder } from '../cli/processes.ts';
import { goProgram } from '../clients/install.ts';
import { type Operation, record } from './history.ts';

const [FIRST_SEED, LAST_SEED = FIRST_SEED] = (process.env.SEEDS ?? '1-24').split('-').map(Number);
const SEEDS = Array.from({ length: LAST_SEED - FIRST_SEED + 1 }, (_, i) => FIRST_SEED + i);

let checker: string;
beforeAll(() => void (checker = goProgram(new URL('checker', import.meta.url))), 300_000);

async function verdicts(histories: readonly Operation[][]): Promise<string[]> {
  const file = join(temporaryFolder(), 'histories.json');
  writeFileSync(file, JSON.stringify(histories));
  const { code, stdout, stderr } = await run(checker, file);
  expect(code, stderr).toBe(0);
  return stdout.trim().split('\n');
}

test.each(SEEDS)('the histories of seed %i are linearizable', async (seed) => {
  const histories = await record(seed);
  expect(histories.flat().some(({ kind }) => kind === 'applied')).toBe(true);
  expect(await verdicts(histories)).toEqual(histories.map(() => 'Ok'));
});

test('reads at ONE, which may be stale, fail the check', async () => {
  const histories = [];
  for (let seed = 1; seed <= 8; seed++) histories.push(...(await record(seed, 'ONE')));
  expect(await verdicts(histories)).toContain('Illegal');
});

const CREATE: Operation = { kind: 'applied', call: 1, return: 2, expected: 0, value: 1 };
const SWAP: Operation = { kind: 'applied', call: 3, return: 6, expected: 1, value: 2 };
const UNANSWERED: Operation = { kind: 'unknown', call: 3, expected: 1, value: 2 };
const read = (call: number, seen: number): Operation => ({ kind: 'read', call, return: call + 1, seen });

test.each<[string, string, Operation[]]>([
  ['a read of the old value during a write', 'Ok', [SWAP, read(4, 1)]],
  ['a stale read', 'Illegal', [SWAP, read(7, 1)]],
  ['two winners', 'Illegal', [SWAP, { ...SWAP, call: 4, return: 5, value: 3 }]],
  ['a refusal without cause', 'Illegal', [{ ...SWAP, kind: 'refused', seen: 1 }]],
  ['an unanswered write that never shows', 'Ok', [UNANSWERED, read(7, 1)]],
  ['an unanswered write that shows late', 'Ok', [UNANSWERED, read(7, 1), read(9, 2)]],
  ['an unanswered write that shows and vanishes', 'Illegal', [UNANSWERED, read(7, 2), read(9, 1)]],
])('%s is judged %s', async (_, verdict, operations) => {
  expect(await verdicts([[CREATE, ...operations]])).toEqual([verdict]);
});
