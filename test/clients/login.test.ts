/** Real clients log in over TLS, with a client certificate, and meet their role's permissions and masks. */
import { expect, test } from 'vitest';
import { loadTls } from '../../src/env/tls.ts';
import { authority } from '../access/certificates.ts';
import { clientOf, createRole, executeAll, passwordFile, REPLICATION } from '../access/node.ts';
import { nodetool, run, serve } from '../cli/processes.ts';
import { CQLSH, javaScenario, PYTHON } from './install.ts';

const EXPECTED = 'refused\n****\nunauthorized\n';

async function guarded() {
  const { ca, issue } = authority();
  const [own, client] = [issue('node'), issue('client')];
  const tls = ['--tls-ca', ca, '--tls-cert', own.cert, '--tls-key', own.key, '--tls-client-auth'];
  const node = await serve(['--memory', '--password-file', passwordFile(), ...tls]);
  await executeAll(clientOf(node, 'cassandra', { sslOptions: { secureContext: loadTls({ ca, ...client }).context } }), [
    `CREATE KEYSPACE ks WITH ${REPLICATION}`,
    'CREATE TABLE ks.t (k int PRIMARY KEY, v text MASKED WITH DEFAULT)',
    "INSERT INTO ks.t (k, v) VALUES (1, 'clear')",
    createRole('ann'),
    'GRANT SELECT ON ks.t TO ann',
  ]);
  return { node, port: String(node.port), ca, ...client };
}

test('Python', async () => {
  const { port, ca, cert, key } = await guarded();
  const program = new URL('python/login.py', import.meta.url).pathname;
  expect(await run(PYTHON, program, port, ca, cert, key)).toMatchObject({ code: 0, stdout: EXPECTED });
});

test('Java', async () => {
  const { port, ca, cert, key } = await guarded();
  const store = `${cert}.p12`;
  await run('openssl', 'pkcs12', '-export', '-in', cert, '-inkey', key, '-out', store, '-passout', 'pass:pw');
  const [java, ...args] = javaScenario('4.19.4', new URL('java/Login.java', import.meta.url).pathname);
  expect(await run(java, ...args, port, ca, store)).toMatchObject({ code: 0, stdout: EXPECTED });
});

test('cqlsh', async () => {
  const { port, ca, cert, key } = await guarded();
  const settings = passwordFile(`[ssl]\ncertfile = ${ca}\nusercert = ${cert}\nuserkey = ${key}`);
  const flags = [
    '--ssl',
    '--cqlshrc',
    settings,
    '-u',
    'ann',
    '-p',
    'pw',
    '--connect-timeout=60',
    '--request-timeout=60',
  ];
  const { stdout, stderr } = await run(
    CQLSH,
    '127.0.0.1',
    port,
    ...flags,
    '-e',
    'SELECT v FROM ks.t; LIST ALL OF ann; DROP TABLE ks.t',
  );
  expect(stdout).toMatch(/\*{4}.*<table ks\.t> \| +SELECT/s);
  expect(stderr).toContain('User ann has no DROP permission');
});

test('nodetool', async () => {
  const { node, ca, cert, key } = await guarded();
  const tls = ['--tls-ca', ca, '--tls-cert', cert, '--tls-key', key];
  expect((await nodetool(node, ...tls, 'status')).stderr).toContain('give --username');
  expect((await nodetool(node, ...tls, '-u', 'ann', '--password-file', passwordFile('pw'), 'status')).stderr).toContain(
    'no SELECT permission on <all mbeans>',
  );
  expect((await nodetool(node, ...tls, '--password-file', passwordFile(), 'status')).stdout).toContain('UN ');
});
