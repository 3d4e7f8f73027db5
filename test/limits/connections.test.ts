/** The limits on connections, and on what they leave unread. */
import { expect, onTestFinished, test, vi } from 'vitest';
import { systemClock } from '../../src/env/clock.ts';
import { startTestNode } from '../protocol/peer.ts';
import { bytes, Code, errorOf, list, Op, startup } from '../protocol/wire.ts';

function spyOnClock() {
  onTestFinished(() => void vi.restoreAllMocks());
  return { after: vi.spyOn(systemClock, 'after'), elapsedMs: vi.spyOn(systemClock, 'elapsedMs') };
}

test('the connection after 10,000 is told so and closed, until another has gone', async () => {
  const { open, connect } = await startTestNode();
  const peers = await Promise.all(Array.from({ length: 9999 }, () => connect()));
  const surplus = open();
  expect(errorOf(await surplus.ask(Op.STARTUP, startup({ CQL_VERSION: '3.0.0' })))).toEqual({
    code: Code.OVERLOADED,
    message: 'This node has 10000 connections, which is its limit',
  });
  expect([surplus.ended, peers.some(({ ended }) => ended)]).toEqual([true, false]);
  peers[0].receiver.closed();
  await connect();
});

test('a connection that has not started after a minute is closed, and an idle one that has is not', async () => {
  const { open, connect } = await startTestNode();
  const { after } = spyOnClock();
  const peers = [open(), open().send(Buffer.of(4)), open().send(Buffer.of(0xce)), await connect()];
  for (const [delayMs, task] of after.mock.calls) if (delayMs === 60_000) task();
  expect(peers.map(({ ended }) => ended)).toEqual([true, true, true, false]);
});

test('past 128 MiB of unread results, large ones are refused and clients that have stalled are dropped', async () => {
  const { connect } = await startTestNode();
  const reader = await connect();
  await reader.query('INSERT INTO ks.t (k, v) VALUES (1, ?)', 1, list(bytes(Buffer.alloc(15 * 2 ** 20))));
  const deaf = await Promise.all(Array.from({ length: 9 }, () => connect()));
  for (const peer of deaf) await Object.assign(peer, { reading: false }).query('SELECT v FROM ks.t');

  expect(errorOf(await reader.query('SELECT v FROM ks.t'))?.code).toBe(Code.OVERLOADED);
  expect(errorOf(await reader.query('SELECT k FROM ks.t'))).toBeUndefined();
  expect(deaf.some(({ ended }) => ended)).toBe(false);

  const laterMs = systemClock.elapsedMs() + 11_000;
  spyOnClock().elapsedMs.mockReturnValue(laterMs);
  await reader.query('SELECT v FROM ks.t');
  expect([deaf.every(({ ended }) => ended), reader.ended]).toEqual([true, false]);
  for (const peer of deaf) peer.receiver.closed();
  expect(errorOf(await reader.query('SELECT v FROM ks.t'))).toBeUndefined();
});
