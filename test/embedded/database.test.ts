/** One embedded node, as a test of an application uses it. */
import { mkdirSync, writeFileSync } from 'node:fs';
import { connect as connectSocket } from 'node:net';
import { join } from 'node:path';
import type { Worker } from 'node:worker_threads';
import { Client, types } from 'cassandra-driver';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { type Database, InvalidRequestError, start, type StartOptions } from '../../src/embedded/index.ts';
import { MemoryFiles } from '../../src/env/memory-files.ts';
import { startNode, systemEnv } from '../../src/server/node.ts';
import { temporaryFolder } from '../cli/processes.ts';

const DAY_MS = 86_400_000;
const KEYSPACE = "CREATE KEYSPACE k WITH replication = {'class': 'NetworkTopologyStrategy', 'east': 3, 'west': 2};";
const SCHEMA = `${KEYSPACE} CREATE TABLE k.t (p int, c int, v text, PRIMARY KEY (p, c));`;
const INSERT = 'INSERT INTO t (p, c, v) VALUES (?, ?, ?)';

async function open(options: StartOptions = {}): Promise<Database> {
  const db = await start({ schema: SCHEMA, keyspace: 'k', ...options });
  onTestFinished(db.stop);
  return db;
}

function connect(db: Database): Client {
  const client = new Client({ ...db.clientOptions, queryOptions: { prepare: true } });
  onTestFinished(() => client.shutdown());
  return client;
}

async function column(db: Database, cql: string): Promise<unknown[]> {
  return (await db.execute(cql)).rows.map((row) => Object.values(row)[0]);
}

