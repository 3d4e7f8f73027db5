/** TLS for clients, the admin port, peers and etcd. It needs `openssl` and `etcd`. */
import { once } from 'node:events';
import { copyFileSync, readFileSync, writeFileSync } from 'node:fs';
import { createConnection, type Socket } from 'node:net';
import { connect } from 'node:tls';
import { types } from 'cassandra-driver';
import { expect, test } from 'vitest';
import { callHttp } from '../../src/env/http-client.ts';
import { loadTls } from '../../src/env/tls.ts';
import { systemEnv } from '../../src/server/node.ts';
import { authority, type Issued } from '../access/certificates.ts';
import { clientOf, executeAll, startGuarded } from '../access/node.ts';
import { launch, PATIENTLY, temporaryFolder } from '../cli/processes.ts';
import { envelope, Op } from '../protocol/wire.ts';
import { freePort } from './etcd.ts';

const HOST = '127.0.0.1';

function sslOptions(ca: string, own?: Issued) {
  return { sslOptions: { secureContext: loadTls({ ca, ...own }).context, rejectUnauthorized: true } };
}

async function ask(socket: Socket): Promise<void> {
  socket.write(envelope(4, 1, Op.OPTIONS));
  for await (const chunk of socket) if (chunk[4] === Op.SUPPORTED) return;
  throw new Error('No answer');
}

test('both ports refuse a client without a certificate of the authority', async () => {
  const { ca, issue } = authority();
  const { cert, key } = issue('node');
  const node = await startGuarded({ tlsCert: cert, tlsKey: key, tlsCa: ca, tlsClientAuth: true });
  const outcomes = (own?: Issued) =>
    Promise.allSettled([
      ask(connect({ host: HOST, port: node.port, ...sslOptions(ca, own).sslOptions })),
      callHttp(`https://${HOST}:${node.adminPort}/metrics`, sslOptions(ca, own).sslOptions),
    ]).then((all) => all.map(({ status }) => status));
  expect(await outcomes(issue('client'))).toEqual(['fulfilled', 'fulfilled']);
  expect(await outcomes()).toEqual(['rejected', 'rejected']);
  expect(await outcomes(authority().issue('client'))).toEqual(['rejected', 'rejected']);
  await expect(ask(createConnection(node.port, HOST))).rejects.toThrow('No answer');
});

test('new files count without a restart, and bad ones leave the old in use', async () => {
  const { ca, issue } = authority();
  const [old, renewed] = [issue('old'), issue('renewed')];
  const warnings: string[] = [];
  const log = { ...console, warn: (line: string) => void warnings.push(line) };
  const node = await startGuarded({ tlsCert: old.cert, tlsKey: old.key }, { ...systemEnv({ memory: true }), log });
  const client = clientOf(node, 'cassandra', sslOptions(ca));
  await client.connect();
  const shown = async (port: number) => {
    const socket = connect({ host: HOST, port, ca: readFileSync(ca) });
    await once(socket, 'secureConnect');
    const { CN } = socket.getPeerCertificate().subject;
    socket.destroy();
    return CN;
  };
  const names = () => Promise.all([node.port, node.adminPort].map(shown));
  copyFileSync(renewed.cert, old.cert);
  expect(await names()).toEqual(['old', 'old']);
  expect(warnings).toEqual([expect.stringContaining('the key does not belong to the certificate')]);
  copyFileSync(renewed.key, old.key);
  expect(await names()).toEqual(['renewed', 'renewed']);
  expect((await client.execute('LIST ROLES')).rowLength).toBe(1);

  writeFileSync(renewed.cert, '');
  await expect(startGuarded({ tlsCert: renewed.cert, tlsKey: renewed.key })).rejects.toThrow(
    `Cannot use ${renewed.cert}`,
  );
});

test('a cluster runs with certificates everywhere', async () => {
  const { ca, issue } = authority();
  const [server, own] = [issue('etcd'), issue('node')];
  const [url, peers] = [`https://${HOST}:${await freePort(HOST)}`, `http://${HOST}:${await freePort(HOST)}`];
  const flags = {
    'data-dir': temporaryFolder(),
    'listen-client-urls': url,
    'advertise-client-urls': url,
    'listen-peer-urls': peers,
    'initial-advertise-peer-urls': peers,
    'initial-cluster': `default=${peers}`,
    'cert-file': server.cert,
    'key-file': server.key,
    'trusted-ca-file': ca,
    'client-cert-auth': true,
  };
  launch(
    'etcd',
    Object.entries(flags).map(([name, value]) => `--${name}=${value}`),
  );
  const { sslOptions: access } = sslOptions(ca, own);
  await expect.poll(async () => (await callHttp(`${url}/health`, access)).status, PATIENTLY).toBe(200);

  const anonymous = { etcd: [url], etcdCa: ca, tlsCert: own.cert, tlsKey: own.key, tlsCa: ca, tlsClientAuth: true };
  await expect(startGuarded(anonymous)).rejects.toThrow('etcd is unavailable');
  const settings = { ...anonymous, etcdCert: own.cert, etcdKey: own.key };
  await startGuarded(settings);
  const client = clientOf(await startGuarded(settings), 'cassandra', {
    sslOptions: access,
    queryOptions: { consistency: types.consistencies.all },
  });
  await executeAll(client, [
    "CREATE KEYSPACE ks WITH replication = {'class': 'SimpleStrategy', 'replication_factor': 2}",
    'CREATE TABLE ks.t (k int PRIMARY KEY)',
    'INSERT INTO ks.t (k) VALUES (1)',
  ]);
  expect((await client.execute('SELECT * FROM ks.t')).rowLength).toBe(1);
});
