/** A real node whose heap is capped, and a client for it. A test's own timeout is the cap on time. */
import { once } from 'node:events';
import { existsSync, readFileSync } from 'node:fs';
import { setTimeout } from 'node:timers/promises';
import { expect, onTestFinished } from 'vitest';
import { Client } from '../../src/client/client.ts';
import { CENOTAPH, launch, printed } from '../cli/processes.ts';

export const MIB = 2 ** 20;
export const ONE = { consistency: 'ONE' } as const;
const DYING_MS = 1000;
const STDERR_SHOWN = 4000;
const TIMEOUTS = { connectTimeoutMs: 120_000, requestTimeoutMs: 120_000 };

export async function startCapped(heapMiB: number, ...flags: string[]) {
  const serve = [CENOTAPH, 'serve', '--port', '0', '--admin-port', '0', '--memory-budget', '64MiB', ...flags];
  const { child, stop } = launch(process.execPath, [`--max-old-space-size=${heapMiB}`, ...serve]);
  // A client sees only a reset, so a node that dies of itself has to say why.
  onTestFinished(async ({ task }) => {
    if (task.result?.state === 'fail') await Promise.race([once(child, 'exit'), setTimeout(DYING_MS)]);
    const { stderr } = await stop('SIGKILL');
    if (child.signalCode === 'SIGKILL') return;
    throw new Error(`The node died (${child.signalCode ?? child.exitCode}):\n${stderr.slice(-STDERR_SHOWN)}`);
  });
  const { host, port } = JSON.parse(await printed(child, /^\{"host".*\n/m));
  const connect = async () => {
    const opened = await Client.connect({ host, port, ...TIMEOUTS });
    onTestFinished(() => opened.close());
    return opened;
  };
  const client = await connect();
  await client.query("CREATE KEYSPACE ks WITH replication = {'class': 'SimpleStrategy', 'replication_factor': 3}");
  await client.query('CREATE TABLE ks.t (k text, c text, v blob, n varint, m set<int>, PRIMARY KEY (k, c))');
  return {
    address: { host, port },
    client,
    connect,
    /** Buffers lie outside the heap, and only Linux says how much they came to. */
    expectUnharmed: async (mostMiB: number) => {
      expect(await client.records('SELECT key FROM system.local')).toEqual([{ key: 'local' }]);
      const status = `/proc/${child.pid}/status`;
      const peakKiB = existsSync(status) ? Number(/VmHWM:\s*(\d+)/.exec(readFileSync(status, 'utf8'))![1]) : 0;
      expect(peakKiB / 1024).toBeLessThan(mostMiB);
      expect((await stop('SIGKILL')).stderr).not.toMatch(/unexpectedly/);
    },
  };
}

/** Gives a partition so many rows of one size. */
export async function fill(client: Client, k: string, rows: number, rowBytes: number): Promise<void> {
  const prepared = await client.prepare('INSERT INTO ks.t (k, c, v) VALUES (?, ?, ?)');
  const body = Buffer.alloc(rowBytes);
  const row = (c: number) => ({ prepared, values: [Buffer.from(k), Buffer.from(`${c}`), body] });
  await Promise.all(Array.from({ length: rows }, (_, c) => client.execute(row(c), ONE)));
}