describe('start', () => {
  test('loads a production schema unchanged, and meets its consistency levels', async () => {
    const db = await open();
    const client = connect(db);
    const { localQuorum, eachQuorum, all, three, localOne } = types.consistencies;
    for (const consistency of [localQuorum, eachQuorum, all, three, localOne]) {
      await client.execute(INSERT, [1, consistency, 'a'], { consistency });
    }
    expect((await client.execute(`${INSERT} IF NOT EXISTS`, [2, 1, 'b'])).wasApplied()).toBe(true);
    expect((await client.execute('SELECT * FROM t', [], { consistency: localQuorum })).rows).toHaveLength(6);
    expect((await db.execute('DESCRIBE KEYSPACE k')).rows[0].create_statement).toContain("'east': '3', 'west': '2'");
    await expect(open({ strictReplication: true })).rejects.toThrow(/schema, line 1: Unrecognized strategy option/);
  });

  test('takes settings as values or as text, and refuses what it does not know', async () => {
    const db = await open({ dc: 'east', memoryBudget: '8MiB', minGrace: 0, clusterName: 'Mine' });
    expect(db.clientOptions.localDataCenter).toBe('east');
    expect(await column(db, 'SELECT cluster_name FROM system.local')).toEqual(['Mine']);
    const refused = (options: object, message: string) => expect(start(options)).rejects.toThrow(message);
    await refused({ shema: '' }, 'There is no option shema');
    await refused({ log: console.log }, 'The option log must have the methods warn and error');
    await refused({ etcd: 'https://root:s3cr/et@127.0.0.1:1' }, 'The option etcd cannot be …@127.0.0.1:1.');
    await expect(db.doctor({ keyspce: 'k' } as object)).rejects.toThrow('There is no option keyspce');
    await refused({ port: 1.5 }, 'The option port cannot be 1.5');
    await refused({ memory: 'yes' }, 'Expected true or false');
    await refused({ memory: true, dir: 'data' }, 'not both');
    await refused({ cores: 2 }, 'use nodes');
    await refused({ port: db.port }, 'already in use');
  });

  test("runs a folder's files in the order of their numbers, and names the line of an error", async () => {
    const folder = join(temporaryFolder(), 'cql');
    mkdirSync(folder);
    writeFileSync(join(folder, '2-tables.cql'), `\uFEFF-- a; comment\r\n${SCHEMA}\r\nUSE k;;\r\n// the end`);
    const rows = "INSERT INTO t (p, c, v) VALUES (1, 1, 'a;'); INSERT INTO t (p, c, v) VALUES (1, 2, $$;b$$);";
    writeFileSync(join(folder, '10-rows.CQL'), `BEGIN BATCH ${rows} APPLY BATCH /* ; */`);
    writeFileSync(join(folder, 'README.md'), 'Not CQL');
    expect(await column(await open({ schema: undefined, schemaFiles: folder }), 'SELECT v FROM t')).toEqual([
      'a;',
      ';b',
    ]);
    await expect(start({ schema: `${SCHEMA}\n\nCREATE TABLE k.u (\n  a int int\n)` })).rejects.toThrow(
      'schema, line 4: ',
    );
    await expect(start({ schema: `${SCHEMA}\n#` })).rejects.toThrow('schema, line 2: no viable alternative');
    await expect(start({ schemaFiles: [join(folder, 'none')] })).rejects.toThrow(/Cannot read .*none/);
  });

  test('keeps a folder across starts, and runs the schema until it has once succeeded', async () => {
    const dir = temporaryFolder();
    await expect(open({ dir, schema: `${SCHEMA} nonsense` })).rejects.toThrow('line 1');
    const first = await open({ dir });
    await first.execute(INSERT, [1, 1, 'kept']);
    const snapshot = await first.snapshot();
    await first.execute('DELETE FROM t WHERE p = 1');
    await first.restore(snapshot);
    await first.stop();
    expect(await column(await open({ dir }), 'SELECT v FROM t')).toEqual(['kept']);
  });

  test('refuses a schema that a power cut has left half loaded', async () => {
    const files = new MemoryFiles();
    const cuts: MemoryFiles[] = [];
    files.beforeStep = (step, path) => {
      if (step === 'create' && path.includes('metadata')) cuts.push(files.afterPowerCut(() => 1));
    };
    const run = async (on: MemoryFiles) => {
      const first = { scripts: [{ name: 'schema', text: SCHEMA }], nodes: 1 };
      const node = await startNode({ port: 0, adminPort: 0, lenient: true, first }, { ...systemEnv({}), files: on });
      await node.ready.finally(() => node.stop());
    };
    await run(files);
    // The last change of the schema was the table's.
    await expect(run(cuts.at(-1)!)).rejects.toThrow('cut short while it loaded the schema');
    await run(files);
  });

  test('leaves no handle open, and refuses to go on once stopped', async () => {
    const handles = async () => {
      await new Promise((resolve) => setTimeout(resolve, 20));
      return process.getActiveResourcesInfo().filter((kind) => kind.startsWith('TCP'));
    };
    const before = await handles();
    let stopped: Database;
    {
      await using db = await start({ schema: SCHEMA, nodes: 2 });
      stopped = db;
    }
    expect(await handles()).toEqual(before);
    await expect(stopped.execute('SELECT * FROM k.t')).rejects.toThrow('has been stopped');
    await expect(stopped.reset()).rejects.toThrow('has been stopped');
  });

  test('with a password file, runs statements about roles, and takes back those of a schema that fails', async () => {
    const dir = temporaryFolder();
    const options = { dir, passwordFile: join(dir, 'password'), log: { warn() {}, error() {} } };
    const schema = `${SCHEMA} CREATE ROLE readers; GRANT SELECT ON KEYSPACE k TO readers;`;
    await expect(start({ ...options, schema: `${schema} nonsense` })).rejects.toThrow('schema, line 1');
    const db = await open({ ...options, schema });
    await db.execute('CREATE ROLE app');
    await db.execute('GRANT readers TO app');
    expect(await column(db, 'LIST ROLES')).toEqual(['app', 'cassandra', 'readers']);
    expect((await db.execute('LIST ALL PERMISSIONS')).rows).toEqual([
      { role: 'readers', username: 'readers', resource: '<keyspace k>', permission: 'SELECT' },
    ]);
    await expect((await open()).execute('CREATE ROLE app')).rejects.toThrow('--password-file');
  });

  test('ends the thread that hashed its password', async () => {
    const threads: Worker[] = [];
    const note = (thread: Worker) => threads.push(thread);
    process.on('worker', note);
    onTestFinished(() => void process.off('worker', note));
    const db = await open({ passwordFile: join(temporaryFolder(), 'password'), log: { warn() {}, error() {} } });
    await db.stop();
    expect(threads.map(({ threadId }) => threadId)).toEqual([-1]);
  });

  test('lets other work run during a long DESCRIBE', async () => {
    const tables = Array.from({ length: 100 }, (_, i) => `CREATE TABLE k.t${i} (p int PRIMARY KEY);`);
    const db = await open({ schema: KEYSPACE + tables.join('') });
    const described = db.execute('DESCRIBE SCHEMA');
    expect(await Promise.race([described, new Promise((resolve) => setImmediate(resolve, 'turn'))])).toBe('turn');
    expect((await described).rows).toHaveLength(101);
  });

  test('reads every time in any unit, and never rounds one down to none', async () => {
    const db = await open({ slowQueryLogTimeout: '1m', autoSnapshotTtl: 0.2, minGrace: '2000ms' });
    const { rows } = await db.execute<{ name: string; value: string }>('SELECT * FROM system_views.settings');
    expect(Object.fromEntries(rows.map(({ name, value }) => [name, value]))).toMatchObject({
      slow_query_log_timeout: '60000',
      auto_snapshot_ttl: '1',
      min_grace: '2',
    });
  });

  test('works while the timers are faked', async () => {
    vi.useFakeTimers();
    onTestFinished(() => void vi.useRealTimers());
    const db = await open();
    await db.execute(INSERT, [1, 1, 'a']);
    await db.reset();
    expect(await column(db, 'SELECT v FROM t')).toEqual([]);
    // An admin request that never ends is dropped by a timer.
    const caller = connectSocket(db.adminPort, db.host).on('error', () => {});
    await new Promise((resolve) => caller.write('GET /healthz HTTP/1.1\r\n', resolve));
    await fetch(`http://${db.host}:${db.adminPort}/healthz`);
    await db.stop();
  });
});

