/** Whatever a page points to exists: links, anchors, source files, npm scripts and the command's flags. */
import { existsSync } from 'node:fs';
import { dirname, join } from 'node:path';
import GithubSlugger from 'github-slugger';
import { expect, test } from 'vitest';
import { CENOTAPH, run } from '../cli/processes.ts';
import { MANUAL, PAGES, readPage, ROOT, tokensOf } from './pages.ts';

const SOURCE_PATH = /^(?!data\/|snapshots\/)([a-z-]+\/)+([\w.-]+\.(tsx?|go|js))?$/;
const { scripts } = JSON.parse(readPage('package.json')) as { scripts: Record<string, string> };

function anchorsOf(page: string): string[] {
  const slugger = new GithubSlugger();
  return tokensOf(readPage(page)).flatMap((token) => (token.type === 'heading' ? slugger.slug(token.text) : []));
}

/** As paths from the root. Links to other sites are not followed. */
function linksOf(page: string): { path: string; anchor?: string }[] {
  return tokensOf(readPage(page)).flatMap((token) => {
    if ((token.type !== 'link' && token.type !== 'image') || /^https?:/.test(token.href)) return [];
    const [file, anchor] = token.href.split('#');
    return { path: file ? join(dirname(page), file) : page, anchor };
  });
}

function codeOf(page: string): string[] {
  return tokensOf(readPage(page)).flatMap((token) =>
    token.type === 'codespan' || (token.type === 'code' && token.lang === 'sh') ? token.text : [],
  );
}

test.each(PAGES)('%s leads to what exists', (page) => {
  const exists = (...path: string[]) => existsSync(join(ROOT, ...path));
  const code = codeOf(page);
  const named = code.flatMap((text) => [...text.matchAll(/npm run ([\w:]+)/g)].map(([, name]) => name));
  expect([
    ...linksOf(page).filter(({ path, anchor }) => !exists(path) || (anchor && !anchorsOf(path).includes(anchor))),
    ...code.filter((text) => SOURCE_PATH.test(text) && !['', 'src', dirname(page)].some((base) => exists(base, text))),
    ...named.filter((name) => !(name in scripts)),
  ]).toEqual([]);
});

test('the README links to every page', () => {
  const linked = linksOf('README.md').map(({ path }) => path);
  expect(MANUAL.filter((page) => !linked.includes(page))).toEqual(['README.md']);
});

test.each(['serve', 'shell', 'copy', 'doctor', 'restore'])(
  'cenotaph %s has the flags that pages give it',
  async (name) => {
    const known = (await run(CENOTAPH, name, '--help')).stdout.match(/--[a-z-]+/g) ?? [];
    const lines = PAGES.flatMap(codeOf).flatMap((text) => text.replaceAll('\\\n', '').split('\n'));
    const given = lines.flatMap((line) => line.split(`cenotaph ${name} `)[1]?.match(/--[a-z-]+/g) ?? []);
    expect(given).not.toEqual([]);
    expect(given.filter((flag) => !known.some((each) => each === flag))).toEqual([]);
  },
);
