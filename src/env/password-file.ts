/** A password in a file, which unlike an argument is not shown to everyone who lists the processes. */
import { existsSync, readFileSync, writeFileSync } from 'node:fs';

/** White space around it does not count. */
export function readPasswordFile(path: string): string {
  return readFileSync(path, 'utf8').trim();
}

/** Writes a file that only its owner may read, unless there is one, and says whether it did. */
export function createPasswordFile(path: string, password: string): boolean {
  if (existsSync(path)) return false;
  writeFileSync(path, `${password}\n`, { mode: 0o600, flag: 'wx', flush: true });
  return true;
}
