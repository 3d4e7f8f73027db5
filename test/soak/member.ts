/** One node of the soak: its process, its disk, and the proxies through which it meets its peers and etcd. */
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { ServerProcess } from '../../reference/server-process.ts';
import { Client } from '../../src/client/client.ts';
import type { Address } from '../../src/env/network.ts';
import { CENOTAPH } from '../cli/cenotaph.ts';
import { Disk } from './disk.ts';
import { Proxy } from './proxy.ts';

export const MEMORY_BUDGET_MIB = 16;
/** Short, so that deletions are purged all along, but longer than any fault holds a request back. */
const SETTLEMENT = ['--min-grace', '60s', '--repair-interval', '15s'];
const TIMEOUT_MS = 15_000;

export class Member {
  hostId = '';
  readonly name: string;
  readonly disk: Disk;
  readonly process: ServerProcess;
  readonly fromPeers: Proxy;
  readonly toEtcd: Proxy;
  private readonly logPath: string;

  constructor(n: number, folder: string, port: number, etcd: Address) {
    const host = `127.0.8.${n}`;
    const [adminPort, peerPort, etcdPort] = [port + 1, port + 2, port + 3];
    this.name = `node${n}`;
    this.logPath = join(folder, `${this.name}.log`);
    this.disk = new Disk(join(folder, this.name));
    this.fromPeers = new Proxy({ host, port: peerPort }, { host, port });
    this.toEtcd = new Proxy({ host, port: etcdPort }, etcd);
    const command = [process.execPath, CENOTAPH];
    const flags = [
      ['--data', this.disk.data, '--memory-budget', `${MEMORY_BUDGET_MIB}MiB`, ...SETTLEMENT],
      ['--host', host, '--port', `${port}`, '--admin-port', `${adminPort}`],
      ['--advertise', `${host}:${peerPort}`, '--etcd', `http://${host}:${etcdPort}`],
    ].flat();
    this.process = new ServerProcess({
      host,
      port,
      directory: this.disk.data,
      env: { LOG: this.logPath },
      serve: ['sh', '-c', 'exec "$@" >>"$LOG" 2>&1', 'sh', ...command, 'serve', ...flags],
      nodetool: [...command, 'nodetool', '-h', host, '-p', `${adminPort}`],
    });
  }

  /** All that it has printed, in all its lives. */
  get log(): string {
    return readFileSync(this.logPath, 'utf8');
  }

  get residentMiB(): number {
    return Number(/VmRSS:\s*(\d+)/.exec(readFileSync(`/proc/${this.process.pid}/status`, 'utf8'))?.[1]) / 1024;
  }

  async join(): Promise<void> {
    await Promise.all([this.fromPeers.listen(), this.toEtcd.listen()]);
    await this.process.start();
    const [local] = await this.ask((client) =>
      client.records<{ id: unknown }>('SELECT toJson(host_id) AS id FROM system.local'),
    );
    this.hostId = JSON.parse(String(local.id));
  }

  connect(): Promise<Client> {
    const { host, port } = this.process.launch;
    return Client.connect({ host, port, connectTimeoutMs: TIMEOUT_MS, requestTimeoutMs: TIMEOUT_MS });
  }

  async ask<T>(work: (client: Client) => Promise<T>): Promise<T> {
    const client = await this.connect();
    return work(client).finally(() => client.close());
  }
}
