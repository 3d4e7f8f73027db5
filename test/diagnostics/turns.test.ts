/** Long work for an operator lets the node's other work in. */
import { expect, onTestFinished, test } from 'vitest';
import { mapInTurns, mapTables } from '../../src/diagnostics/turns.ts';
import { systemClock } from '../../src/env/clock.ts';
import { startNode } from '../../src/server/node.ts';
import { CREATE_TABLE, execute } from '../cli/statements.ts';

test('other work runs after an item that took long, and not after one that did not', async () => {
  const events: (number | 'pause')[] = [];
  let elapsedMs = 0;
  const defer = (task: () => void): void => {
    events.push('pause');
    task();
  };
  await mapInTurns({ ...systemClock, elapsedMs: () => elapsedMs, defer }, [0, 10, 0, 0], (tookMs) => {
    events.push(tookMs);
    elapsedMs += tookMs;
  });
  expect(events).toEqual([0, 10, 'pause', 0, 0]);
});

test('a table that is dropped before its turn is left out', async () => {
  const node = await startNode({ memory: true, port: 0, adminPort: 0 });
  onTestFinished(() => node.stop());
  await execute(node, [...CREATE_TABLE, 'CREATE TABLE ks.u (k int PRIMARY KEY)']);
  const tables = [...node.coordinator.local.topology.tables.values()];
  const names = await mapTables(node.coordinator, tables, async ({ name }) => {
    await execute(node, ['DROP TABLE ks.u']);
    return name;
  });
  expect(names).toEqual(['t']);
});
