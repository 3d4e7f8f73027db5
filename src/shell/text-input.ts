/** Streams a user's file as text or as lines. */
import { open } from 'node:fs/promises';
import { homedir } from 'node:os';
import { messageOf } from '../base/errors.ts';
import { UsageError } from './failures.ts';

/** Of a line, a statement or a CSV row: twice what a server takes in one request, since blobs are written in hex. */
export const MAX_CHARACTERS = 32 * 1024 * 1024;

/** Undefined at the end. */
export type NextLine = () => Promise<string | undefined>;

export function expandHome(path: string): string {
  return path.replace(/^~(?=$|[/\\])/, homedir);
}

export async function openBytes(path: string): Promise<AsyncIterable<Buffer>> {
  try {
    return (await open(expandHome(path))).createReadStream();
  } catch (error) {
    throw new UsageError(`Can't open '${path}' for reading: ${messageOf(error)}`);
  }
}

/** `setting` is how the user names another encoding. */
export async function* textOf(bytes: AsyncIterable<Buffer>, encoding: string, setting: string): AsyncGenerator<string> {
  const decoder = new TextDecoder(encoding, { fatal: true });
  const decode = (chunk?: Buffer) => {
    try {
      return decoder.decode(chunk, { stream: chunk !== undefined });
    } catch {
      throw new UsageError(
        `The text is not ${encoding}. Name its encoding with ${setting}: windows-1252, or utf-16le?`,
      );
    }
  };
  for await (const chunk of bytes) yield decode(chunk);
  yield decode();
}

/** Lines may end as on any system. */
export async function* linesOf(text: AsyncIterable<string> | Iterable<string>): AsyncGenerator<string, undefined> {
  let rest = '';
  let afterReturn = false;
  for await (const chunk of text) {
    const lines = (afterReturn && chunk.startsWith('\n') ? chunk.slice(1) : chunk).split(/\r\n?|\n/);
    afterReturn = chunk.endsWith('\r');
    lines[0] = rest + lines[0];
    rest = lines.pop()!;
    if (rest.length > MAX_CHARACTERS) throw new UsageError(`A line may have at most ${MAX_CHARACTERS} characters`);
    for (const line of lines) yield line;
  }
  if (rest !== '') yield rest;
}
