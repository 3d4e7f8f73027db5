/** Runs a few statements on a node that a test has started. */
import { WireSession, type WireResult } from '../support/wire-session.ts';

export const CREATE_TABLE = [
  "CREATE KEYSPACE ks WITH replication = {'class': 'SimpleStrategy', 'replication_factor': 1}",
  'CREATE TABLE ks.t (k int PRIMARY KEY)',
];

/** Returns the rows of the last. */
export async function execute(
  { host = '127.0.0.1', port }: { host?: string; port: number | string },
  statements: readonly string[],
): Promise<WireResult['rows']> {
  const session = await WireSession.open(`${host}:${port}`);
  try {
    let rows: WireResult['rows'] = [];
    for (const statement of statements) ({ rows } = await session.execute(statement));
    return rows;
  } finally {
    await session.close();
  }
}
