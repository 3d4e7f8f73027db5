/** Prints the server's answer to `DESCRIBE`: definitions, lists of names, or the cluster. */
import { ErrorCode, hasCode } from '../client/errors.ts';
import { recordsOf, tableOf } from '../client/results.ts';
import { UsageError } from './failures.ts';
import { columnsText, jsonLines } from './layout.ts';
import type { Session } from './session.ts';

interface Described {
  readonly keyspace_name: string;
  readonly name: string;
  readonly create_statement?: string;
}

interface Cluster {
  readonly cluster: string;
  readonly partitioner: string;
  readonly snitch: string;
  readonly range_ownership?: readonly (readonly [token: string, replicas: readonly string[]])[];
}

export async function describe(session: Session, text: string): Promise<void> {
  const result = await session.client.query(text).catch((error: unknown) => {
    throw hasCode(error, ErrorCode.INVALID) ? new UsageError(error.message) : error;
  });
  if (session.presentation.json) return session.write(jsonLines(tableOf(result)));
  const has = (column: string) => result.columns.some(({ name }) => name === column);
  if (has('cluster')) return session.write(recordsOf<Cluster>(result).map(clusterText).join(''));
  const rows = recordsOf<Described>(result);
  if (has('create_statement')) return session.write(rows.map((row) => `\n${row.create_statement}\n`).join(''));
  if (/\bkeyspaces\b/i.test(text)) return session.write(`\n${columnsText(rows.map(({ name }) => name))}\n`);
  for (const keyspace of new Set(rows.map((row) => row.keyspace_name))) {
    const title = `Keyspace ${keyspace}`;
    const names = rows.filter((row) => row.keyspace_name === keyspace).map(({ name }) => name);
    const heading = session.client.keyspace === undefined ? `${title}\n${'-'.repeat(title.length)}\n` : '';
    await session.write(`\n${heading}${columnsText(names)}`);
  }
  if (rows.length > 0) await session.write('\n');
}

function clusterText({ cluster, partitioner, snitch, range_ownership }: Cluster): string {
  const ranges = range_ownership?.map(([token, replicas]) => ` ${token.padStart(39)}  [${replicas.join(', ')}]\n`);
  const ownership = ranges ? `Range ownership:\n${ranges.join('')}\n` : '';
  return `\nCluster: ${cluster}\nPartitioner: ${partitioner}\nSnitch: ${snitch}\n\n${ownership}`;
}
