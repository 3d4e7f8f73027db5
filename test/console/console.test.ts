/** The web console, as its user meets it in Chromium. */
import type { Browser, Page } from 'playwright-core';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { PATIENTLY, report, serve } from '../cli/processes.ts';
import { execute } from '../cli/statements.ts';
import { launchBrowser, openConsole, runQuery } from './browser.ts';

const KEYSPACE = "CREATE KEYSPACE lab WITH replication = {'class':'SimpleStrategy','replication_factor':1}";
const QUEUE = 'CREATE TABLE lab.queue (pk int, ck int, job text, PRIMARY KEY (pk, ck))';

let browser: Browser;
beforeAll(async () => void (browser = await launchBrowser()));
afterAll(() => browser.close());

const upTo = (last: number) => Array.from({ length: last }, (_, index) => index + 1);
const pushes = (count: number) => upTo(count).map((ck) => `INSERT INTO lab.queue (pk, ck) VALUES (1, ${ck})`);
const textOf = (page: Page, selector: string) => expect.poll(() => page.locator(selector).innerText(), PATIENTLY);
const textsOf = (page: Page, selector: string) => page.locator(selector).allTextContents();

test('the plots follow the requests, and the page says when the node has gone', async () => {
  const node = await serve(['--memory']);
  await execute(node, [KEYSPACE, QUEUE]);
  const page = await openConsole(browser, node);
  await textOf(page, '#throughput dl').toMatch(/Writes\s+0$/);

  const legends = async () => {
    await execute(node, [...pushes(20), 'SELECT * FROM lab.queue']);
    return (await textsOf(page, '.legend dd')).join(' | ');
  };
  await expect.poll(legends, PATIENTLY).toMatch(/^[1-9][\d.K]* \| [1-9][\d.K]*( \| [\d.]+ [µm]s){4}$/);
  const colouredPixels = () =>
    page.evaluate<number>(`(() => {
      const canvas = document.querySelector('#throughput canvas');
      const { data } = canvas.getContext('2d').getImageData(0, 0, canvas.width, canvas.height);
      return data.filter((red, i) => i % 4 === 0 && red - data[i + 2] > 100).length;
    })()`);
  await expect.poll(colouredPixels, PATIENTLY).toBeGreaterThan(20);

  await textOf(page, '[role=status]').toBe('Live');
  await node.stop();
  await textOf(page, '[role=status]').toBe('Offline');
  await textOf(page, '#throughput [role=alert]').toBe('The node does not answer');
});

test("a queue shows as dead data in its table's file, and the doctor names it", async () => {
  const node = await serve(['--memory']);
  await execute(node, [KEYSPACE, QUEUE, 'CREATE TABLE lab.unused (pk int PRIMARY KEY)', ...pushes(2000)]);
  const pops = upTo(1500).map((ck) => `DELETE FROM lab.queue WHERE pk = 1 AND ck = ${ck}`);
  await execute(node, [...pops, ...upTo(50).map(() => 'SELECT * FROM lab.queue WHERE pk = 1 LIMIT 1')]);
  await report(node, 'flush');
  const page = await openConsole(browser, node);

  await textOf(page, '#tables .tables').toMatch(/lab\.queue.*75% dead.*lab\.unused.*empty/s);
  await page.getByLabel('Filter tables').fill('QUE');
  await page.locator('#tables summary').click();
  await textOf(page, '#tables tbody').toMatch(/Data\.db\s.*\s500\s+1,500$/);
  const widthOf = async (kind: string) => (await page.locator(`.files .${kind}`).boundingBox())!.width;
  expect((await widthOf('dead')) / (await widthOf('live'))).toBeCloseTo(3, 1);

  await textOf(page, '#doctor article').toMatch(/lab\.queue\s+Used as a queue.*DELETE FROM lab\.queue.*Fix/s);
  await page.locator('#doctor summary').click();
  await textOf(page, '#doctor details').toMatch(/1\.5K tombstones.*Written by.*Purge waits for/s);
  await runQuery(page, 'TRUNCATE lab.queue');
  await page.getByRole('button', { name: 'Examine again' }).click();
  await textOf(page, '#doctor').toContain('Nothing needs changing');
});

test('the query box pages through rows, keeps a keyspace, draws the trace and shows errors', async () => {
  const node = await serve(['--memory']);
  await execute(node, [KEYSPACE, QUEUE, ...pushes(130)]);
  const page = await openConsole(browser, node);

  await runQuery(page, 'USE lab');
  await runQuery(page, 'SELECT ck, job FROM queue WHERE pk = 1;');
  await textOf(page, '#query .rows tbody tr:first-child').toMatch(/^1\s+null$/);
  await textOf(page, '.timeline').toMatch(/Parsed.*Read 100 live rows and 0 tombstone cells.*Request complete/s);
  const bars = await Promise.all((await page.locator('.track i').all()).map((bar) => bar.boundingBox()));
  const starts = bars.map((box) => box!.x);
  expect(starts).toEqual(starts.toSorted((a, b) => a - b));
  expect(starts.at(-1)).toBeGreaterThan(starts[0]);

  await page.getByRole('button', { name: 'Next page' }).click();
  await textOf(page, '#query').toContain('Rows 101 to 130');
  expect(await textsOf(page, '.rows td:first-child')).toEqual(upTo(30).map((row) => String(100 + row)));

  await page.getByLabel('CQL statement').fill('SELECT * FORM queue');
  await page.keyboard.press('Control+Enter');
  await textOf(page, '#query [role=alert]').toContain('line 1:9');
});

test('the ring shows what is settled, and which node holds that back', async () => {
  const { nodes } = await serve(['--memory', '--nodes', '3', '--repair-interval', '1s']);
  const page = await openConsole(browser, nodes[0]);
  await textOf(page, '#ring .facts').toMatch(/Keeping up.*Up to \d+ s ago/s);
  expect(await page.locator('#ring circle').count()).toBe(3 * 16);

  await report(nodes[2], 'drain');
  await textOf(page, '#ring .notice').toContain('has been down since');
  await textOf(page, '#ring .facts').toContain('Held back');
  expect((await textsOf(page, '#ring .pill')).toSorted()).toEqual(['Down', 'Up', 'Up']);
  expect(await page.locator('#ring circle.node-down').count()).toBe(16);
});

test('it follows the theme of the system or the user, and fits a phone', async () => {
  const node = await serve(['--memory', '--cluster-name', 'long '.repeat(30)]);
  const table = `lab.${'w'.repeat(48)}`;
  await execute(node, [KEYSPACE, `CREATE TABLE ${table} (pk int PRIMARY KEY)`, `DELETE FROM ${table} WHERE pk = 1`]);
  const page = await openConsole(browser, node, { colorScheme: 'dark', viewport: { width: 360, height: 740 } });
  const brightness = async () =>
    Number(/\d+/.exec(await page.evaluate<string>('getComputedStyle(document.body).backgroundColor')));

  await runQuery(page, 'SELECT * FROM system.local');
  await page.locator('#tables summary').click();
  expect(await page.evaluate('document.documentElement.scrollWidth')).toBe(360);
  expect(await brightness()).toBeLessThan(40);
  await page.getByRole('button', { name: 'Light' }).click();
  await page.reload();
  expect(await brightness()).toBeGreaterThan(220);
});
