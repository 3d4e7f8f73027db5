/** In Chromium: stored text stays text, and a page of another site can neither drive nor frame the admin port. */
import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { join } from 'node:path';
import type { Browser } from 'playwright-core';
import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest';
import { PATIENTLY, serve, temporaryFolder } from '../cli/processes.ts';
import { execute } from '../cli/statements.ts';
import { launchBrowser, openConsole, originOf, OTHER_SITE, runQuery } from './browser.ts';

const MARKUP = '<img id=planted src=x onerror=document.title=1><script>document.title=1</script>&amp;';
const createKeyspace = (name: string) =>
  `CREATE KEYSPACE ${name} WITH replication = {'class':'SimpleStrategy','replication_factor':1}`;

let browser: Browser;
beforeAll(async () => void (browser = await launchBrowser()));
afterAll(() => browser.close());

/** Serves an empty page, and returns its port. */
async function serveOtherSite(): Promise<number> {
  const server = createServer((_, response) => response.setHeader('content-type', 'text/html').end('<body>'));
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void server.close());
  return (server.address() as AddressInfo).port;
}

test('markup in names, keys, values, statements and errors is shown as written', async () => {
  const node = await serve(['--memory', '--cluster-name', MARKUP, '--rack', MARKUP]);
  await execute(node, [
    createKeyspace('lab'),
    `CREATE TABLE lab.t (pk text, ck int, "${MARKUP}" text, PRIMARY KEY (pk, ck))`,
    `INSERT INTO lab.t (pk, ck, "${MARKUP}") VALUES ('a', 0, '${MARKUP}')`,
    ...Array.from(
      { length: 1200 },
      (_, ck) => `INSERT INTO lab.t (pk, ck, "${MARKUP}") VALUES ('${MARKUP}', ${ck}, null)`,
    ),
  ]);
  const page = await openConsole(browser, node);
  const shows = async (selector: string) => {
    await expect.poll(async () => (await page.locator(selector).allTextContents()).join(), PATIENTLY).toContain(MARKUP);
    expect(await page.locator('#planted, body script').count()).toBe(0);
  };

  for (const selector of ['.where', '#ring td', '#doctor article code', '#doctor dd']) await shows(selector);
  await runQuery(page, "SELECT * FROM lab.t WHERE pk = 'a'");
  for (const selector of ['.rows th', '.rows td']) await shows(selector);
  await runQuery(page, `SELECT "no ${MARKUP}" FROM lab.t`);
  await shows('#query [role=alert]');
  expect(await page.title()).toContain(MARKUP);
  await expect(page.evaluate("document.body.innerHTML = '<b>'")).rejects.toThrow('TrustedHTML');
});

test.for([OTHER_SITE, '127.0.0.1'])('a page served from %s cannot drive or frame the admin port', async (host) => {
  const node = await serve(['--memory']);
  const origin = originOf(node);
  const page = await browser.newPage();
  onTestFinished(() => page.close());
  await page.goto(`http://${host}:${await serveOtherSite()}`);
  const url = JSON.stringify(`${origin}/query`);
  const body = JSON.stringify(JSON.stringify({ cql: createKeyspace('planted') }));

  // A browser sends these without asking first, so it is the node that must refuse them.
  for (const send of [
    `fetch(${url}, { method: 'POST', mode: 'no-cors', body: ${body} }).catch(() => {})`,
    `fetch(${url}, { method: 'POST', mode: 'no-cors', referrerPolicy: 'no-referrer', body: new Blob([${body}]) }).catch(() => {})`,
    `document.body.innerHTML = '<iframe name=f></iframe><form target=f method=post enctype=text/plain action=${url}>';
     document.forms[0].submit()`,
  ]) {
    const [response] = await Promise.all([page.waitForResponse(`${origin}/query`), page.evaluate(send)]);
    expect(response.status()).toBe(403);
  }
  const asJson = `fetch(${url}, { method: 'POST', headers: { 'content-type': 'application/json' }, body: ${body} })`;
  await expect(page.evaluate(asJson)).rejects.toThrow('Failed to fetch');
  await expect(page.evaluate(`fetch('${origin}/')`)).rejects.toThrow('Failed to fetch');

  await page.evaluate(`new Promise((onload) => document.body.replaceChildren(
    Object.assign(document.createElement('iframe'), { src: '${origin}/', onload })))`);
  const framed = page.mainFrame().childFrames().at(-1)!;
  expect(framed.url()).toMatch(/^chrome-error:/);

  const own = await openConsole(browser, node);
  await runQuery(own, createKeyspace('planted'));
  expect(await own.locator('.outcome h3').first().innerText()).toMatch(/^Done/);
});

test('a site that points its own name at the node is refused', async () => {
  const { adminPort } = await serve(['--memory']);
  const page = await browser.newPage();
  onTestFinished(() => page.close());
  expect((await page.goto(`http://${OTHER_SITE}:${adminPort}/`))!.status()).toBe(403);
  const call = "fetch('/overview', { method: 'POST', headers: { 'content-type': 'application/json' }, body: '{}' })";
  expect(await page.evaluate(`${call}.then(({ status }) => status)`)).toBe(403);
});

test('where clients log in, so does the console, and the query box has only the permissions of its role', async () => {
  const passwordFile = join(temporaryFolder(), 'password');
  writeFileSync(passwordFile, 'of the superuser');
  const node = await serve(['--memory', '--password-file', passwordFile]);
  const logIn = (username: string, password: string) =>
    openConsole(browser, node, { httpCredentials: { username, password } });
  expect((await fetch(originOf(node))).status).toBe(401);

  const superuser = await logIn('cassandra', 'of the superuser');
  for (const cql of [
    createKeyspace('lab'),
    'CREATE TABLE lab.shown (k int PRIMARY KEY, card text MASKED WITH DEFAULT)',
    'CREATE TABLE lab.hidden (k int PRIMARY KEY)',
    "INSERT INTO lab.shown (k, card) VALUES (1, '4111')",
    'DELETE FROM lab.hidden WHERE k = 1',
    "CREATE ROLE viewer WITH LOGIN = true AND PASSWORD = 'of the viewer'",
    'GRANT SELECT ON ALL MBEANS TO viewer',
    'GRANT SELECT ON lab.shown TO viewer',
  ]) {
    await runQuery(superuser, cql);
    expect(await superuser.locator('.outcome').innerText()).toMatch(/^Done/);
  }

  const viewer = await logIn('viewer', 'of the viewer');
  await expect.poll(() => viewer.locator('.where').innerText(), PATIENTLY).toMatch(/viewer$/);
  await viewer.getByRole('button', { name: 'Examine again' }).waitFor();
  expect(await viewer.locator('#doctor').innerText()).not.toContain('hidden');
  await runQuery(viewer, 'SELECT card FROM lab.shown');
  expect(await viewer.locator('.rows td').innerText()).toBe('****');
  for (const cql of ['SELECT * FROM lab.hidden', 'TRUNCATE lab.shown']) {
    await runQuery(viewer, cql);
    expect(await viewer.locator('#query [role=alert]').innerText()).toMatch(/^User viewer has no \w+ permission/);
  }
});
