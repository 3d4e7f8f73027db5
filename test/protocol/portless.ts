/** A client on a socket in memory, so that a test decides how bytes are split and when they are read. */
import { equal } from 'node:assert';
import { setImmediate } from 'node:timers/promises';
import { compressSync, uncompressSync } from 'lz4-napi';
import * as snappy from 'snappy';
import { type Network, type Receiver, type Socket, systemNetwork } from '../../src/env/network.ts';
import { Lz4 } from '../../src/protocol/compression.ts';
import { Segments } from '../../src/protocol/segments.ts';
import { type NodeOptions, startNode, systemEnv } from '../../src/server/node.ts';
import { Cursor, envelope, int, join, longString, Op, parameters, type Response, startup } from './wire.ts';

export const CODECS: Record<string, Record<'compress' | 'decompress', (body: Buffer) => Buffer>> = {
  lz4: {
    compress: (body) => join(int(body.length), compressSync(body).subarray(4)),
    decompress: (body) => uncompressSync(join(Buffer.from(body.subarray(0, 4)).swap32(), body.subarray(4))),
  },
  snappy: {
    compress: (body) => snappy.compressSync(body),
    decompress: (body) => snappy.uncompressSync(body, { asBuffer: true }) as Buffer,
  },
};

export class Peer implements Socket {
  readonly remoteHost = '127.0.0.1';
  readonly receiver: Receiver;
  readonly responses: Response[] = [];
  /** Counts up while the peer is not `reading`. */
  unsentBytes = 0;
  reading = true;
  writeCount = 0;
  paused = false;
  ended = false;
  /** What the server sent, less the whole envelopes. */
  unparsed: Buffer = join();
  private compression: string | undefined;
  private segments: Segments | undefined;

  constructor(
    accept: (socket: Socket) => Receiver,
    readonly version: number,
  ) {
    this.receiver = accept(this);
  }

  write(chunks: readonly Buffer[]): void {
    this.writeCount++;
    const sent = join(...chunks);
    if (!this.reading) this.unsentBytes += sent.length;
    const payloads: Buffer[] = this.segments ? [] : [sent];
    this.segments?.input.push(sent);
    for (let segment; (segment = this.segments?.read());) payloads.push(segment.payload);

    const cursor = new Cursor(join(this.unparsed, ...payloads));
    while (cursor.rest.length >= 9 && cursor.rest.length >= 9 + cursor.rest.readUInt32BE(5)) {
      const [version, flags] = cursor.take(2);
      const [stream, opcode, body] = [cursor.take(2).readInt16BE(), cursor.take(1)[0], cursor.take(cursor.int())];
      const plain = flags & 1 ? CODECS[this.compression!].decompress(body) : body;
      this.responses.push({ version, flags, stream, opcode, body: plain });
    }
    this.unparsed = cursor.rest;
  }

  pause = () => void (this.paused = true);
  resume = () => void (this.paused = false);
  destroy = () => this.end();
  end = () => void (this.ended = true);

  async start(compression?: string): Promise<this> {
    const options = { CQL_VERSION: '3.0.0', ...(compression && { COMPRESSION: compression }) };
    equal((await this.ask(Op.STARTUP, startup(options))).opcode, Op.READY);
    this.compression = compression;
    if (this.version >= 5) this.segments = new Segments(compression ? new Lz4() : undefined);
    return this;
  }

  /** Envelopes as they travel on this connection. */
  wrap(envelopes: Buffer): Buffer {
    return this.segments?.wrap(envelopes) ?? envelopes;
  }

  /** A request as it travels on this connection. */
  request(stream: number, opcode: number, body: Buffer, flags = 0): Buffer {
    const codec = this.compression && !this.segments ? CODECS[this.compression] : undefined;
    return this.wrap(envelope(this.version, stream, opcode, codec?.compress(body) ?? body, flags | (codec ? 1 : 0)));
  }

  queryRequest(stream: number, text: string, flags = 0, ...fields: Buffer[]): Buffer {
    return this.request(stream, Op.QUERY, join(longString(text), parameters(this.version, flags, ...fields)));
  }

  send(bytes: Buffer, chunkBytes = 65_536): this {
    for (let at = 0; at < bytes.length; at += chunkBytes) this.receiver.receive(bytes.subarray(at, at + chunkBytes));
    return this;
  }

  async take(count: number): Promise<Response[]> {
    while (this.responses.length < count && !this.ended) await setImmediate();
    return this.responses.splice(0, count);
  }

  async next(): Promise<Response> {
    return (await this.take(1))[0];
  }

  ask(opcode: number, body: Buffer, flags = 0): Promise<Response> {
    return this.send(this.request(1, opcode, body, flags)).next();
  }

  query(text: string, flags = 0, ...fields: Buffer[]): Promise<Response> {
    return this.send(this.queryRequest(1, text, flags, ...fields)).next();
  }
}

/** A node in memory whose only clients are `Peer`s. */
export async function startPortlessNode(options: NodeOptions = {}) {
  let accept: (socket: Socket) => Receiver;
  const nowhere = { host: '127.0.0.1', port: 9042, close: async () => {} };
  const network: Network = {
    ...systemNetwork,
    listen: async (_, given) => ((accept = given), nowhere),
    serveHttp: async () => nowhere,
  };
  const logged: string[] = [];
  const log = { warn: () => {}, error: (message: string) => void logged.push(message) };
  const node = await startNode(options, { ...systemEnv({ memory: true }), log }, network);
  const peers: Peer[] = [];
  const open = (version = 4) => peers[peers.push(new Peer(accept, version)) - 1];
  /** A node that stops gives its clients time to leave. */
  const stop = () => {
    for (const peer of peers) peer.receiver.closed();
    return node.stop();
  };
  return { node, logged, open, stop };
}
