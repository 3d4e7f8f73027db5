/** `npm run chart`: draws the README's chart from the `core` table of docs/benchmarks.md. */
import { readFileSync, writeFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { marked, type Tokens } from 'marked';

export const PAGE = new URL('../docs/benchmarks.md', import.meta.url);
export const CHART = new URL('../docs/speed.svg', import.meta.url);

const TITLE = 'Operations per server CPU-second, as a multiple of Cassandra’s';
const WIDTH = 720;
const BARS_LEFT = 160;
const LONGEST_BAR = 340;
const BARS_TOP = 52;
const ROW_HEIGHT = 36;
const BAR_HEIGHT = 24;

/** It has a background of its own, since a page's theme need not be the one that the image is told of. */
const STYLE = `
svg { --paper: #fff; --ink: #1f2328; --faint: #59636e; --bar: #4493f8 }
@media (prefers-color-scheme: dark) { svg { --paper: #0d1117; --ink: #f0f6fc; --faint: #9198a1; --bar: #1f6feb } }
text { font: 14px system-ui, sans-serif; fill: var(--ink) }
.strong { font-weight: 600 }
.faint { font-size: 13px; font-weight: 400; fill: var(--faint) }
.paper { fill: var(--paper) }
.bar { fill: var(--bar) }
line { stroke: var(--ink); stroke-dasharray: 3 3 }`;

interface Workload {
  readonly name: string;
  readonly ratio: number;
  readonly rates: string;
}

function workloadsOf(markdown: string): Workload[] {
  const table = marked
    .lexer(markdown)
    .find((token): token is Tokens.Table => token.type === 'table' && token.header[0].text === '`core`');
  const columns = table?.header.slice(1, 4).map(({ text }) => text);
  if (!table || columns?.join() !== 'Per CPU-second,Cassandra,Ratio') {
    throw new Error('The page has no table that starts with the columns `core`, Per CPU-second, Cassandra and Ratio');
  }
  return table.rows.map((row) => {
    const [name, ours, theirs, ratio] = row.map(({ text }) => text);
    if (!/^\d+(\.\d+)?x$/.test(ratio)) throw new Error(`The ratio of ${name} should be like 2.5x, and is "${ratio}"`);
    return { name, ratio: Number.parseFloat(ratio), rates: `${ours} vs ${theirs.split(', ')[0]}` };
  });
}

function escaped(text: string): string {
  return text.replaceAll('&', '&amp;').replaceAll('<', '&lt;');
}

export function drawChart(markdown: string): string {
  const workloads = workloadsOf(markdown);
  const greatest = Math.max(1, ...workloads.map(({ ratio }) => ratio));
  const lengthOf = (ratio: number) => Math.round((LONGEST_BAR * ratio) / greatest);
  const rows = workloads.map(({ name, ratio, rates }, index) => {
    const top = BARS_TOP + index * ROW_HEIGHT;
    const y = top + 17;
    return `<text x="${BARS_LEFT - 12}" y="${y}" text-anchor="end">${escaped(name)}</text>
<rect class="bar" x="${BARS_LEFT}" y="${top}" width="${lengthOf(ratio)}" height="${BAR_HEIGHT}" rx="2"/>
<text class="strong" x="${BARS_LEFT + lengthOf(Math.max(ratio, 1)) + 8}" y="${y}">${ratio.toFixed(1)}x<tspan class="faint" dx="10">${escaped(rates)}</tspan></text>`;
  });
  const bottom = BARS_TOP + workloads.length * ROW_HEIGHT;
  const parity = BARS_LEFT + lengthOf(1);
  const height = bottom + 30;
  return `<svg xmlns="http://www.w3.org/2000/svg" width="${WIDTH}" height="${height}" viewBox="0 0 ${WIDTH} ${height}" role="img">
<title>${TITLE}</title>
<style>${STYLE}
</style>
<rect class="paper" width="100%" height="100%" rx="6"/>
<text class="strong" x="16" y="28">${TITLE}</text>
${rows.join('\n')}
<line x1="${parity}" x2="${parity}" y1="${BARS_TOP - 6}" y2="${bottom}"/>
<text class="faint" x="${parity}" y="${bottom + 16}" text-anchor="middle">Cassandra = 1x</text>
</svg>
`;
}

if (process.argv[1] === fileURLToPath(import.meta.url)) writeFileSync(CHART, drawChart(readFileSync(PAGE, 'utf8')));
