/** An in-memory node that runs statements straight through its engine, for as long as one test. */
import { onTestFinished } from 'vitest';
import type { QueryOptions, Result } from '../../src/query/api.ts';
import { startNode } from '../../src/server/node.ts';
import { splitFields } from '../../src/types/packing.ts';
import { OPTIONS } from '../query/options.ts';

export const CREATE_KEYSPACE = "CREATE KEYSPACE shop WITH replication = {'class': 'NetworkTopologyStrategy'}";

export async function testNode(...setUp: string[]) {
  const node = await startNode({ memory: true, port: 0, adminPort: 0 });
  onTestFinished(() => node.stop());

  async function run(text: string, options: Partial<QueryOptions> = {}): Promise<Result> {
    return node.engine.plan(text, 'shop').execute({ ...OPTIONS, ...options });
  }

  /** The values of one text column. */
  async function texts(text: string, column: string): Promise<string[]> {
    const result = await run(text);
    if (result.kind !== 'rows') throw new Error(`No rows from ${text}`);
    const { columns } = result;
    return splitFields(result.rows.toBuffer())
      .filter((_, i) => columns[i % columns.length].name === column)
      .map(String);
  }

  for (const text of setUp) await run(text);
  return { coordinator: node.coordinator, run, texts };
}
