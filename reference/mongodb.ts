/** The command line that runs real MongoDB through the script beside this file. */
import { once } from 'node:events';
import { connect } from 'node:net';
import { fileURLToPath } from 'node:url';
import type { Launch } from './server-process.ts';

const SCRIPT = fileURLToPath(new URL('mongodb', import.meta.url));

export function mongoLauncher(directory: string, port: number): Launch {
  const host = '127.0.0.1';
  // It listens only once it has recovered.
  const isReady = () => {
    const socket = connect(port, host);
    return once(socket, 'connect')
      .then(
        () => true,
        () => false,
      )
      .finally(() => socket.destroy());
  };
  return { host, port, directory, env: {}, serve: [SCRIPT, directory, String(port)], nodetool: [], isReady };
}
