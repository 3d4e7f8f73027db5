/** Histograms, the slow-query log and the reading back of range bounds. */
import { execFileSync } from 'node:child_process';
import { expect, test } from 'vitest';
import { countOf, Histogram, percentilesOf } from '../../src/diagnostics/metrics/histogram.ts';
import { SlowQueries } from '../../src/diagnostics/metrics/slow-queries.ts';
import { readBound } from '../../src/diagnostics/sstables/key-text.ts';
import { Keys } from '../../src/rows/keys.ts';
import { buildTable } from '../../src/schema/table.ts';
import { systemEnv } from '../../src/server/node.ts';
import type { DataType } from '../../src/types/data-type.ts';
import { BIGINT, BLOB, DOUBLE, INT, TEXT, TIMESTAMP, TIMEUUID, UUID } from '../../src/types/types.ts';

function tableWith(type: DataType) {
  const columns = [
    { name: 'k', type: INT, kind: 'partition_key' },
    { name: 'c', type, kind: 'clustering' },
  ] as const;
  return buildTable({ id: '00000000-0000-0000-0000-000000000000', keyspace: 'ks', name: 't', columns });
}

test.each([0, 1, 15, 16, 17, 1000, 123_456, 2 ** 30])('a histogram holds %d to within an eighth', (value) => {
  const histogram = new Histogram();
  histogram.record(value);
  const { p50 } = percentilesOf(histogram);
  expect(p50).toBeGreaterThanOrEqual(value);
  expect(p50).toBeLessThanOrEqual(value < 16 ? value : value * 1.125);
});

test('its recent part forgets at the second ageing, and its total never', () => {
  const histogram = new Histogram();
  histogram.record(5);
  histogram.age();
  expect(countOf(histogram.recent)).toBe(1);
  histogram.age();
  expect([countOf(histogram.recent), countOf(histogram)]).toEqual([0, 1]);
});

test('slow queries are logged without their values, ten a second', () => {
  const lines: string[] = [];
  const real = systemEnv({ memory: true });
  let elapsedMs = 0;
  const log = { warn: (line: string) => void lines.push(line), error() {} };
  const slow = new SlowQueries({ ...real, log, clock: { ...real.clock, elapsedMs: () => elapsedMs } }, 500);
  const table = tableWith(TEXT);
  const origin = { text: "SELECT * FROM t WHERE k = 1 AND c = 'secret'", place: 0, reusable: false, table };
  const command = { table, spans: [], reversed: false, nowSeconds: 0 };
  const read = (tookMs: number) => slow.read(origin, command, { liveRows: 1, deadEntries: 2, sstables: 3 }, tookMs);
  read(499);
  for (let i = 0; i < 25; i++) read(600);
  elapsedMs = 1000;
  read(600);
  expect([lines.length, slow.count]).toEqual([11, 26]);
  expect(lines[10]).toBe(
    'Slow query: <SELECT * FROM t WHERE k = ? AND c = ?>, time 600 msec (liveRows=1, tombstones=2, sstables=3, unloggedBefore=15)',
  );
});

test('a structured log has a line of JSON for each message', () => {
  const code = `(await import('./src/env/log.ts')).systemLog('json').warn('two\\nlines', { tookMs: 7 })`;
  const line = execFileSync('sh', ['-c', 'node --import tsx --input-type=module -e "$0" 2>&1', code], {
    encoding: 'utf8',
  });
  expect(JSON.parse(line)).toMatchObject({ level: 'warn', msg: 'two\nlines', tookMs: 7 });
});

test.each([
  [INT, '-5'],
  [BIGINT, '1099511627776'],
  [DOUBLE, '-1.5'],
  [TEXT, 'é'],
  [BLOB, '00ff0000'],
  [TIMESTAMP, '2020-01-01'],
  [TIMEUUID, 'aab29470-0851-11f2-a856-b3b3367f4cc5'],
  [UUID, '8e7f55a4-2cd6-4a89-b081-412f694a17ee'],
] as const)('a bound of type %# is read back from its ordered form', (type, text) => {
  const table = tableWith(type);
  const keys = new Keys(table);
  const value = type.parse(text);
  const { to } = keys.slice(keys.partition([INT.encode(1)]), undefined, { prefix: [value], inclusive: true });
  expect(readBound(table, to)).toEqual({ values: [value], after: true });
});
