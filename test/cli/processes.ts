/** Runs programs for a test: any command to its end, or the built `cenotaph serve` until it is stopped. */
import { type ChildProcess, spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, onTestFinished } from 'vitest';
import { CENOTAPH } from './cenotaph.ts';

export { CENOTAPH };

/** For `expect.poll`. */
export const PATIENTLY = { timeout: 60_000, interval: 100 };

export interface Outcome {
  readonly code: number | null;
  readonly stdout: string;
  readonly stderr: string;
}

export interface Addresses {
  readonly host: string;
  readonly port: number;
  readonly adminHost: string;
  readonly adminPort: number;
}

/** It has the addresses of its first node. */
export interface Served extends Addresses {
  readonly nodes: readonly Addresses[];
  /** The lines that say where it listens. */
  readonly greeting: string;
  readonly outcome: Promise<Outcome>;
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
    printed(child, /^(Cenotaph is listening.*\n)+(\{.*\n)?/m),
    outcome.then(({ stderr }) => Promise.reject(new Error(`The node did not start: ${stderr}`))),
  ]);
  const nodes = [...greeting.matchAll(/ on (\S+):(\d+) \(admin on (\S+):(\d+)/g)].map(
    ([, host, port, adminHost, adminPort]) => ({ host, port: Number(port), adminHost, adminPort: Number(adminPort) }),
  );
  return { ...nodes[0], nodes, greeting, outcome, stop };
}

/** Resolves with the match, once what a program has printed since the call has one. */
export function printed(child: ChildProcess, pattern: RegExp): Promise<string> {
  let text = '';
  return new Promise((resolve) => {
    child.stdout?.on('data', (chunk: string) => {
      const match = pattern.exec((text += chunk));
      if (match) resolve(match[0]);
    });
  });
}

export function nodetool({ adminHost, adminPort }: Addresses, ...args: string[]): Promise<Outcome> {
  return run(CENOTAPH, 'nodetool', '-h', adminHost, '-p', String(adminPort), ...args);
}

/** What a command that must succeed prints. */
export async function report(node: Addresses, ...args: string[]): Promise<string> {
  const { code, stdout, stderr } = await nodetool(node, ...args);
  expect({ code, stderr }).toEqual({ code: 0, stderr: '' });
  return stdout;
}

/** A folder that goes with the test. */
export function temporaryFolder(): string {
  const folder = mkdtempSync(join(tmpdir(), 'cenotaph-'));
  onTestFinished(() => rmSync(folder, { recursive: true, force: true }));
  return folder;
}
