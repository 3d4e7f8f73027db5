/** `cenotaph doctor`, as built. */
import { expect, test } from 'vitest';
import { CENOTAPH, run, serve } from './processes.ts';
import { CREATE_TABLE, execute } from './statements.ts';

test('it reports as text and as JSON, and --check fails only on a finding', async () => {
  const node = await serve(['--memory']);
  const doctor = (...args: string[]) => run(CENOTAPH, 'doctor', '-p', String(node.adminPort), ...args);
  const rows = Array.from({ length: 1000 }, (_, c) => c).join();
  await execute(node, [
    ...CREATE_TABLE,
    'CREATE TABLE ks.jobs (k text, c int, PRIMARY KEY (k, c))',
    `DELETE FROM ks.jobs WHERE k = 'mail\u001b[2J' AND c IN (${rows})`,
  ]);

  const { code, stdout } = await doctor('--check');
  expect(code).toBe(2);
  expect(stdout).toContain('ks.jobs: 1,000 tombstones (1,000 row), 0 live rows\n  Cause: a table used as a queue.');
  expect(stdout).toContain('    1,000 row  DELETE FROM ks.jobs WHERE k = ? AND c IN (?)\n');
  expect(stdout).not.toContain('\u001b');

  const json = await doctor('ks', '--json');
  expect([json.code, JSON.parse(json.stdout).findings[0].cause]).toEqual([0, 'queue']);
  expect(await doctor('ks.t', '--check')).toMatchObject({
    code: 0,
    stdout: 'Examined 1 table on 1 node: no findings.\n',
  });
  expect(await doctor('ks.none')).toMatchObject({ code: 1, stderr: 'error: There is no table ks.none\n' });
});
