import { readFileSync } from 'node:fs';
import { expect, it } from 'vitest';
import { startNode } from '../../src/server/node.ts';
import { WireSession } from '../support/wire-session.ts';
import { ask } from './answer.ts';
import { RULE_NAMES } from './explanations.ts';
import { round } from './round.ts';

it('documents every rule that explains a difference', () => {
  const page = readFileSync(new URL('../../docs/compatibility.md', import.meta.url), 'utf8');
  expect(RULE_NAMES.filter((name) => !page.includes(`| \`${name}\``))).toEqual([]);
});

it('answers random statements without a server error', { timeout: 60_000 }, async () => {
  const node = await startNode({ memory: true, port: 0, adminPort: 0 });
  const session = await WireSession.open(`${node.host}:${node.port}`);
  await session.execute(`CREATE KEYSPACE ks WITH replication = {'class': 'SimpleStrategy', 'replication_factor': 1}`);
  await session.execute('USE ks');
  const crashes: string[] = [];
  const play = async (number: number) => {
    for (const request of round(1, number, 200)) {
      const { error, message } = await ask(session, request);
      if (error === 'ServerError') crashes.push(`${request.text}: ${message}`);
    }
  };
  await Promise.all(Array.from({ length: 20 }, (_, number) => play(number))).finally(async () => {
    await session.close();
    await node.stop();
  });
  expect(crashes).toEqual([]);
});
