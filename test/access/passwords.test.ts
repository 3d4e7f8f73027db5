/** Logins share the hashing thread fairly, and nothing is served before one succeeds. */
import { setImmediate } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { type Receiver, type Socket, systemNetwork } from '../../src/env/network.ts';
import { systemRandom } from '../../src/env/random.ts';
import { Passwords } from '../../src/query/access/passwords.ts';
import { startNode } from '../../src/server/node.ts';
import { Peer } from '../protocol/peer.ts';
import { bytes, Code, errorOf, int, Op, startup } from '../protocol/wire.ts';
import { HASH, passwordFile } from './node.ts';

const [AUTHENTICATE, AUTH_RESPONSE, AUTH_SUCCESS, BAD_CREDENTIALS] = [0x03, 0x0f, 0x10, 0x100];

function recordingPasswords() {
  const hashed: string[] = [];
  const hash = async (password: string): Promise<string> => {
    hashed.push(password);
    await setImmediate();
    return password === 'pw' ? HASH : '.'.repeat(HASH.length);
  };
  return { hashed, passwords: new Passwords({ hash }, systemRandom) };
}

test('many connections with one password cost one hash, and a wrong one is never remembered', async () => {
  const { hashed, passwords } = recordingPasswords();
  const check = (password: string) => passwords.matches('ann', password, HASH, 'app');
  expect(new Set(await Promise.all(Array.from({ length: 500 }, () => check('pw'))))).toEqual(new Set([true]));
  expect([await check('pw'), await check('wrong')]).toEqual([true, false]);
  await setImmediate();
  expect(await check('wrong')).toBe(false);
  expect(hashed).toEqual(['pw', 'wrong', 'wrong']);
});

test('a client with many wrong passwords is pushed back, and another goes ahead of them', async () => {
  const { hashed, passwords } = recordingPasswords();
  const guesses = Promise.allSettled(
    Array.from({ length: 100 }, (_, i) => passwords.matches('ann', `${i}`, HASH, 'a')),
  );
  expect(await passwords.matches('ann', 'pw', HASH, 'b')).toBe(true);
  expect(hashed.indexOf('pw')).toBe(1);
  expect((await guesses).filter(({ status }) => status === 'rejected')).toHaveLength(36);
});

test('a connection serves nothing until it has logged in, and others are served during its hash', async () => {
  let accept: (socket: Socket) => Receiver;
  const nowhere = { host: '127.0.0.1', port: 9042, close: async () => {} };
  const node = await startNode({ memory: true, passwordFile: passwordFile() }, undefined, {
    ...systemNetwork,
    listen: async (_, given) => ((accept = given), nowhere),
    serveHttp: async () => nowhere,
  });
  await node.ready;
  const token = (password: string) => bytes(Buffer.from(`\0cassandra\0${password}`));
  const [first, second] = [new Peer(accept!, 4), new Peer(accept!, 4)];
  for (const peer of [first, second]) {
    expect((await peer.ask(Op.STARTUP, startup({ CQL_VERSION: '3.0.0' }))).opcode).toBe(AUTHENTICATE);
  }
  const select = 'SELECT key FROM system.local';
  expect(errorOf(await first.query(select))?.code).toBe(Code.PROTOCOL);
  expect(errorOf(await first.ask(Op.STARTUP, startup({ CQL_VERSION: '3.0.0' })))?.code).toBe(Code.PROTOCOL);
  for (const bad of [int(-1), token(''), token('a\0b'), token('x'.repeat(5000))]) {
    expect(errorOf(await first.ask(AUTH_RESPONSE, bad))?.code).toBe(BAD_CREDENTIALS);
  }
  expect((await first.ask(AUTH_RESPONSE, token('cassandra'))).opcode).toBe(AUTH_SUCCESS);

  second.send(second.request(2, AUTH_RESPONSE, token('wrong')));
  expect(errorOf(await second.query(select))?.message).toContain('the password is being checked');
  expect(errorOf(await first.query(select))).toBeUndefined();
  expect(errorOf(await second.next())?.code).toBe(BAD_CREDENTIALS);
  expect(errorOf(await second.query(select))?.code).toBe(Code.PROTOCOL);
  await node.stop();
});
