/** Applications whose frameworks write the CQL: Spring Data Cassandra, cqlengine and YCSB. */
import { delimiter, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { expect, test } from 'vitest';
import { run } from '../cli/processes.ts';
import { execute } from '../cli/statements.ts';
import { startDatabase } from '../clients/database.ts';
import { build, COPY_DEPENDENCIES, goProgram, PYTHON } from '../clients/install.ts';

const beside = (path: string) => fileURLToPath(new URL(path, import.meta.url));

async function linesOf(command: string, ...args: string[]): Promise<string[]> {
  const { code, stdout, stderr } = await run(command, ...args);
  expect(code, stdout + stderr).toBe(0);
  return stdout.trim().split('\n');
}

test('Spring Data Cassandra', async () => {
  const built = build(
    'spring',
    ['pom.xml', 'Library.java'],
    (folder, [pom, source]) => [
      ['mvn', '-B', '-q', '-f', pom, `-DoutputDirectory=${folder}`, COPY_DEPENDENCIES],
      ['javac', '-parameters', '-proc:none', '-cp', join(folder, '*'), '-d', folder, source],
    ],
    beside('spring'),
  );
  const { host, port, keyspace } = await startDatabase();
  const settings = Object.entries({ host, port, keyspace }).map(([name, value]) => `-D${name}=${value}`);
  const classPath = [built, join(built, '*')].join(delimiter);
  expect(await linesOf('java', '-XX:TieredStopAtLevel=1', ...settings, '-cp', classPath, 'library.Library')).toEqual([
    'book=Book[isbn=1, version=0, author=Austen, title=Pride, price=9.50, tags=[novel], ' +
      'publisher=Publisher[name=Murray, founded=1768], shelf=Shelf[room=east, position=4]]',
    'byAuthor=[1, 2]',
    'byTitle=[2]',
    'byTag=[3]',
    'byIds=[1, 3]',
    'version=1',
    'staleSave=refused',
    'tags=[biology, science]',
    'afterDelete=[2, false, [1]]',
    'pages=[[b5, b4], [b3, b2], [b1]]',
    'oldest=2024-01-01',
    'loans=3',
    'once=[true, false]',
    'truncated=0',
  ]);
});

test("the Python driver's cqlengine", async () => {
  const { host, port, keyspace } = await startDatabase();
  expect(await linesOf(PYTHON, beside('python/shop.py'), host, port, keyspace)).toEqual([
    "customer=Oslo (1, 'x') ['loyal', 'rare'] [1, 2, 3, 4] {'gift': 6}",
    'indexed=a b',
    'exists=NO',
    'moved=a | b',
    'filtered=a',
    'paged=5.25 4.25 3.25 2.25 1.25',
    'range=2024-01-03 2024-01-04',
    'left=4 NOK a',
    'sold=6',
    'migrated=1 people who call',
    'tables=customer purchase',
  ]);
});

test("go-ycsb's Cassandra binding, which checks every value that it reads", async () => {
  const program = goProgram(new URL('ycsb', import.meta.url));
  const database = await startDatabase();
  const { host, port, keyspace } = database;
  await execute(database, [
    `CREATE KEYSPACE ${keyspace} WITH replication = {'class': 'SimpleStrategy', 'replication_factor': 1}`,
  ]);
  /** Returns how often each kind of operation ran. Failures are kinds of their own. */
  const ycsb = async (phase: Record<string, unknown>): Promise<Record<string, number>> => {
    const place = { 'cassandra.cluster': `${host}:${port}`, 'cassandra.keyspace': keyspace };
    const settings = {
      ...place,
      recordcount: 400,
      operationcount: 1000,
      threadcount: 4,
      dataintegrity: true,
      ...phase,
    };
    const lines = await linesOf(program, ...Object.entries(settings).map((setting) => setting.join('=')));
    const counts = [...lines.join('\n').matchAll(/^(\w+) +- .*?Count: (\d+)/gm)];
    return Object.fromEntries(counts.map(([, kind, count]) => [kind, Number(count)]));
  };
  expect(await ycsb({ dotransactions: false })).toEqual({ INSERT: 400, TOTAL: 400 });

  // The operations of workloads A to D and F. The binding has no scans, which are workload E.
  const shares = { readproportion: 4, updateproportion: 3, readmodifywriteproportion: 2, insertproportion: 1 };
  const counts = await ycsb({ ...shares, requestdistribution: 'uniform' });
  expect(Object.keys(counts).toSorted()).toEqual(['INSERT', 'READ', 'READ_MODIFY_WRITE', 'TOTAL', 'UPDATE']);
  expect(counts.READ + counts.UPDATE + counts.INSERT - counts.READ_MODIFY_WRITE).toBe(1000);
  const keys = await execute(database, [`SELECT ycsb_key FROM ${keyspace}.usertable`]);
  expect(keys.length).toBeGreaterThanOrEqual(400 + counts.INSERT);
});
