/** A real Chromium, found by `CHROMIUM` or on the PATH, which can reach nothing but loopback. */
import { existsSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { type Browser, type BrowserContextOptions, chromium, type Page } from 'playwright-core';
import { expect, onTestFinished } from 'vitest';
import type { Addresses } from '../cli/processes.ts';

/** A site whose name leads to this machine, as a site's owner can arrange. */
export const OTHER_SITE = 'other-site.test';

export function launchBrowser(): Promise<Browser> {
  const onPath = process.env.PATH?.split(delimiter).map((folder) => join(folder, 'chromium'));
  const executablePath = process.env.CHROMIUM ?? onPath?.find(existsSync);
  if (executablePath === undefined) throw new Error('Install chromium, or give its path as CHROMIUM');
  const rules = `MAP ${OTHER_SITE} 127.0.0.1, MAP * ~NOTFOUND, EXCLUDE 127.0.0.1`;
  return chromium.launch({ executablePath, args: [`--host-resolver-rules=${rules}`, '--no-proxy-server'] });
}

export function originOf({ adminHost, adminPort }: Addresses): string {
  return `http://${adminHost}:${adminPort}`;
}

/** The test fails if the page throws, breaks its own policy, or asks any other address for anything. */
export async function openConsole(browser: Browser, node: Addresses, options?: BrowserContextOptions): Promise<Page> {
  const page = await browser.newPage(options);
  const faults: string[] = [];
  page.on('pageerror', (error) => faults.push(error.message));
  page.on('console', (message) => message.text().includes('Security Policy') && faults.push(message.text()));
  page.on('request', (request) => request.url().startsWith(`${originOf(node)}/`) || faults.push(request.url()));
  onTestFinished(async () => {
    await page.close();
    expect(faults).toEqual([]);
  });
  await page.goto(originOf(node));
  return page;
}

/** Runs a statement in the query box, and waits for its answer. */
export async function runQuery(page: Page, cql: string): Promise<void> {
  await page.getByLabel('CQL statement').fill(cql);
  await Promise.all([page.waitForResponse('**/query'), page.getByRole('button', { name: 'Run' }).click()]);
  await page.locator('#query button.primary:enabled').waitFor();
}
