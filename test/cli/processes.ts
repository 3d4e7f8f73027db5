/** Runs programs for a test: any command to its end, or the built `cenotaph serve` until it is stopped. */
import { type ChildProcess, spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { onTestFinished } from 'vitest';

export const CENOTAPH = fileURLToPath(new URL('../../dist/cenotaph.js', import.meta.url));

export interface Outcome {
  readonly code: number | null;
  readonly stdout: string;
  readonly stderr: string;
}

export interface Served {
  readonly port: number;
  readonly adminPort: number;
  /** Its first line. */
  readonly greeting: string;
  stop(signal?: NodeJS.Signals): Promise<Outcome>;
}

async function outcomeOf(child: ChildProcess): Promise<Outcome> {
  const output = { stdout: '', stderr: '' };
  for (const name of ['stdout', 'stderr'] as const) {
    child[name]?.setEncoding('utf8').on('data', (chunk: string) => (output[name] += chunk));
  }
  await once(child, 'close');
  return { code: child.exitCode, ...output };
}

/** Starts a program that ends with the test, at the latest. */
export function launch(command: string, args: readonly string[], cwd?: string) {
  const child = spawn(command, args, { cwd });
  const outcome = outcomeOf(child);
  const stop = (signal: NodeJS.Signals = 'SIGTERM') => {
    child.kill(signal);
    return outcome;
  };
  onTestFinished(async () => {
    await stop('SIGKILL');
  });
  return { child, outcome, stop };
}

export function run(command: string, ...args: string[]): Promise<Outcome> {
  return launch(command, args).outcome;
}

/** Picks free ports, unless `flags` name some. */
export async function serve(flags: readonly string[], cwd?: string): Promise<Served> {
  const { child, outcome, stop } = launch(CENOTAPH, ['serve', '--port', '0', '--admin-port', '0', ...flags], cwd);
  const greeting = await Promise.race([
    once(child.stdout, 'data').then(String),
    outcome.then(({ stderr }) => Promise.reject(new Error(`The node did not start: ${stderr}`))),
  ]);
  const [port, adminPort] = [...greeting.matchAll(/ on \S+:(\d+)/g)].map((match) => Number(match[1]));
  return { port, adminPort, greeting, stop };
}

/** A folder that goes with the test. */
export function temporaryFolder(): string {
  const folder = mkdtempSync(join(tmpdir(), 'cenotaph-'));
  onTestFinished(() => rmSync(folder, { recursive: true, force: true }));
  return folder;
}
