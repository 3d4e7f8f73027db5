/** What scripts cannot see of the schema: its stored form, its events and its limits. */
import { expect, test } from 'vitest';
import { schemaChanges } from '../../src/schema/changes.ts';
import { schemaFromJson, schemaToJson } from '../../src/schema/json.ts';
import { MAX_COLUMNS } from '../../src/schema/table.ts';
import { MAX_TYPE_DEPTH } from '../../src/schema/user-types.ts';
import { CREATE_KEYSPACE, testNode } from './node.ts';

const VARIED = [
  CREATE_KEYSPACE,
  "CREATE KEYSPACE plain WITH replication = {'class': 'SimpleStrategy', 'replication_factor': 2} AND durable_writes = false",
  'CREATE TYPE "Address" (street text)',
  'CREATE TYPE zone (code ascii, "from" set<date>)',
  'ALTER TYPE "Address" ADD zone frozen<zone>',
  `CREATE TABLE orders (shop uuid, day date, at timeuuid, line frozen<list<int>>, total decimal STATIC, home "Address",
     old map<text, frozen<zone>>, pair tuple<int, zone>, taste vector<float, 3>, note text, "it's ""odd""" duration,
     PRIMARY KEY ((shop, day), at, line))
   WITH CLUSTERING ORDER BY (at DESC) AND comment = 'it''s' AND bloom_filter_fp_chance = 0.0001
     AND compaction = {'class': 'LeveledCompactionStrategy'} AND compression = {} AND memtable = 'trie'
     AND auto_repair = {'priority': '1'}`,
  'ALTER TABLE orders DROP old USING TIMESTAMP 9223372036854775806',
  'ALTER TABLE orders DROP note',
  'ALTER TABLE orders ADD (note text, extra blob)',
  'CREATE TABLE plain.only_key (k varchar PRIMARY KEY)',
];

/** Without the functions of its types, which compare by identity. */
function data(value: unknown): unknown {
  const plain = (_: string, part: unknown) => {
    if (part instanceof Map) return Object.fromEntries(part);
    return typeof part === 'bigint' || part === -Infinity ? String(part) : part;
  };
  return JSON.parse(JSON.stringify(value, plain));
}

test('a schema survives its JSON form', async () => {
  const { schema } = (await testNode(...VARIED)).coordinator;
  const restored = schemaFromJson(JSON.parse(JSON.stringify(schemaToJson(schema))));
  expect(data(restored)).toEqual(data(schema));
  expect(restored.keyspaces.get('shop')?.tables.get('orders')?.droppedColumns[0].droppedAt).toBe(2n ** 63n - 2n);
});

test.each(['DESCRIBE SCHEMA', 'DESCRIBE SCHEMA WITH INTERNALS'])('%s recreates the schema', async (describe) => {
  const dump = await (await testNode(...VARIED)).texts(describe, 'create_statement');
  const copy = await testNode(...dump.flatMap((statements) => statements.split(';\n')));
  expect(dump).toHaveLength(6);
  expect(await copy.texts(describe, 'create_statement')).toEqual(dump);
});

test('DESCRIBE refuses to page across a schema change', async () => {
  const { run } = await testNode(...VARIED);
  const first = await run('DESCRIBE SCHEMA', { pageSize: 2 });
  const pagingState = first.kind === 'rows' ? first.pagingState : undefined;
  await run('DROP KEYSPACE plain');
  await expect(run('DESCRIBE SCHEMA', { pageSize: 2, pagingState })).rejects.toThrow('The schema has changed');
  await expect(run('DESCRIBE SCHEMA', { pagingState: Buffer.of(1) })).rejects.toThrow('Invalid paging state');
});

test('each statement yields events for just what it changes', async () => {
  const { coordinator, run } = await testNode(...VARIED, 'CREATE TABLE untouched (k int PRIMARY KEY)');
  const eventsOf = async (text: string) => {
    const before = coordinator.schema;
    await run(text);
    return schemaChanges(before, coordinator.schema).map((event) => Object.values(event).join(' ').trim());
  };
  expect(await eventsOf('ALTER TYPE zone ADD area int')).toEqual([
    'UPDATED TYPE shop Address',
    'UPDATED TYPE shop zone',
    'UPDATED TABLE shop orders',
  ]);
  expect(await eventsOf("ALTER TABLE untouched WITH comment = ''")).toEqual([]);
  expect(await eventsOf('ALTER KEYSPACE shop WITH durable_writes = false')).toEqual(['UPDATED KEYSPACE shop']);
  expect(await eventsOf('DROP KEYSPACE plain')).toEqual(['DROPPED TABLE plain only_key', 'DROPPED KEYSPACE plain']);
});

test('a backdated drop does not undo an earlier one', async () => {
  const { texts } = await testNode(
    CREATE_KEYSPACE,
    'CREATE TABLE t (k int PRIMARY KEY, v text)',
    "INSERT INTO t (k, v) VALUES (1, 'gone') USING TIMESTAMP 50",
    'ALTER TABLE t DROP v USING TIMESTAMP 100',
    'ALTER TABLE t ADD v text',
    'ALTER TABLE t DROP v USING TIMESTAMP 10',
    'ALTER TABLE t ADD v text',
  );
  expect(await texts('SELECT v FROM t', 'v')).toEqual(['null']);
});

test('a table has a limit on its columns', async () => {
  const columns = Array.from({ length: MAX_COLUMNS - 1 }, (_, i) => `c${i} int`).join(',');
  const { run } = await testNode(CREATE_KEYSPACE, `CREATE TABLE wide (k int PRIMARY KEY, ${columns})`);
  await expect(run('ALTER TABLE wide ADD more int')).rejects.toThrow(`more than ${MAX_COLUMNS} columns`);
});

test.each([
  { shape: 'double at each level', levels: 14, fields: (inner: string) => `a ${inner}, b ${inner}` },
  { shape: 'nest without end', levels: MAX_TYPE_DEPTH, fields: (inner: string) => `a ${inner}` },
])('user types cannot $shape', async ({ levels, fields }) => {
  const { run } = await testNode(CREATE_KEYSPACE, 'CREATE TYPE t0 (a int)');
  const stack = async () => {
    for (let i = 0; i < levels; i++) await run(`CREATE TYPE t${i + 1} (${fields(`frozen<t${i}>`)})`);
  };
  await expect(stack()).rejects.toThrow('is too large');
});
