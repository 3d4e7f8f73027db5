/** Replays every script under test/scripts, and expects the answers that Cassandra gave. */
import { readdirSync, readFileSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { replay } from './support/replay.ts';
import { parseScript, printCase } from './support/script.ts';

const folder = new URL('scripts/', import.meta.url);
const files = readdirSync(folder, { recursive: true, encoding: 'utf8' }).filter((file) => file.endsWith('.txt'));

describe.for(files.toSorted())('%s', (file) => {
  const { cases } = parseScript(readFileSync(new URL(file, folder), 'utf8'));
  test.for(cases.map((script) => [script.title, script] as const))('%s', async ([, script]) => {
    expect(printCase(await replay(script))).toBe(printCase(script));
  });
});
