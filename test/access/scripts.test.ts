/** Replays the scripts about roles, permissions and masks, and expects the answers that Cassandra gave. */
import { readdirSync, readFileSync } from 'node:fs';
import { describe, expect, onTestFinished, test } from 'vitest';
import { freshKeyspaceName, play } from '../support/play.ts';
import { parseScript, printCase } from '../support/script.ts';
import { Logins } from './logins.ts';
import { startGuarded } from './node.ts';

const folder = new URL('scripts/', import.meta.url);

describe.for(readdirSync(folder))('%s', (file) => {
  const { cases } = parseScript(readFileSync(new URL(file, folder), 'utf8'));
  test.for(cases.map((script) => [script.title, script] as const))('%s', async ([, script]) => {
    const { host, port } = await startGuarded();
    const keyspace = freshKeyspaceName();
    const logins = await Logins.open(`${host}:${port}`, keyspace, true);
    onTestFinished(() => logins.close());
    expect(printCase(await play(logins, keyspace, script))).toBe(printCase(script));
  });
});
