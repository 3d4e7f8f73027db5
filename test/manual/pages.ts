/** Reads the repository's Markdown pages. */
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { marked, type MarkedToken } from 'marked';

export const ROOT = fileURLToPath(new URL('../..', import.meta.url));

/** The pages whose code blocks are run, by their paths from the root. */
export const MANUAL = [
  'README.md',
  ...readdirSync(join(ROOT, 'docs')).flatMap((name) => (name.endsWith('.md') ? `docs/${name}` : [])),
];
export const PAGES = [...MANUAL, 'CHANGELOG.md', 'examples/README.md', 'test/scripts/README.md'];

export function readPage(page: string): string {
  return readFileSync(join(ROOT, page), 'utf8');
}

/** Every token in reading order, those within lists and tables too. */
export function tokensOf(markdown: string): MarkedToken[] {
  const tokens: MarkedToken[] = [];
  void marked.walkTokens(marked.lexer(markdown), (token) => void tokens.push(token as MarkedToken));
  return tokens;
}
