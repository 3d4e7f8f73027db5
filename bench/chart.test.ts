/** Keeps the README's chart true to the figures. */
import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { CHART, drawChart, PAGE } from './chart.ts';

const HEADER = '| `core` | Per CPU-second | Cassandra | Ratio |\n|-|-|-|-|\n';

test('the chart is current, or else `npm run chart` redraws it', () => {
  expect(readFileSync(CHART, 'utf8')).toBe(drawChart(readFileSync(PAGE, 'utf8')));
});

test('bars are in proportion to their ratios', () => {
  const chart = drawChart(`${HEADER}| A < B | 8 | 2, unsettled | 4.0x |\n| C | 1 | 2 | 0.5x |`);
  const [long, short] = [...chart.matchAll(/class="bar".* width="(\d+)"/g)].map(([, width]) => Number(width));
  expect(long / short).toBeCloseTo(8, 0);
  expect(chart).toContain('A &lt; B');
});

test('a table that it cannot read is refused', () => {
  expect(() => drawChart(HEADER.replace('Ratio', 'p99'))).toThrow(/no table/);
  expect(() => drawChart(`${HEADER}| A | 8 | 2 | |`)).toThrow(/ratio of A/);
});
