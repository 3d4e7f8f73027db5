/** Permissions hold on every path, and passwords show on none. */
import { readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { callHttp } from '../../src/env/http-client.ts';
import { type RunningNode, startNode, systemEnv } from '../../src/server/node.ts';
import { completeSettings } from '../../src/server/settings.ts';
import { temporaryFolder } from '../cli/processes.ts';
import { WireSession } from '../support/wire-session.ts';
import { clientOf, createRole, executeAll, passwordFile, REPLICATION, startGuarded } from './node.ts';

const PREPARED = { prepare: true };
const UNAUTHORIZED = { code: 0x2100 };
const SECRET = 'hunter2';

async function shop() {
  const logged: string[] = [];
  const log = { warn: (line: string) => void logged.push(line), error: (line: string) => void logged.push(line) };
  const node = await startGuarded({}, { ...systemEnv({ memory: true }), log });
  const root = clientOf(node, 'cassandra');
  await executeAll(root, [
    `CREATE KEYSPACE ks WITH ${REPLICATION}`,
    'CREATE TABLE ks.t (k int PRIMARY KEY, v text MASKED WITH DEFAULT)',
    'CREATE TABLE ks.u (k text MASKED WITH DEFAULT PRIMARY KEY)',
    createRole('ann'),
  ]);
  return { node, root, ann: clientOf(node, 'ann'), logged };
}

function admin({ adminHost, adminPort }: RunningNode, login: string | undefined, path: string, json?: object) {
  const headers: Record<string, string> = login === undefined ? {} : { authorization: `Basic ${btoa(login)}` };
  return callHttp(`http://${adminHost}:${adminPort}/${path}`, { json, headers });
}

async function logIn({ host, port }: RunningNode, username: string, password: string): Promise<void> {
  await (await WireSession.open(`${host}:${port}`, { username, password })).close();
}

describe('statements', () => {
  test('a prepared statement is judged at each execution, for whoever runs it', async () => {
    const { root, ann } = await shop();
    const [insert, select] = ['INSERT INTO ks.t (k, v) VALUES (?, ?)', 'SELECT v FROM ks.t WHERE k = ?'];
    const read = async (client = ann) => (await client.execute(select, [1], PREPARED)).first().get('v');
    await root.execute(insert, [1, 'clear'], PREPARED);
    expect(await read(root)).toBe('clear');
    await expect(read()).rejects.toMatchObject(UNAUTHORIZED);
    await root.execute('GRANT SELECT ON ks.t TO ann');
    expect([await read(), await read(root), await read()]).toEqual(['****', 'clear', '****']);
    await root.execute('GRANT UNMASK ON ks.t TO ann');
    expect(await read()).toBe('clear');
    await root.execute('REVOKE SELECT ON ks.t FROM ann');
    await expect(read()).rejects.toMatchObject(UNAUTHORIZED);
  });

  test.for([true, false])('a batch with one forbidden write does nothing (prepared: %s)', async (prepare) => {
    const { root, ann } = await shop();
    await root.execute('GRANT MODIFY ON ks.t TO ann');
    const writes = ['INSERT INTO ks.t (k) VALUES (1)', "INSERT INTO ks.u (k) VALUES ('a')"];
    await expect(ann.batch(writes, { prepare })).rejects.toMatchObject(UNAUTHORIZED);
    expect((await root.execute('SELECT * FROM ks.t')).rows).toEqual([]);
    await ann.batch([writes[0], writes[0]], { prepare });
    expect((await root.execute('SELECT * FROM ks.t')).rowLength).toBe(1);
  });

  test('an aggregate sees only masked values, also once they are in a file', async () => {
    const { node, root, ann } = await shop();
    await executeAll(root, [
      'GRANT SELECT ON ks.t TO ann',
      ...[1, 2, 3].map((k) => `INSERT INTO ks.t (k, v) VALUES (${k}, '${SECRET}')`),
    ]);
    await node.coordinator.store.flush([node.coordinator.schema.keyspaces.get('ks')!.tables.get('t')!]);
    const greatest = async (client: typeof ann) => (await client.execute('SELECT max(v) FROM ks.t')).first().get(0);
    expect([await greatest(ann), await greatest(root)]).toEqual(['****', SECRET]);
  });

  test('a paging state does not show a masked key', async () => {
    const { root, ann } = await shop();
    await executeAll(root, [
      'GRANT SELECT ON ks.u TO ann',
      ...[1, 2].map((n) => `INSERT INTO ks.u (k) VALUES ('${SECRET}${n}')`),
    ]);
    const page = (pageState?: string) => ann.execute('SELECT k FROM ks.u', [], { fetchSize: 1, pageState });
    const { pageState } = await page();
    expect(Buffer.from(pageState, 'hex').includes(SECRET)).toBe(false);
    expect((await page(pageState)).first().get('k')).toBe('****');
    await expect(page(`${pageState}00`)).rejects.toThrow('Invalid value for the paging state');
  });

  test("a role sees its own traces, and others' with a grant", async () => {
    const { root, ann } = await shop();
    for (const client of [root, ann]) await client.execute('SELECT key FROM system.local', [], { traceQuery: true });
    const count = async () => (await ann.execute('SELECT * FROM system_traces.sessions')).rowLength;
    const { info } = await root.execute('SELECT * FROM ks.t', [], { traceQuery: true });
    const events = `SELECT * FROM system_traces.events WHERE session_id = ${String(info.traceId)}`;
    expect([await count(), (await ann.execute(events)).rowLength]).toEqual([1, 0]);
    await root.execute('GRANT SELECT ON KEYSPACE system_traces TO ann');
    expect(await count()).toBe(3);
    expect((await ann.execute(events)).rowLength).toBeGreaterThan(0);
  });

  test('no error, trace, log or system view repeats a password', async () => {
    const { node, root, logged } = await shop();
    const seen: unknown[] = [logged];
    for (const [i, statement] of [
      `CREATE ROLE bob WITH PASSWORD = '${SECRET}'`,
      `ALTER /* now */ USER bob WITH PASSWORD '${SECRET}'`,
      `CREATE ROLE cy WITH PASSWORD '${SECRET}'`,
      `CREATE ROLE cy WITH PASSWORD = ${SECRET}`,
      `CREATE ROLE cy WITH PASSWORD = '${SECRET}' LOGIN = true`,
      `CREATE ROLE cy WITH HASHED PASSWORD = '${SECRET}'`,
      `CREATE USER cy WITH '${SECRET}'`,
      `CRATE ROLE cy WITH PASSWORD = '${SECRET}'`,
      `BEGIN BATCH CREATE ROLE cy WITH PASSWORD = '${SECRET}' APPLY BATCH`,
    ].entries()) {
      seen.push(
        await root
          .execute(statement, [], { traceQuery: true, prepare: i === 1 })
          .then(String, (error: Error) => error.message),
      );
    }
    seen.push(await logIn(node, 'ann', SECRET).catch((error: Error) => error.message));
    const views = await root.execute('SELECT keyspace_name, table_name FROM system_virtual_schema.tables');
    const tables = views.rows.map((row) => row.values().join('.'));
    for (const table of [...tables, 'system_traces.sessions', 'system_traces.events']) {
      seen.push((await root.execute(`SELECT JSON * FROM ${table}`)).rows);
    }
    expect(JSON.stringify(seen)).toContain('Parsing CREATE ROLE *******');
    expect(JSON.stringify(seen)).not.toContain(SECRET);
  });
});

describe('the admin port', () => {
  test('it needs a login, SELECT to look and EXECUTE to change', async () => {
    const { node, root } = await shop();
    const statuses = async (login?: string) => [
      (await admin(node, login, 'metrics')).status,
      (await admin(node, login, 'doctor', {})).status,
      (await admin(node, login, 'flush', {})).status,
    ];
    expect(await statuses()).toEqual([401, 401, 401]);
    expect((await admin(node, 'ann:wrong', 'flush', {})).status).toBe(401);
    expect(await statuses('ann:pw')).toEqual([403, 403, 403]);
    await root.execute('GRANT SELECT ON ALL MBEANS TO ann');
    expect(await statuses('ann:pw')).toEqual([200, 200, 403]);
    await root.execute('GRANT EXECUTE ON ALL MBEANS TO ann');
    expect(await statuses('ann:pw')).toEqual([200, 200, 200]);
  });

  test('the console and the doctor show a role only what it may read', async () => {
    const { node, root } = await shop();
    await executeAll(root, [
      'GRANT SELECT ON ALL MBEANS TO ann',
      `INSERT INTO ks.t (k, v) VALUES (1, '${SECRET}')`,
      'DELETE FROM ks.t WHERE k = 12345',
      `DELETE FROM ks.u WHERE k = '${SECRET}'`,
    ]);
    const query = async () => (await admin(node, 'ann:pw', 'query', { cql: 'SELECT v FROM ks.t' })).body;
    const doctor = async (login = 'ann:pw') => (await admin(node, login, 'doctor', {})).body;
    expect(await query()).toContain('User ann has no SELECT permission');
    expect(await doctor()).not.toContain('12345');
    await root.execute('GRANT SELECT ON KEYSPACE ks TO ann');
    expect(await query()).toContain('****');
    expect(await doctor()).toContain('12345');
    expect(await doctor()).not.toContain(SECRET);
    expect(await doctor('cassandra:cassandra')).toContain(SECRET);
  });
});

describe('setting up', () => {
  test.for([
    [{ host: '0.0.0.0' }, 'run: cenotaph serve --host 0.0.0.0 --password-file ./password'],
    [{ adminHost: '0.0.0.0' }, 'Anyone who can reach 0.0.0.0'],
    [{ etcd: ['http://db1:2379'] }, 'could join the cluster'],
    [{ etcd: ['http://127.0.0.1:2379'], etcdCa: 'ca.pem' }, 'URLs that start with https://'],
    [{ tlsCert: 'node.pem' }, 'Give --tls-cert and --tls-key together'],
    [{ tlsClientAuth: true }, '--tls-client-auth needs --tls-ca'],
    [{ resetPassword: true }, '--reset-password needs --password-file'],
  ] as const)('%j is refused', ([settings, message]) => {
    expect(() => completeSettings(settings)).toThrow(message);
  });

  test('there is no default password, and an empty one is refused', async () => {
    await expect(startGuarded({ passwordFile: undefined, auth: true })).rejects.toThrow(
      'There is no role to log in as',
    );
    await expect(startGuarded({ passwordFile: passwordFile('') })).rejects.toThrow('must hold a password');
  });

  test('the first password is made once, outlives the flag, and can be reset', async () => {
    const folder = temporaryFolder();
    const [data, file] = [join(folder, 'data'), join(folder, 'password')];
    const logged: string[] = [];
    const env = { ...systemEnv({}), log: { ...console, warn: (line: string) => void logged.push(line) } };
    const start = (options: object) => startGuarded({ memory: false, data, ...options }, env);
    await (await start({ passwordFile: file })).stop();
    const password = readFileSync(file, 'utf8').trim();
    expect(statSync(file).mode & 0o077).toBe(0);
    expect(logged).toEqual([`Log in as cassandra, with the new password in ${file}`]);
    expect(readFileSync(join(data, 'metadata')).includes(password)).toBe(false);

    const plain = await start({ passwordFile: undefined });
    await logIn(plain, 'cassandra', password);
    await expect(logIn(plain, 'cassandra', 'cassandra')).rejects.toThrow('incorrect');
    await expect(clientOf(plain).connect()).rejects.toThrow('requires authentication');
    await plain.stop();
    await logIn(await start({ resetPassword: true }), 'cassandra', 'cassandra');
  });

  test('without roles, statements about them say how to get some', async () => {
    const node = await startNode({ memory: true, port: 0, adminPort: 0 });
    await expect(clientOf(node).execute('LIST ROLES')).rejects.toThrow('--password-file');
    await node.stop();
  });
});
