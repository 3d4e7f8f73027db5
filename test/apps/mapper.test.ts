/** A video site on the Node driver's mapper, which derives its queries from the schema that the server reports. */
import { Client, mapping, types } from 'cassandra-driver';
import { expect, onTestFinished, test } from 'vitest';
import { execute } from '../cli/statements.ts';
import { startDatabase } from '../clients/database.ts';

const { q } = mapping;

async function startMapper(): Promise<mapping.Mapper> {
  const database = await startDatabase();
  const { host, port, keyspace } = database;
  await execute(database, [
    `CREATE KEYSPACE ${keyspace} WITH replication = {'class': 'SimpleStrategy', 'replication_factor': 1}`,
    `USE ${keyspace}`,
    'CREATE TYPE frame (width int, height int)',
    `CREATE TABLE videos (video_id int PRIMARY KEY, owner text, added_at timestamp, title text, tags set<text>,
       frame frozen<frame>)`,
    `CREATE TABLE videos_by_owner (owner text, added_at timestamp, video_id int, title text,
       PRIMARY KEY (owner, added_at, video_id)) WITH CLUSTERING ORDER BY (added_at DESC, video_id ASC)`,
    `CREATE MATERIALIZED VIEW videos_by_title AS SELECT title, video_id FROM videos
       WHERE title IS NOT NULL AND video_id IS NOT NULL PRIMARY KEY (title, video_id)`,
    'CREATE TABLE plays (video_id int PRIMARY KEY, total counter)',
    'CREATE TABLE accounts (name text PRIMARY KEY, email text)',
  ]);
  const client = new Client({ contactPoints: [`${host}:${port}`], localDataCenter: 'datacenter1', keyspace });
  onTestFinished(() => client.shutdown());
  const mappings = new mapping.UnderscoreCqlToCamelCaseMappings();
  const tables = ['videos', 'videos_by_owner', { name: 'videos_by_title', isView: true }];
  return new mapping.Mapper(client, {
    models: {
      // The driver's types omit the form in which its documentation gives a view.
      Video: { tables: tables as string[], mappings },
      Plays: { tables: ['plays'], mappings },
      Account: { tables: ['accounts'], mappings },
    },
  });
}

const video = (videoId: number) => ({ videoId, owner: 'o', addedAt: new Date(videoId * 1000), title: `t${videoId}` });
const idsOf = (result: mapping.Result<{ videoId: number }>) => result.toArray().map(({ videoId }) => videoId);

test("the Node driver's mapper", async () => {
  const mapper = await startMapper();
  const [videos, plays, accounts] = ['Video', 'Plays', 'Account'].map((model) => mapper.forModel(model));

  const first = { ...video(1), tags: ['cats'], frame: { width: 4, height: 3 } };
  await videos.insert(first);
  await mapper.batch([2, 3, 4].map((id) => videos.batching.insert(video(id), { ttl: 3600 })));
  expect(await videos.get({ videoId: 1 })).toEqual(first);
  expect(idsOf(await videos.find({ videoId: q.in_([1, 3, 9]) }))).toEqual([1, 3]);
  const later = { owner: 'o', addedAt: q.gt(new Date(1000)) };
  expect(idsOf(await videos.find(later, { orderBy: { addedAt: 'asc' }, limit: 2 }))).toEqual([2, 3]);

  const page = await videos.find({ owner: 'o' }, {}, { fetchSize: 3 });
  const { pageState } = page as unknown as { pageState: number };
  const rest = await videos.find({ owner: 'o' }, {}, { fetchSize: 3, pageState });
  expect([page, rest].map(idsOf)).toEqual([[4, 3, 2], [1]]);

  await videos.update({ ...video(1), title: 'renamed', tags: q.append(['dogs']) });
  await videos.remove(video(2));
  expect(await videos.get({ videoId: 1 })).toMatchObject({ tags: ['cats', 'dogs'] });
  expect(idsOf(await videos.find({ owner: 'o' }))).toEqual([4, 3, 1]);
  const byTitle = await Promise.all(['renamed', 't1', 't2'].map((title) => videos.find({ title })));
  expect(byTitle.map(idsOf)).toEqual([[1], [], []]);

  await plays.update({ videoId: 1, total: q.incr(5) });
  await plays.update({ videoId: 1, total: q.decr(2) });
  expect(await plays.get({ videoId: 1 })).toEqual({ videoId: 1, total: types.Long.fromInt(3) });

  const outcomes = [
    await accounts.insert({ name: 'o', email: 'a' }, { ifNotExists: true }),
    await accounts.insert({ name: 'o', email: 'b' }, { ifNotExists: true }),
    await accounts.update({ name: 'o', email: 'c' }, { when: { email: 'a' } }),
    await accounts.remove({ name: 'nobody' }, { ifExists: true }),
  ];
  expect(outcomes.map((outcome) => outcome.wasApplied())).toEqual([true, false, true, false]);
  expect((await accounts.findAll()).toArray()).toEqual([{ name: 'o', email: 'c' }]);
});
