/** The command line that runs one etcd member on loopback, on `port` and the port after it. */
import type { Launch } from './server-process.ts';

export function etcdLauncher(directory: string, port: number, host = '127.0.0.1'): Launch {
  const [clients, peers] = [port, port + 1].map((number) => `http://${host}:${number}`);
  const env = {
    ETCD_DATA_DIR: directory,
    ETCD_LISTEN_CLIENT_URLS: clients,
    ETCD_ADVERTISE_CLIENT_URLS: clients,
    ETCD_LISTEN_PEER_URLS: peers,
    ETCD_INITIAL_ADVERTISE_PEER_URLS: peers,
    ETCD_INITIAL_CLUSTER: `default=${peers}`,
  };
  const isReady = () =>
    fetch(`${clients}/health`).then(
      ({ ok }) => ok,
      () => false,
    );
  return { host, port, directory, env, serve: ['etcd'], nodetool: [], isReady };
}
