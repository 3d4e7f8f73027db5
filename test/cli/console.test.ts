/** The console's side of the admin port. test/console has the page itself. */
import { expect, test } from 'vitest';
import type { QueryAnswer } from '../../src/admin/console/query.ts';
import { type Addresses, serve } from './processes.ts';
import { CREATE_TABLE, execute } from './statements.ts';

async function query({ adminHost, adminPort }: Addresses, args: object) {
  const request = { method: 'POST', headers: { 'content-type': 'application/json' }, body: JSON.stringify(args) };
  const response = await fetch(`http://${adminHost}:${adminPort}/query`, request);
  return { status: response.status, ...((await response.json()) as { result: QueryAnswer; error?: string }) };
}

test('a query gives its values as text, and a mistake gives its cause', async () => {
  const node = await serve(['--memory']);
  await execute(node, [
    CREATE_TABLE[0],
    'CREATE TABLE ks.t (k bigint PRIMARY KEY, a text, b blob, c map<text, int>, d timestamp, e int, f int, g text)',
    `INSERT INTO ks.t (k, a, b, c, d, e, g) VALUES (9007199254740993, 'it''s é', 0xcafe, {'x': 1}, 0, blobAsInt(0x), '${'g'.repeat(5000)}')`,
  ]);

  const { result } = await query(node, { cql: 'SELECT * FROM t', keyspace: 'ks' });
  const cut = `${'g'.repeat(2000)}… (5000 bytes in all)`;
  expect(result.rows).toEqual([
    ['9007199254740993', "it's é", '0xcafe', "{'x': 1}", '1970-01-01T00:00:00.000Z', '', null, cut],
  ]);
  expect(result.columns[3]).toEqual({ name: 'c', type: 'map<text, int>' });

  for (const [args, cause] of [
    [{ cql: '' }, /^line 1/],
    [{ cql: 'SELECT * FROM t' }, /No keyspace/],
    [{ cql: 'SELECT * FROM ks.t WHERE k = ?' }, /bound|bind|marker/],
    [{ cql: 'SELECT * FROM ks.t', page: 'AAAA' }, /paging state/i],
  ] as const) {
    expect((await query(node, args)).result.error).toMatch(cause);
  }
  expect(await query(node, { cql: 'USE ks', consistency: 'SOME' })).toMatchObject({
    status: 400,
    error: expect.stringContaining('consistency'),
  });
});
