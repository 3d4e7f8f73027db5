/** The store of traces stays bounded, whatever is traced. */
import { expect, test } from 'vitest';
import { systemClock } from '../../src/env/clock.ts';
import { systemRandom } from '../../src/env/random.ts';
import { Traces } from '../../src/system/traces.ts';

function trace(traces: Traces, query: string, events: number): Buffer {
  const session = traces.begin({ client: '127.0.0.1', request: 'Execute CQL3 query', parameters: { query } });
  for (let i = 0; i < events; i++) session.event(query);
  session.end();
  return session.id;
}

test('only the latest traces are kept', () => {
  const traces = new Traces({ clock: systemClock, random: systemRandom });
  const ids = Array.from({ length: 1005 }, () => trace(traces, 'SELECT', 1));
  expect(traces.ended.map((ended) => ended.id)).toEqual(ids.slice(5));
});

test('large traces are cut short, and push others out', () => {
  const traces = new Traces({ clock: systemClock, random: systemRandom });
  const ids = Array.from({ length: 3 }, () => trace(traces, 'x'.repeat(100_000), 2000));
  expect(traces.ended.map((ended) => ended.id)).toEqual(ids.slice(2));
  expect(traces.ended[0].events).toHaveLength(1000);
  expect(traces.ended[0].parameters.query).toBe(`${'x'.repeat(2048)}...`);
});
