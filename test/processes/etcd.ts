/** Real etcd, as a child process on free ports of loopback. */
import { once } from 'node:events';
import { type AddressInfo, createServer } from 'node:net';
import { etcdLauncher } from '../../reference/etcd.ts';
import { ServerProcess } from '../../reference/server-process.ts';

/** Not 127.0.0.1, from which an outgoing connection could take a port while etcd is stopped. */
const HOST = '127.0.7.100';

export async function launchEtcd(directory: string) {
  const port = await freePort(HOST);
  const server = new ServerProcess(etcdLauncher(directory, port, HOST));
  await server.start();
  return {
    url: `http://${server.launch.host}:${port}`,
    stop: () => server.stop('SIGKILL'),
    restart: () => server.start(),
  };
}

export async function freePort(host: string): Promise<number> {
  const server = createServer().listen(0, host);
  await once(server, 'listening');
  const { port } = server.address() as AddressInfo;
  await once(server.close(), 'close');
  return port;
}