describe('execute', () => {
  const VALUES: [type: string, value: unknown, ...alsoGivenAs: unknown[]][] = [
    ['tinyint', -128],
    ['int', 7, 7n, '7'],
    ['bigint', 2n ** 63n - 1n, types.Long.MAX_VALUE],
    ['varint', 5n, 5],
    ['double', -Infinity],
    ['float', 1.5],
    ['decimal', '1.50', types.BigDecimal.fromString('1.50')],
    ['boolean', false],
    ['text', ''],
    ['blob', Buffer.of(1, 2), Uint8Array.of(1, 2)],
    ['timestamp', new Date(1000), 1000, '1970-01-01T00:00:01Z'],
    ['date', '2024-02-29', new Date('2024-02-29T23:00:00Z'), types.LocalDate.fromString('2024-02-29')],
    ['time', '01:02:03.000000004'],
    ['duration', '1h30m', '90m'],
    ['inet', '10.0.0.1'],
    ['uuid', '123e4567-e89b-42d3-a456-426614174000', types.Uuid.fromString('123e4567-e89b-42d3-a456-426614174000')],
    ['list<bigint>', [2n, 1n], [2, 1]],
    ['set<text>', new Set(['a', 'b']), ['b', 'a', 'b']],
    ['map<int, frozen<set<int>>>', new Map([[1, new Set([2])]]), { 1: [2] }],
    ['tuple<int, text>', [1, null]],
    ['address', { street: 'High', since: null }, { street: 'High' }],
    ['vector<float, 2>', [1, 0.5], Float32Array.of(1, 0.5)],
  ];

  const REFUSED: [type: string, value: unknown][] = [
    ['tinyint', 128],
    ['int', 1.5],
    ['int', ''],
    ['bigint', 2 ** 53],
    ['boolean', 'false'],
    ['text', 5],
    ['blob', 'ab'],
    ['timestamp', new Date(NaN)],
    ['uuid', {}],
    ['list<bigint>', [null]],
    ['set<text>', 'ab'],
    ['address', { town: 'Ely' }],
    ['vector<float, 2>', [1]],
  ];

  test('takes and gives JavaScript values, and names the column of a bad one', async () => {
    const columns = VALUES.map(([type], i) => `c${i} ${type}`).join(', ');
    const schema = `${KEYSPACE} CREATE TYPE k.address (street text, since date); CREATE TABLE k.a (p int PRIMARY KEY, ${columns})`;
    const db = await open({ schema });
    for (const [i, [, value, ...others]] of VALUES.entries()) {
      for (const given of [value, ...others]) {
        await db.execute(`UPDATE a SET c${i} = ? WHERE p = 0`, [given]);
        expect(await column(db, `SELECT c${i} FROM a`)).toEqual([value]);
      }
    }
    for (const [type, value] of REFUSED) {
      const name = `c${VALUES.findIndex(([each]) => each === type)}`;
      await expect(db.execute(`UPDATE a SET ${name} = ? WHERE p = 0`, [value])).rejects.toThrow(
        `Bad value for ${name}`,
      );
    }
  });

  test('binds by name, leaves an undefined alone, and follows USE', async () => {
    const db = await open({ keyspace: undefined });
    await db.execute('USE k');
    await db.execute('INSERT INTO t (p, c, v) VALUES (:p, :p, :theValue)', { p: 1, theValue: 'a' });
    await db.execute(INSERT, [1, 1, undefined]);
    expect(await db.execute('SELECT v AS "__proto__" FROM t')).toEqual({
      rows: [Object.fromEntries([['__proto__', 'a']])],
      columns: [{ name: '__proto__', type: 'text' }],
      warnings: [],
    });
    await expect(db.execute(INSERT, [1])).rejects.toThrow(InvalidRequestError);
    await expect(db.execute(INSERT, { p: 1 })).rejects.toThrow('No value was given for c');
  });

  test('gathers every page when awaited, and fetches each only when iterated to', async () => {
    const db = await open();
    await Promise.all(Array.from({ length: 25 }, (_, c) => db.execute(INSERT, [1, c, 'a'])));
    expect((await db.execute('SELECT c FROM t', [], { pageSize: 4 })).rows).toHaveLength(25);
    const seen = [];
    for await (const { c } of db.execute<{ c: number }>('SELECT c FROM t', [], { pageSize: 4 })) {
      if (seen.push(c) === 1) await db.execute('DELETE FROM t WHERE p = 1 AND c >= 6');
    }
    expect(seen).toEqual([0, 1, 2, 3, 4, 5]);
  });
});

