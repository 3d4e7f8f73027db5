/** Text that a user wrote. It is on the real disk even if the data is not. */
import { readdirSync, readFileSync, statSync } from 'node:fs';
import { fileURLToPath } from 'node:url';

export function pathOf(file: string | URL): string {
  return typeof file === 'string' ? file : fileURLToPath(file);
}

/** The names in a folder, or nothing if the path is a file's. */
export function listIfFolder(path: string): string[] | undefined {
  return statSync(path).isDirectory() ? readdirSync(path) : undefined;
}

export function readText(path: string): string {
  const bytes = readFileSync(path);
  try {
    return new TextDecoder('utf-8', { fatal: true }).decode(bytes);
  } catch {
    throw new Error('it is not in UTF-8: save it in that encoding');
  }
}
