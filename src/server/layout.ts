/**
 * Gives each node of `--nodes` or `--cores` its folder and its ports. Some drivers take every node to be on one port, so
 * each gets an address of its own where that is possible, and a port of its own only where it is not.
 */
import { join } from 'node:path';
import type { FileSystem } from '../env/file-system.ts';
import { isLoopback, type Network } from '../env/network.ts';
import { type Settings, SetupError } from './settings.ts';

const MAX_PORT = 65_535;
const PORT_TRIES = 10;

export async function layOut(settings: Settings, files: FileSystem, network: Network): Promise<Settings[]> {
  const { data, advertise } = settings;
  const count = settings.nodes ?? settings.cores;
  checkFolders(data, count, files);
  if (count === undefined) return [settings];

  const { hosts, port } = await addressesFor(settings, count, network);
  const wasSingle = files.exists(join(data, 'metadata'));
  return Array.from({ length: count }, (_, i) => ({
    ...settings,
    nodes: undefined,
    cores: undefined,
    data: i === 0 && wasSingle ? data : folderOf(data, i),
    host: hosts?.[i] ?? settings.host,
    port: hosts ? port : shifted(port, i),
    adminPort:
      hosts?.every(isLoopback) && settings.adminHost === undefined
        ? settings.adminPort
        : shifted(settings.adminPort, i),
    advertise: advertise?.port ? { ...advertise, port: shifted(advertise.port, i) } : advertise,
  }));
}

/** To leave a node's folder out would start a cluster that lacks its data. */
function checkFolders(data: string, count: number | undefined, files: FileSystem): void {
  const indexes = files.exists(folderOf(data, 0)) || files.exists(folderOf(data, 1)) ? files.list(data) : [];
  const held = Math.max(0, ...indexes.map((name) => Number(/^node(\d+)$/.exec(name)?.[1] ?? 0)));
  if (held <= (count ?? 0)) return;
  throw new SetupError(
    `${data} holds ${held} nodes: give --nodes or --cores at least that, or delete the folder of a node that has left`,
  );
}

export function folderOf(data: string, index: number): string {
  return join(data, `node${index + 1}`);
}

/** Without `hosts`, the nodes share one. */
async function addressesFor(
  settings: Settings,
  count: number,
  network: Network,
): Promise<{ hosts?: string[]; port: number }> {
  const { host, port, advertise } = settings;
  const listed = host.split(',');
  if (listed.length > 1) return { hosts: listed, port: port || (await freePort(listed, network)) };
  const [, subnet, first] = /^(127\.\d+\.\d+)\.(\d+)$/.exec(host.replace(/^localhost$/i, '127.0.0.1')) ?? [];
  if (subnet === undefined || advertise || Number(first) + count > 255) return { port };
  // Linux and Windows answer on all of 127.0.0.0/8, and macOS only on the aliases that it has been given.
  const hosts = Array.from({ length: count }, (_, i) => `${subnet}.${Number(first) + i}`);
  return freePort(hosts, network).then(
    (free) => ({ hosts, port: port || free }),
    () => ({ port }),
  );
}

/** One that is free on every host. */
async function freePort(hosts: readonly string[], network: Network, tries = PORT_TRIES): Promise<number> {
  let port = 0;
  try {
    for (const host of hosts) {
      const listener = await network.listen({ host, port }, () => ({ receive() {}, drained() {}, closed() {} }));
      await listener.close();
      port = listener.port;
    }
    return port;
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== 'EADDRINUSE' || tries === 1) throw error;
    return freePort(hosts, network, tries - 1);
  }
}

function shifted(port: number, by: number): number {
  if (port + by > MAX_PORT) throw new SetupError(`Each node needs a port from ${port} up: start from a lower one`);
  return port === 0 ? 0 : port + by;
}
