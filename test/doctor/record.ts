/** `npx tsx test/doctor/record.ts [HISTORIES]` writes what real Cassandra's traces count for each history's reads. */
import { writeFile } from 'node:fs/promises';
import { setTimeout } from 'node:timers/promises';
import { Client, type types } from 'cassandra-driver';
import { withCassandra } from '../support/cassandra.ts';
import { freshKeyspaceName } from '../support/play.ts';
import { type History, historyOf, SHORT_TTL } from './histories.ts';
import { RECORDED, summaryOf } from './recorded.ts';

async function tracesOf(client: Client, { text, pageSize }: History['reads'][number]): Promise<types.Uuid[]> {
  const traces = [];
  let pageState: string | undefined;
  do {
    const result = await client.execute(text, [], { fetchSize: pageSize, pageState, traceQuery: true });
    traces.push(result.info.traceId);
    pageState = result.pageState;
  } while (pageState);
  return traces;
}

async function tombstonesIn(client: Client, trace: types.Uuid): Promise<number> {
  const { rows } = await client.execute('SELECT activity FROM system_traces.events WHERE session_id = ?', [trace]);
  const counts = rows.map(({ activity }) => /^Read \d+ live rows and (\d+) tombstone/.exec(activity)?.[1] ?? 0);
  return counts.reduce<number>((sum, count) => sum + Number(count), 0);
}

async function record(client: Client, histories: readonly History[]): Promise<string[]> {
  for (const { create, writes } of histories) {
    await client.execute(create);
    for (const write of writes) await client.execute(write);
  }
  await setTimeout((SHORT_TTL + 1) * 1000);
  const traces: types.Uuid[][] = [];
  for (const read of histories.flatMap(({ reads }) => reads)) traces.push(await tracesOf(client, read));
  // Cassandra writes a trace in the background.
  await setTimeout(2000);
  const lines = [];
  for (const { reads } of histories) {
    const summaries = [];
    for (const pages of traces.splice(0, reads.length)) {
      summaries.push(summaryOf(await Promise.all(pages.map((page) => tombstonesIn(client, page)))));
    }
    lines.push(summaries.join(' '));
  }
  return lines;
}

await withCassandra(async (address) => {
  const histories = Array.from({ length: Number(process.argv[2] ?? 12) }, (_, seed) => historyOf(seed));
  const keyspace = freshKeyspaceName();
  const options = { isMetadataSyncEnabled: false, socketOptions: { readTimeout: 60_000 } };
  const client = new Client({ contactPoints: [address], localDataCenter: 'datacenter1', ...options });
  await client.execute(
    `CREATE KEYSPACE ${keyspace} WITH replication = {'class': 'SimpleStrategy', 'replication_factor': 1}`,
  );
  try {
    await client.execute(`USE ${keyspace}`);
    await writeFile(RECORDED, `${(await record(client, histories)).join('\n')}\n`);
  } finally {
    await client.execute(`DROP KEYSPACE ${keyspace}`);
    await client.shutdown();
  }
});
