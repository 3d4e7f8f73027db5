/** How often a connection writes, and when it stops reading. */
import { connect as connectSocket } from 'node:net';
import { setImmediate } from 'node:timers/promises';
import { expect, onTestFinished, test, vi } from 'vitest';
import { startNode } from '../../src/server/node.ts';
import { CREATE_TABLE, execute } from '../cli/statements.ts';
import { type Peer, startTestNode } from './peer.ts';
import { bytes, Code, envelope, errorOf, join, list, longString, Op, parameters, startup, string } from './wire.ts';

const MIB = 2 ** 20;
const READ = 'SELECT v FROM ks.t WHERE k = 1';
const WRITE = 'INSERT INTO ks.t (k, v) VALUES (1, ?)';

function write(peer: Peer, stream: number, sizeBytes: number): Buffer {
  return peer.queryRequest(stream, WRITE, 1, list(bytes(Buffer.alloc(sizeBytes))));
}

function repeat(count: number, request: (stream: number) => Buffer): Buffer {
  return Buffer.concat(Array.from({ length: count }, (_, stream) => request(stream)));
}

async function settle(): Promise<void> {
  for (let turn = 0; turn < 20; turn++) await setImmediate();
}

/** Holds every write back until `acknowledge`. */
async function startSlowNode() {
  const started = await startTestNode();
  let acknowledge = () => {};
  const synced = new Promise<void>((resolve) => (acknowledge = resolve));
  return { ...started, writes: vi.spyOn(started.node.coordinator, 'write').mockReturnValue(synced), acknowledge };
}

test('reads that arrive together leave in one write, and so do writes that are synced together', async () => {
  const { connect, acknowledge } = await startSlowNode();
  const peer = await connect();
  peer.writeCount = 0;
  peer.send(repeat(100, (stream) => write(peer, stream, 10)));
  await peer
    .send(
      repeat(100, (stream) => peer.queryRequest(stream, READ)),
      50,
    )
    .take(100);
  expect(peer.writeCount).toBe(1);
  acknowledge();
  await peer.take(100);
  expect(peer.writeCount).toBe(2);
});

test('a client that does not read is paused, and loses nothing', async () => {
  const { connect, run } = await startTestNode();
  const peer = await connect();
  await peer.send(write(peer, 0, 100_000)).next();
  peer.reading = false;
  peer.send(repeat(100, (stream) => peer.queryRequest(stream, READ)));
  await settle();
  expect(peer.paused).toBe(true);
  expect(peer.unsentBytes).toBeLessThan(2 * MIB);
  await run(READ);

  Object.assign(peer, { reading: true, unsentBytes: 0 }).receiver.drained();
  expect(new Set((await peer.take(100)).map(({ stream }) => stream)).size).toBe(100);
  expect(peer.paused).toBe(false);
});

test('a real socket that is read late gets every answer', async () => {
  const node = await startNode({ memory: true, port: 0, adminPort: 0 });
  onTestFinished(() => node.stop());
  const value = 'x'.repeat(200_000);
  await execute(node, [...CREATE_TABLE, 'ALTER TABLE ks.t ADD v text', `UPDATE ks.t SET v = '${value}' WHERE k = 1`]);
  const planned = vi.spyOn(node.engine, 'plan');
  const count = 1000;

  const socket = connectSocket(node.port, node.host);
  socket.write(envelope(4, 0, Op.STARTUP, startup({ CQL_VERSION: '3.0.0' })));
  socket.write(repeat(count, (stream) => envelope(4, stream, Op.QUERY, join(longString(READ), parameters(4)))));
  await vi.waitFor(() => expect(planned).toHaveBeenCalled(), { timeout: 60_000 });
  for (let turn = 0; turn < count; turn++) await setImmediate();
  expect(planned.mock.calls.length).toBeLessThan(count / 2);

  let receivedBytes = 0;
  for await (const chunk of socket) if ((receivedBytes += chunk.length) > count * value.length) break;
  expect(planned).toHaveBeenCalledTimes(count);
});

test('slow storage pauses a client at 4 MiB of requests, and all of them at 32 MiB but for one each', async () => {
  const { connect, writes, acknowledge } = await startSlowNode();
  const peers = await Promise.all(Array.from({ length: 10 }, () => connect()));
  const admitted = peers.map((peer) => {
    writes.mockClear();
    peer.send(repeat(6, (stream) => write(peer, stream, MIB)));
    return writes.mock.calls.length;
  });
  expect(admitted).toEqual([4, 4, 4, 4, 4, 4, 4, 4, 1, 1]);
  expect(peers.every(({ paused }) => paused)).toBe(true);

  acknowledge();
  for (const peer of peers) expect((await peer.take(6)).filter(errorOf)).toEqual([]);
  expect(peers.some(({ paused }) => paused)).toBe(false);
});

test('half-sent requests are bounded at 128 MiB, and a closed connection gives its share back', async () => {
  const { connect } = await startTestNode();
  const peer = await connect();
  const unfinished = write(peer, 0, 15 * MIB).subarray(0, -1);
  const holders = await Promise.all(Array.from({ length: 9 }, () => connect()));
  for (const holder of holders) holder.send(unfinished, unfinished.length);

  expect(errorOf(await peer.send(write(peer, 0, MIB)).next())?.code).toBe(Code.OVERLOADED);
  expect(errorOf(await peer.send(write(peer, 0, 1000), 10).next())).toBeUndefined();
  holders[0].receiver.closed();
  expect(errorOf(await peer.send(write(peer, 0, MIB)).next())).toBeUndefined();
});

test('an answer to a client that has gone is dropped', async () => {
  const { connect, acknowledge, run } = await startSlowNode();
  const peer = await connect();
  await peer.ask(Op.REGISTER, list(string('SCHEMA_CHANGE')));
  peer.send(write(peer, 0, 10)).receiver.closed();
  acknowledge();
  await run('DROP TABLE ks.t');
  await settle();
  expect(peer.responses).toEqual([]);
});
