/** A cluster of real processes on real etcd, for as long as one test. Node `n` is on 127.0.7.`n`. */
import { join } from 'node:path';
import { expect, onTestFinished } from 'vitest';
import { type Addresses, CENOTAPH, launch, PATIENTLY, report, serve, temporaryFolder } from '../cli/processes.ts';
import { driverFor, type Level } from './driver.ts';
import { freePort, launchEtcd } from './etcd.ts';

export function hostOf(n: number): string {
  return `127.0.7.${n}`;
}

export async function startEtcd() {
  const etcd = await launchEtcd(join(temporaryFolder(), 'etcd'));
  onTestFinished(() => etcd.stop());
  return etcd;
}

export async function emptyCluster() {
  const folder = temporaryFolder();
  const etcd = await startEtcd();
  const port = String(await freePort(hostOf(1)));
  const folderOf = (n: number) => join(folder, `${n}`);
  const alone = (n: number) => ['--data', folderOf(n), '--host', hostOf(n), '--port', port];
  const flagsOf = (n: number) => [...alone(n), '--etcd', etcd.url];
  return {
    etcd,
    folderOf,
    alone,
    start: (n: number, ...flags: string[]) => serve([...flagsOf(n), ...flags]),
    /** Does not wait for it to take clients. */
    launch: (n: number, ...flags: string[]) =>
      launch(CENOTAPH, ['serve', '--admin-port', '0', ...flagsOf(n), ...flags]),
  };
}

/** With the table `ks.t`, on three replicas unless told otherwise. */
export async function startCluster(count: number, replicas = 3) {
  const cluster = await emptyCluster();
  const nodes = await Promise.all(Array.from({ length: count }, (_, i) => cluster.start(i + 1)));
  await expectStates(nodes[0], Object.fromEntries(nodes.map((_, i) => [i + 1, 'UN'])));
  const session = connect(nodes[0]);
  await session.createTable(replicas);
  return { ...cluster, nodes, session };
}

export function connect(node: Addresses) {
  const { driver, run } = driverFor(node);
  onTestFinished(() => driver.shutdown());
  return {
    driver,
    run,
    async createTable(replicas: number) {
      await run(
        `CREATE KEYSPACE ks WITH replication = {'class': 'NetworkTopologyStrategy', 'datacenter1': ${replicas}}`,
      );
      await run('CREATE TABLE ks.t (k int PRIMARY KEY)');
    },
    async insert(keys: readonly number[], level?: Level) {
      await Promise.all(keys.map((k) => run(`INSERT INTO ks.t (k) VALUES (${k})`, level)));
    },
    async keys(level?: Level): Promise<number[]> {
      const { rows } = await run('SELECT k FROM ks.t', level);
      return rows.map((row) => Number(row.k)).toSorted((a, b) => a - b);
    },
  };
}

/** Waits until `nodetool status` shows these nodes, by their numbers, in these states. */
export async function expectStates(node: Addresses, states: Record<number, string>): Promise<void> {
  const shown = async () => {
    const rows = (await report(node, 'status')).matchAll(/^([UD][NLJ]) +127\.\d+\.\d+\.(\d+)/gm);
    return Object.fromEntries([...rows].map(([, state, n]) => [n, state]));
  };
  await expect.poll(shown, PATIENTLY).toEqual(states);
}

export function upTo(count: number): number[] {
  return Array.from({ length: count }, (_, i) => i);
}
