/** A node and its clients in memory, for as long as one test. */
import { expect, onTestFinished } from 'vitest';
import { startPortlessNode } from './portless.ts';
import { errorOf } from './wire.ts';

export { CODECS, Peer } from './portless.ts';

/** Starts a node with the table `ks.t`. The test fails if the node logs an error that it does not take from `logged`. */
export async function startTestNode() {
  const { node, open, logged, stop } = await startPortlessNode();
  onTestFinished(async () => {
    await stop();
    expect(logged).toEqual([]);
  });

  const connect = (version = 4, compression?: string) => open(version).start(compression);
  const owner = await connect();
  const run = async (text: string) => expect(errorOf(await owner.query(text))).toBeUndefined();
  await run("CREATE KEYSPACE ks WITH replication = {'class': 'SimpleStrategy', 'replication_factor': 1}");
  await run('CREATE TABLE ks.t (k int PRIMARY KEY, v blob)');
  return { node, open, connect, run, logged };
}
