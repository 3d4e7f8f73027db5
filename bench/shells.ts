/** Runs our shell and cqlsh as their users do, on generated files, and times them by the wall clock. */
import { execFile } from 'node:child_process';
import { closeSync, mkdtempSync, openSync, rmSync, writeSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';
import { CQLSH, installPython } from '../test/clients/install.ts';
import type { Options } from './options.ts';
import { residentMegabytes } from './usage.ts';

export const CENOTAPH = [process.execPath, fileURLToPath(new URL('../dist/cenotaph.js', import.meta.url))];
export const KEYSPACE = 'shells';
export const TABLE = `${KEYSPACE}.events`;
export const COLUMNS = 'device, at, amount, kind, note';
export const CREATE = `DROP KEYSPACE IF EXISTS ${KEYSPACE};
  CREATE KEYSPACE ${KEYSPACE} WITH replication = {'class': 'SimpleStrategy', 'replication_factor': 1};
  CREATE TABLE ${TABLE} (device int, at timestamp, amount double, kind text, note text, PRIMARY KEY (device, at));`;

const ROWS_PER_DEVICE = 10;
const LINES_PER_WRITE = 1000;
const MEMORY_POLL_MS = 100;

export interface Address {
  readonly host: string;
  readonly port: number;
}

export interface Run {
  readonly seconds: number;
  /** Of the first process alone. */
  readonly peakMegabytes: number;
  readonly stdout: string;
}

export type Shell = (server: Address, ...args: string[]) => Promise<Run>;

/** Rejects unless the command succeeds. */
export async function timed([program, ...args]: readonly string[]): Promise<Run> {
  const startMs = performance.now();
  const running = promisify(execFile)(program, args, { maxBuffer: 2 ** 26 });
  let peakMegabytes = 0;
  const poll = setInterval(() => {
    if (running.child.exitCode === null) peakMegabytes = residentMegabytes(running.child.pid!).peak || peakMegabytes;
  }, MEMORY_POLL_MS);
  const { stdout } = await running.finally(() => clearInterval(poll));
  return { seconds: (performance.now() - startMs) / 1000, peakMegabytes, stdout };
}

function shellOf(program: readonly string[]): Shell {
  return ({ host, port }, ...args) => timed([...program, host, String(port), '--request-timeout', '120', ...args]);
}

export const ourShell = shellOf([...CENOTAPH, 'shell']);

export function installedCqlsh(): Shell {
  installPython();
  return shellOf([CQLSH]);
}

export async function checkCount(server: Address, rows: number): Promise<void> {
  const { stdout } = await ourShell(server, '--json', '-e', `SELECT count(*) FROM ${TABLE}`);
  if (stdout.trim() !== `{"count": ${rows}}`) throw new Error(`Expected ${rows} rows, but got ${stdout}`);
}

export async function withFolder(options: Options, use: (folder: string) => Promise<void>): Promise<void> {
  const folder = mkdtempSync(resolve(options.directory, 'shells-'));
  await use(folder).finally(() => rmSync(folder, { recursive: true }));
}

/** Rows of about 100 bytes, or of `noteBytes` and 50. Returns the file's path. */
export function writeRows(folder: string, form: 'csv' | 'cql', rows: number, noteBytes = 50): string {
  const path = join(folder, `rows.${form}`);
  const line = (i: number) => {
    const at = new Date(1_700_000_000_000 + i * 1001).toISOString().replace('T', ' ').replace('Z', '+0000');
    const note = `${(Math.imul(i, 0x9e3779b1) >>> 0).toString(36)} `.repeat(noteBytes / 2).slice(0, noteBytes);
    const [device, amount, kind] = [Math.floor(i / ROWS_PER_DEVICE), (i % 100_000) / 100, `kind-${i % 7}`];
    return form === 'csv'
      ? `${device},${at},${amount},${kind},${note}\n`
      : `INSERT INTO ${TABLE} (${COLUMNS}) VALUES (${device}, '${at}', ${amount}, '${kind}', '${note}');\n`;
  };
  const file = openSync(path, 'w');
  for (let first = 0; first < rows; first += LINES_PER_WRITE) {
    writeSync(
      file,
      Array.from({ length: Math.min(LINES_PER_WRITE, rows - first) }, (_, i) => line(first + i)).join(''),
    );
  }
  closeSync(file);
  return path;
}
