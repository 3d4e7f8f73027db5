/** Runs the shell and the copy in this process, against nodes in memory. */
import { randomBytes } from 'node:crypto';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { Readable, Writable } from 'node:stream';
import { fileURLToPath } from 'node:url';
import { afterAll, expect } from 'vitest';
import type { Endpoint } from '../../src/client/connection.ts';
import { type NodeOptions, startNode } from '../../src/server/node.ts';
import { migrate, type MigrateOptions } from '../../src/shell/migrate/migrate.ts';
import { runShell, type ShellOptions } from '../../src/shell/shell.ts';

export const fixture = (name: string) => fileURLToPath(new URL(name, import.meta.url));

export class Screen extends Writable {
  text = '';

  override _write(chunk: Buffer, _: string, done: () => void): void {
    this.text += chunk.toString();
    done();
  }
}

export function endpointAt(host: string, port: number): Endpoint {
  return { host, port, connectTimeoutMs: 60_000, requestTimeoutMs: 120_000 };
}

/** For the whole test file. */
export async function newNode(options: NodeOptions = {}): Promise<Endpoint> {
  const node = await startNode({ memory: true, port: 0, adminPort: 0, ...options });
  afterAll(() => node.stop());
  return endpointAt(node.host, node.port);
}

/** For the whole test file. Gives the path of a file in it, which it writes if there is content. */
export function newFolder(): (name: string, content?: string | Buffer) => string {
  const folder = mkdtempSync(join(tmpdir(), 'shell-'));
  afterAll(() => rmSync(folder, { recursive: true }));
  return (name, content) => {
    if (content !== undefined) writeFileSync(join(folder, name), content);
    return join(folder, name);
  };
}

export type Where = Pick<ShellOptions, 'endpoint' | 'keyspace'>;

export async function shell(options: Where & Partial<ShellOptions>, stdin: Readable = Readable.from([])) {
  const [stdout, stderr] = [new Screen(), new Screen()];
  const defaults = { color: false, json: false, encoding: 'utf-8', interactive: false };
  const code = await runShell({ ...defaults, ...options }, { stdin, stdout, stderr });
  return { code, stdout: stdout.text, stderr: stderr.text };
}

/** Runs statements that must succeed, and returns the rows that they give. */
export async function rows(where: Where, execute: string): Promise<unknown[]> {
  const { code, stdout, stderr } = await shell({ ...where, execute, json: true });
  expect(code, stderr).toBe(0);
  return stdout.split('\n').flatMap((line) => (line ? [JSON.parse(line) as unknown] : []));
}

export async function newKeyspace(endpoint: Endpoint, statements: string): Promise<Required<Where>> {
  const keyspace = `shell_${randomBytes(4).toString('hex')}`;
  const replication = "{'class': 'SimpleStrategy', 'replication_factor': 1}";
  await rows(
    { endpoint },
    `CREATE KEYSPACE ${keyspace} WITH replication = ${replication}; USE ${keyspace}; ${statements}`,
  );
  return { endpoint, keyspace };
}

export async function copy(options: Pick<MigrateOptions, 'from' | 'to' | 'statePath'> & Partial<MigrateOptions>) {
  const [stdout, stderr] = [new Screen(), new Screen()];
  const steps = { schema: true, data: true, verify: true };
  const code = await migrate(
    { steps, consistency: 'LOCAL_QUORUM', attempts: 3, parallel: 4, ...options },
    { stdout, stderr },
  );
  return { code, stdout: stdout.text, stderr: stderr.text };
}

export const EVERY_CELL = `SOURCE '${fixture('types.cql')}'; SOURCE '${fixture('cells.cql')}'`;

/** All that a copy of `EVERY_CELL` must keep, but the TTLs, as exact text and without the help of `--verify`. */
export async function cellsIn(where: Where): Promise<string> {
  const times = ['st', 'sl', 'v', 'w', 'l', 's', 'm', 'u', 'fl', 'vec'].map((name) => `writetime(${name})`).join(', ');
  const execute = `SELECT * FROM every; SELECT * FROM "Cells"; SELECT ${times} FROM "Cells"; SELECT * FROM counts;
    SELECT * FROM only_keys; SELECT c FROM "Cells" WHERE v = 1`;
  const { code, stdout, stderr } = await shell({ ...where, execute, json: true });
  expect(code, stderr).toBe(0);
  return stdout;
}
