/** The CQL with which a database starts: reading its files, and cutting it into statements. */
import { join } from 'node:path';
import { messageOf } from '../base/errors.ts';
import { lex, type Token } from '../cql/lexer.ts';
import { listIfFolder, readText } from '../env/text-files.ts';
import { SetupError } from './settings.ts';

export interface Script {
  /** What an error calls it. */
  readonly name: string;
  readonly text: string;
}

export interface ScriptStatement {
  readonly text: string;
  /** Where it starts in its script. */
  readonly start: number;
}

/** A file, or a folder's `.cql` files in the order of their names, where `2` comes before `10`. */
export function readScripts(path: string): Script[] {
  try {
    const listed = listIfFolder(path);
    if (listed === undefined) return [{ name: path, text: readText(path) }];
    const names = listed.filter((name) => /^[^.].*\.cql$/i.test(name));
    if (names.length === 0) throw new Error('the folder has no .cql file');
    const { compare } = new Intl.Collator('en', { numeric: true });
    return names.toSorted(compare).flatMap((name) => readScripts(join(path, name)));
  } catch (error) {
    throw error instanceof SetupError ? error : new SetupError(`Cannot read ${path}: ${messageOf(error)}`);
  }
}

/** Semicolons end statements, except inside a batch. The last statement needs none. */
export function* statementsOf({ text }: Script): Generator<ScriptStatement> {
  // A comment must end with a line break.
  const source = `${text}\n`;
  for (let token = lex(source, 0); token.type !== 'end'; token = lex(source, token.end)) {
    const { start } = token;
    let [end, previous] = [start, token];
    for (let inBatch = isWord(token, 'begin'); token.type !== 'end'; token = lex(source, token.end)) {
      if (token.type === 'symbol' && token.text === ';' && !inBatch) break;
      if (isWord(previous, 'apply') && isWord(token, 'batch')) inBatch = false;
      [end, previous] = [token.end, token];
    }
    if (end > start) yield { text: source.slice(start, end), start };
  }
}

function isWord({ type, text }: Token, word: string): boolean {
  return type === 'word' && text === word;
}
