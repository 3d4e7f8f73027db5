/** Turns a page's code blocks, and the comments before them, into steps. docs/testing.md lists the comments. */
import { spawnSync } from 'node:child_process';
import { tokensOf } from './pages.ts';

export type Step =
  | { readonly kind: 'run'; readonly command: string; readonly input?: string }
  | { readonly kind: 'expect'; readonly output: string }
  | { readonly kind: 'stop' };

interface Comments {
  /** Commands that contain one of these are left out. The empty text leaves out the whole block. */
  readonly skipped: string[];
  reader?: string;
}

const NOT_RUN = /^not run(?: \((.+?)\))?: \S/;
const BEFORE_FRAGMENT = `import assert from 'node:assert/strict';
import { start } from 'cenotaph';
const db = await start({ schemaFiles: 'schema.cql' });`;

export function stepsOf(markdown: string): Step[] {
  const steps: Step[] = [];
  let comments: Comments = { skipped: [] };
  for (const token of tokensOf(markdown)) {
    if (token.type === 'code') {
      if (!comments.skipped.includes('')) steps.push(...stepsOfBlock(token.lang ?? '', token.text, comments));
      comments = { skipped: [] };
    } else if (token.type === 'html') {
      for (const [, comment] of token.text.matchAll(/<!--\s*(.*?)\s*-->/gs)) {
        const argument = comment.slice(comment.indexOf(':') + 1).trim();
        if (NOT_RUN.test(comment)) comments.skipped.push(NOT_RUN.exec(comment)?.[1] ?? '');
        else if (comment.startsWith('input of:')) comments.reader = argument;
        else if (comment.startsWith('first:')) steps.push({ kind: 'run', command: argument });
        else if (comment === 'stop the node') steps.push({ kind: 'stop' });
        else throw new Error(`The comment "${comment}" is none of those that docs/testing.md lists`);
      }
    } else if (token.type !== 'space' && (comments.skipped.length > 0 || comments.reader)) {
      throw new Error(`A comment about a block stands before this instead: ${token.raw}`);
    }
  }
  return steps;
}

function stepsOfBlock(language: string, text: string, { skipped, reader }: Comments): Step[] {
  if (reader) return [{ kind: 'run', command: reader, input: text }];
  switch (language) {
    case 'sh':
      return commandsOf(text)
        .filter((command) => !skipped.some((part) => command.includes(part)))
        .map((command) => ({ kind: 'run', command }));
    case 'sql':
      return [{ kind: 'run', command: 'cenotaph shell -k shop', input: text }];
    case 'js': {
      const input = text.includes("from 'cenotaph'") ? text : `${BEFORE_FRAGMENT}\n${text}\nawait db.stop();`;
      return [{ kind: 'run', command: 'node --input-type=module', input }];
    }
    case '':
    case 'text':
      return [{ kind: 'expect', output: text }];
    default:
      throw new Error(`Say what reads this block of ${language}, or why it is not run:\n${text}`);
  }
}

/** Cuts at each line end and `&&` where Bash finds a command complete. */
function commandsOf(script: string): string[] {
  const commands: string[] = [];
  let pending = '';
  for (const piece of script.split(/(?<=[^\\]\n| && )/)) {
    const command = (pending += piece).replace(/ && $/, '').trim();
    if (spawnSync('bash', ['-n', '-c', command]).status !== 0) continue;
    commands.push(command);
    pending = '';
  }
  if (pending) throw new Error(`Bash cannot read this: ${pending}`);
  return commands;
}

/** Times taken, and ports that a node picked. */
const VARYING = /\d+\.\d+(?= seconds)|(?<=[pP]ort":)\d+/g;

/** What a page's output must match. Lines may be wrapped anywhere, and `…` stands for anything. */
export function patternOf(output: string): RegExp {
  const source = output
    .trim()
    .replace(VARYING, '\0')
    .replace(/[$()*+.?[\\\]^{|}]/g, '\\$&')
    .replace(/\s+/g, '\\s+')
    .replaceAll('\0', '\\S+')
    .replaceAll('…', '.*');
  return new RegExp(`(?<!\\S)${source}(?!\\S)`, 's');
}
