/** Hears a node's events about other nodes as they are sent, without a driver's own checks and delays. */
import { connect } from 'node:net';
import { onTestFinished } from 'vitest';
import type { Address } from '../../src/env/network.ts';
import { Cursor, envelope, join, Op, short, startup, string } from '../protocol/wire.ts';

const HEADER_BYTES = 9;

/** Resolves once it is registered. An event reads like `UP 127.0.0.1`. */
export function listenForEvents({ host, port }: Address, hear: (event: string) => void): Promise<void> {
  const socket = connect(port, host).on('error', () => {});
  onTestFinished(() => void socket.destroy());
  socket.write(envelope(4, 1, Op.STARTUP, startup({ CQL_VERSION: '3.0.0' })));
  socket.write(envelope(4, 2, Op.REGISTER, join(short(2), string('TOPOLOGY_CHANGE'), string('STATUS_CHANGE'))));
  let unread: Buffer = join();
  return new Promise((registered) => {
    socket.on('data', (chunk: Buffer) => {
      const cursor = new Cursor(join(unread, chunk));
      while (cursor.rest.length >= HEADER_BYTES && cursor.rest.length >= HEADER_BYTES + cursor.rest.readInt32BE(5)) {
        const header = cursor.take(HEADER_BYTES);
        const body = new Cursor(cursor.take(header.readInt32BE(5)));
        if (header.readInt16BE(2) === 2) registered();
        if (header[4] !== Op.EVENT) continue;
        const [, change] = [body.string(), body.string()];
        hear(`${change} ${body.take(body.take(1)[0]).join('.')}`);
      }
      unread = cursor.rest;
    });
  });
}
