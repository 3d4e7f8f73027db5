/** The metadata store on real etcd, and a cluster that loses it. */
import { expect, onTestFinished, test } from 'vitest';
import { EtcdMetadataStore } from '../../src/cluster/metadata/etcd.ts';
import { callHttp } from '../../src/env/http-client.ts';
import { systemEnv } from '../../src/server/node.ts';
import { nodetool, PATIENTLY, serve, temporaryFolder } from '../cli/processes.ts';
import { CREATE_TABLE, execute } from '../cli/statements.ts';
import { expectStates, startCluster, startEtcd, upTo } from './cluster.ts';

const [A, B, C] = ['a', 'b', 'c'].map((text) => Buffer.from(text));

function storeOn(urls: string[], call = callHttp, name = 'test') {
  return new EtcdMetadataStore(systemEnv({ memory: true }), { callHttp: call }, urls, name);
}

test('swaps only what was expected, keeps clusters apart, and passes over a member that is down', async () => {
  const [dead, live] = await Promise.all([startEtcd(), startEtcd()]);
  await dead.stop();
  const store = storeOn([dead.url, live.url]);
  expect(await store.read()).toBeUndefined();
  expect(await store.swap(undefined, A)).toBe(true);
  expect([await store.swap(undefined, B), await store.swap(B, C), await store.swap(A, B)]).toEqual([
    false,
    false,
    true,
  ]);
  expect(await store.read()).toEqual(B);
  expect(await storeOn([live.url], undefined, 'other').read()).toBeUndefined();
  await live.stop();
  await expect(store.swap(B, C)).rejects.toThrow(/^etcd is unavailable .* may or may not take effect/);
});

test.each([
  { lost: 'answer', applied: true },
  { lost: 'request', applied: false },
])('a swap whose $lost is lost, while a rival swaps, reports applied: $applied', async ({ lost, applied }) => {
  const { url } = await startEtcd();
  const rival = storeOn([url]);
  await rival.swap(undefined, A);
  let calls = 0;
  const store = storeOn([url], async (...call) => {
    if (calls++ > 0) return callHttp(...call);
    if (lost === 'answer') await callHttp(...call);
    expect(await rival.swap(await rival.read(), C)).toBe(true);
    throw new Error('socket hang up');
  });
  expect(await store.swap(A, B)).toBe(applied);
  expect(await store.read()).toEqual(C);
});

test('a watch hears of changes, also after etcd has restarted', async () => {
  const etcd = await startEtcd();
  const store = storeOn([etcd.url]);
  let heard = 0;
  onTestFinished(store.watch(() => heard++));
  await expect.poll(() => heard, PATIENTLY).toBe(1);
  await store.swap(undefined, A);
  await expect.poll(() => heard, PATIENTLY).toBe(2);
  await etcd.stop();
  await etcd.restart();
  await expect.poll(() => heard, PATIENTLY).toBe(3);
  await store.swap(A, B);
  await expect.poll(() => heard, PATIENTLY).toBe(4);
});

test('with etcd down, reads, writes, repairs and restarts go on, and changes fail clearly', async () => {
  const { etcd, nodes, session, start, launch } = await startCluster(3);
  await etcd.stop();
  await nodes[2].stop('SIGKILL');
  await session.insert(upTo(50));
  const restarted = await start(3);
  await expectStates(nodes[0], { 1: 'UN', 2: 'UN', 3: 'UN' });
  expect(await nodetool(restarted, 'repair')).toMatchObject({
    code: 0,
    stdout: expect.stringContaining('are settled'),
  });
  expect(await session.keys('all')).toEqual(upTo(50));

  const create = () => session.run('CREATE TABLE ks.u (k int PRIMARY KEY)');
  const refused = { code: 1, stderr: expect.stringMatching(/^error: etcd is unavailable \(.*ECONNREFUSED.*\n$/) };
  await expect(create()).rejects.toThrow('etcd is unavailable');
  expect(await nodetool(nodes[1], 'decommission', '-f')).toMatchObject(refused);
  expect(await launch(4).outcome).toMatchObject(refused);

  await etcd.restart();
  expect((await create()).info).toMatchObject({ isSchemaInAgreement: true });
  expect((await session.run('SELECT * FROM ks.u', 'all')).rows).toEqual([]);
});

test('the nodes of one machine move their metadata to etcd, and then need it', async () => {
  const { url } = await startEtcd();
  const flags = ['--data', temporaryFolder(), '--nodes', '2'];
  const before = await serve(flags);
  await execute(before, [CREATE_TABLE[0]]);
  await before.stop();

  const after = await serve([...flags, '--etcd', url]);
  await execute(after, [CREATE_TABLE[1]]);
  const joiner = await serve(['--memory', '--host', '127.0.7.3', '--etcd', url]);
  await expectStates(joiner, { 1: 'UN', 2: 'UN', 3: 'UN' });
  await after.stop();
  await expect(serve(flags)).rejects.toThrow('--etcd');
});