test('of writes that follow each other at once, the last wins, whoever timed them', async () => {
  const db = await open();
  const client = connect(db);
  const update = 'UPDATE t SET v = ? WHERE p = 1 AND c = 1';
  const writers = [update, `${update} IF v != 'none'`].flatMap((cql) => [
    (v: string) => db.execute(cql, [v]),
    (v: string) => client.execute(cql, [v]),
  ]);
  // Of equal timestamps the greater value would win.
  let next = 9999;
  for (let round = 0; round < 10; round++) {
    for (const write of writers.flatMap((first) => writers.flatMap((second) => [first, second]))) {
      await write(String(--next));
      expect(await column(db, 'SELECT v FROM t')).toEqual([String(next)]);
    }
  }
});

test('the doctor names accidental tombstones, until a reset', async () => {
  const db = await open();
  await Promise.all(Array.from({ length: 200 }, (_, c) => db.execute(INSERT, [1, c, null])));
  expect((await db.doctor()).findings).toMatchObject([{ table: 't', cause: 'bound-nulls' }]);
  await db.reset();
  expect((await db.doctor()).findings).toEqual([]);
});

describe('isolation', () => {
  test("a driver's prepared statements outlive resets, and restores of another schema", async () => {
    const db = await open({ schema: `${SCHEMA} INSERT INTO k.t (p, c, v) VALUES (0, 0, 'seed')` });
    const client = connect(db);
    const values = async () => (await client.execute('SELECT v FROM t WHERE p = ?', [0])).rows.map(({ v }) => v);
    await client.execute(INSERT, [0, 1, 'first']);
    const snapshot = await db.snapshot();
    await db.reset();
    expect(await values()).toEqual(['seed']);
    await client.execute('DROP KEYSPACE k');
    await db.restore(snapshot);
    await client.execute(INSERT, [0, 2, 'second']);
    expect(await values()).toEqual(['seed', 'first', 'second']);
    await expect((await open()).restore(snapshot)).rejects.toThrow("this database's snapshot()");
  });

  test('a reset shows the first rows to indexes and views that came later, and not to another table with their id', async () => {
    const id = "WITH id = '123e4567-e89b-42d3-a456-426614174000'";
    const seeds = `CREATE TABLE k.u (p int PRIMARY KEY, v vector<float, 2>) ${id}; INSERT INTO k.u (p, v) VALUES (1, [1, 0]);`;
    const db = await open({ schema: `${SCHEMA} ${seeds} INSERT INTO k.t (p, c, v) VALUES (0, 0, 'seed')` });
    await db.execute('CREATE INDEX ON t (v)');
    await db.execute("CREATE INDEX ON u (v) USING 'sai'");
    await db.execute(
      'CREATE MATERIALIZED VIEW w AS SELECT * FROM t WHERE p IS NOT NULL AND c IS NOT NULL PRIMARY KEY (c, p)',
    );
    await db.reset();
    expect(await column(db, "SELECT v FROM t WHERE v = 'seed'")).toEqual(['seed']);
    expect(await column(db, 'SELECT v FROM w')).toEqual(['seed']);
    expect(await column(db, 'SELECT p FROM u ORDER BY v ANN OF [1, 0] LIMIT 1')).toEqual([1]);
    await db.execute('DROP TABLE u');
    await db.execute(`CREATE TABLE u (p text PRIMARY KEY, v int) ${id}`);
    await db.reset();
    expect(await column(db, 'SELECT p FROM u')).toEqual([]);
  });
});

