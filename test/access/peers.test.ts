/** Nodes share their roles, and prove that they belong without giving anything away. */
import { once } from 'node:events';
import { connect } from 'node:net';
import { inflateRawSync } from 'node:zlib';
import { expect, onTestFinished, test } from 'vitest';
import { EmbeddedMetadataStore } from '../../src/cluster/metadata/store.ts';
import { Handshake } from '../../src/cluster/net/handshake.ts';
import { Kind, Link } from '../../src/cluster/net/link.ts';
import { NOTHING } from '../../src/cluster/net/verb.ts';
import { systemClock } from '../../src/env/clock.ts';
import { type Network, systemNetwork } from '../../src/env/network.ts';
import { systemRandom } from '../../src/env/random.ts';
import { type NodeOptions, startNode } from '../../src/server/node.ts';
import { envelope, Op, startup } from '../protocol/wire.ts';
import { WireSession } from '../support/wire-session.ts';
import { SUPERUSER } from './logins.ts';
import { createRole, passwordFile, REPLICATION } from './node.ts';

function cluster(network = systemNetwork) {
  const store = new EmbeddedMetadataStore();
  return async (options: NodeOptions = {}) => {
    const node = await startNode({ memory: true, port: 0, adminPort: 0, ...options }, undefined, network, store);
    onTestFinished(() => node.stop());
    await node.ready;
    return { ...node, address: `${node.host}:${node.port}` };
  };
}

async function session(address: string, login?: typeof SUPERUSER): Promise<WireSession> {
  const opened = await WireSession.open(address, login);
  onTestFinished(() => opened.close());
  return opened;
}

test('roles hold on every node as soon as the statement returns, and anonymous clients are dropped', async () => {
  const start = cluster();
  const first = await start();
  const anonymous = await session(first.address);
  await anonymous.execute(`CREATE KEYSPACE ks WITH ${REPLICATION}`);
  await anonymous.execute('CREATE TABLE ks.t (k int PRIMARY KEY)');
  const socket = connect(first.port, first.host);
  socket.write(envelope(4, 1, Op.STARTUP, startup({ CQL_VERSION: '3.0.0' })));
  await once(socket, 'data');
  const dropped = once(socket, 'close');
  const root = await session((await start({ passwordFile: passwordFile() })).address, SUPERUSER);
  await dropped;

  await root.execute(createRole('ann'));
  await root.execute('GRANT SELECT ON ks.t TO ann');
  const ann = await session(first.address, { username: 'ann', password: 'pw' });
  await ann.execute('SELECT * FROM ks.t');
  await root.execute('REVOKE SELECT ON ks.t FROM ann');
  await expect(ann.execute('SELECT * FROM ks.t')).rejects.toThrow('no SELECT permission');
});

test('neither the secret nor the state can be read off the wire', async () => {
  const chunks: Buffer[] = [];
  const tapped: Network = {
    ...systemNetwork,
    connect(address, receiver) {
      const socket = systemNetwork.connect(address, {
        receive: (chunk) => (chunks.push(Buffer.from(chunk)), receiver.receive(chunk)),
        drained: () => receiver.drained(),
        closed: () => receiver.closed(),
      });
      return { ...socket, write: (sent) => (chunks.push(Buffer.concat(sent)), socket.write(sent)) };
    },
  };
  const start = cluster(tapped);
  const [{ coordinator }] = [await start(), await start({ passwordFile: passwordFile() })];
  const { state, sealed } = coordinator.local.metadata;
  const wire = Buffer.concat(chunks);
  expect(wire.includes(sealed)).toBe(true);
  expect(() => inflateRawSync(sealed)).toThrow(/./);
  for (const secret of [state.secret, state.roles[0].hash!]) expect(wire.includes(secret)).toBe(false);
});

test('a node of another cluster is sent nothing, and a member is answered', async () => {
  const node = await cluster()();
  const { id, metadata } = node.coordinator.local;
  const ping = (secret: string) =>
    new Promise((resolve) => {
      const owner = { receive: () => resolve('answered'), opened() {}, drained() {}, closed: () => resolve('closed') };
      const link = new Link(systemClock, owner, new Handshake(secret, systemRandom, 'caller', id));
      link.dialled(systemNetwork.connect(node, link));
      link.send({ kind: Kind.REQUEST, id: 1, epoch: 0, settled: 0, json: ['ping', []], bytes: NOTHING });
    });
  expect([await ping('another secret'), await ping(metadata.state.secret)]).toEqual(['closed', 'answered']);
});

test('a proof counts only for its own side, connection and TLS session', () => {
  const [here, there] = [Buffer.from('here'), Buffer.from('there')];
  const acceptorOf = () => new Handshake('secret', systemRandom, 'b');
  const dialler = new Handshake('secret', systemRandom, 'a', 'b');
  const [acceptor, another, relayed] = [acceptorOf(), acceptorOf(), acceptorOf()];
  const challenge = acceptor.hear(dialler.hello(), here);
  another.hear(dialler.hello(), here);
  const proof = dialler.hear(challenge, here);
  for (const wrong of [challenge, {}]) expect(() => acceptor.hear(wrong, here)).toThrow('does not belong');
  expect(() => another.hear(proof, here)).toThrow('does not belong');
  const second = new Handshake('secret', systemRandom, 'a', 'b');
  expect(() => second.hear(relayed.hear(second.hello(), there), here)).toThrow('does not belong');
  acceptor.hear(proof, here);
  expect([dialler, acceptor, another, second].map(({ isDone }) => isDone)).toEqual([true, true, false, false]);
});
