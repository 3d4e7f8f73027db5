/** The real cqlsh, unchanged. */
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { type Outcome, run, temporaryFolder } from '../cli/processes.ts';
import { CASSANDRA, type Database, startDatabase } from './database.ts';
import { CQLSH } from './install.ts';

const REPLICATION = "replication = {'class':'SimpleStrategy','replication_factor':1}";

function cqlsh({ host, port }: Database, ...args: string[]): Promise<Outcome> {
  return run(CQLSH, host, port, '--request-timeout=60', '--connect-timeout=60', ...args);
}

async function printed(database: Database, ...args: string[]): Promise<string> {
  const { code, stdout, stderr } = await cqlsh(database, ...args);
  expect({ code, stderr }).toEqual({ code: 0, stderr: '' });
  // cqlsh warns of any release but the very one that it was built with.
  return stdout.replace(/^WARNING: cqlsh was built against .*\n/, '');
}

function fileOf(text: string): string {
  const file = join(temporaryFolder(), 'script.cql');
  writeFileSync(file, text);
  return file;
}

function range(first: number, last: number): number[] {
  return Array.from({ length: last - first + 1 }, (_, index) => first + index);
}

test.skipIf(CASSANDRA)('the tombstone lab reads its ten rows without stepping over the deleted ones', async () => {
  const database = await startDatabase();
  const read = 'TRACING ON; SELECT * FROM lab.queue WHERE pk = 1;';
  const lab = [
    `CREATE KEYSPACE lab WITH ${REPLICATION};`,
    'CREATE TABLE lab.queue (pk int, ck int, PRIMARY KEY (pk, ck));',
    ...range(1, 10_000).map((ck) => `INSERT INTO lab.queue (pk, ck) VALUES (1, ${ck});`),
    ...range(1, 9990).map((ck) => `DELETE FROM lab.queue WHERE pk = 1 AND ck = ${ck};`),
    read,
  ];
  const expectCheapRead = (output: string) => {
    expect([...output.matchAll(/^ +1 \| +(\d+)$/gm)].map((row) => Number(row[1]))).toEqual(range(9991, 10_000));
    expect(output).toMatch(/Read 10 live rows and \d tombstone cells/);
  };

  expectCheapRead(await printed(database, '-f', fileOf(lab.join('\n'))));
  expectCheapRead(await printed(database, '-e', read));
  await database.restart();
  expectCheapRead(await printed(database, '-e', read));
});

test('what DESCRIBE prints recreates the keyspace', async () => {
  const database = await startDatabase();
  const { keyspace } = database;
  const describe = `DESCRIBE KEYSPACE ${keyspace}`;
  const described = await printed(
    database,
    '-e',
    `CREATE KEYSPACE ${keyspace} WITH ${REPLICATION};
     CREATE TYPE ${keyspace}.place (city text, zip int);
     CREATE TABLE ${keyspace}."Visits" (a int, b text, at timestamp, owner text STATIC, places set<frozen<place>>,
       PRIMARY KEY ((a, b), at)) WITH CLUSTERING ORDER BY (at DESC) AND comment = 'it''s here';
     ${describe}`,
  );
  for (const part of ['owner text static', 'PRIMARY KEY ((a, b), at)', 'ORDER BY (at DESC)', "'it''s here'"]) {
    expect(described).toContain(part);
  }
  expect(await printed(database, '-f', fileOf(`DROP KEYSPACE ${keyspace}; ${described} ${describe};`))).toBe(described);
  expect(await printed(database, '-k', keyspace, '-e', 'DESCRIBE TABLES')).toContain('"Visits"');
  expect(await printed(database, '-e', 'DESCRIBE KEYSPACES')).toMatch(new RegExp(`\\b${keyspace}\\b`));
  expect(await printed(database, '-e', 'DESCRIBE CLUSTER; SHOW VERSION')).toMatch(
    /Partitioner: Murmur3Partitioner.*Cassandra 5\.0.*Native protocol v5/s,
  );
});

test('an error is shown with its class and place, and the next statement still runs', async () => {
  const database = await startDatabase();
  const { code, stdout, stderr } = await cqlsh(database, '-e', 'SELECT * FORM t; SELECT key FROM system.local');
  expect(code).toBe(2);
  expect(stderr).toContain('SyntaxException: line 1:9 ');
  expect(stdout).toMatch(/local\s+\(1 rows\)/);
});
