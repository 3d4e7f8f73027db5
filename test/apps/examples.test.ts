/** Runs each example as its README says. They check their own results, and fail with a status. */
import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import { expect, test } from 'vitest';

test.each([
  ['telematics', '20 trips went through 4 steps.'],
  ['job-queue', '300 jobs were each finished once.'],
])('the %s example runs to its end', async (name, lastLine) => {
  const { stdout } = await promisify(execFile)(process.execPath, [`examples/${name}/main.js`]);
  expect(stdout.trimEnd().split('\n').at(-1)).toBe(lastLine);
});
