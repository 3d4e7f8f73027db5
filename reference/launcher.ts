/** The command lines that run real Cassandra through the script beside this file. */
import { fileURLToPath } from 'node:url';
import type { Launch } from './server-process.ts';

const SCRIPT = fileURLToPath(new URL('cassandra', import.meta.url));

/** A node on 127.0.0.`octet`. From 2 up, its ports are clear of a Cassandra that runs on 127.0.0.1 with defaults. */
export function cassandraLauncher(directory: string, octet: number, env: Record<string, string> = {}): Launch {
  const host = `127.0.0.${octet}`;
  const port = 19_600 + octet;
  return {
    host,
    port,
    directory,
    env,
    serve: [SCRIPT, 'serve', directory, host, String(port)],
    nodetool: [SCRIPT, 'nodetool', '-p', String(7198 + octet)],
  };
}