describe('the clock', () => {
  test('ends TTLs and moves now(), but leaves write timestamps with the drivers', async () => {
    const db = await open();
    const client = connect(db);
    await client.execute(`${INSERT} USING TTL 86400`, [1, 1, 'brief']);
    await db.clock.advance(DAY_MS);
    expect(await column(db, 'SELECT v FROM t')).toEqual([]);
    await db.execute(INSERT, [1, 2, 'by the node']);
    await db.execute(`${INSERT} IF NOT EXISTS`, [1, 3, 'by Paxos']);
    for (const micros of await column(db, 'SELECT writetime(v) FROM t')) {
      expect(Number(micros) / 1000).toBeLessThan(Date.now() + DAY_MS / 2);
    }
    const [now] = (await column(db, 'SELECT toTimestamp(now()) FROM system.local')) as Date[];
    expect(now.getTime()).toBeGreaterThan(Date.now() + DAY_MS / 2);
    await expect(db.clock.advance(-1)).rejects.toThrow('must be a whole number');
  });

  test('deletes a counter that was begun after an advance', async () => {
    const db = await open({ schema: `${KEYSPACE} CREATE TABLE k.n (p int PRIMARY KEY, n counter)` });
    await db.clock.advance(DAY_MS);
    await db.execute('UPDATE n SET n = n + 1 WHERE p = 1');
    await db.execute('DELETE FROM n WHERE p = 1');
    expect(await column(db, 'SELECT n FROM n')).toEqual([]);
  });

  test.each([1, 3])('ends grace on %i nodes, also after it was put back', async (nodes) => {
    const db = await open({ nodes });
    const isPurgedAfter = async (days: number) => {
      await db.reset();
      await db.execute('DELETE FROM t USING TIMESTAMP 2 WHERE p = 1 AND c = 1');
      await db.clock.advance(days * DAY_MS);
      for (const { host, adminPort } of db.nodes) {
        const headers = { 'content-type': 'application/json', connection: 'close' };
        await (await fetch(`http://${host}:${adminPort}/compact`, { method: 'POST', headers, body: '{}' })).text();
      }
      await db.execute(`${INSERT} USING TIMESTAMP 1`, [1, 1, 'late']);
      return (await column(db, 'SELECT v FROM t')).length > 0;
    };
    expect([await isPurgedAfter(100), await isPurgedAfter(9), await isPurgedAfter(11)]).toEqual([true, false, true]);
  });
});
