/**
 * One logged-in socket to a node, with many requests in flight. It speaks version 4 of the protocol, which every
 * Cassandra since 2.2 has. The requests of one turn of the event loop leave in one write.
 */
import { connect, isIP, type Socket } from 'node:net';
import type { SecureContext } from 'node:tls';
import { messageOf } from '../base/errors.ts';
import { InputBuffer } from '../base/input-buffer.ts';
import { Writer } from '../base/writer.ts';
import { formatAddress } from '../env/network.ts';
import { BodyReader } from '../protocol/body-reader.ts';
import { Flag, HEADER_BYTES, Opcode, RESPONSE_BIT } from '../protocol/envelope.ts';
import { writeString } from '../protocol/notation.ts';
import { writePart } from '../types/packing.ts';
import { UUID } from '../types/uuids.ts';
import { ConnectionError, ErrorCode, ServerError } from './errors.ts';

export const PROTOCOL_VERSION = 4;
const MAX_STREAMS = 0x8000;
/** The protocol's own limit. */
const MAX_RESPONSE_BYTES = 256 * 1024 * 1024;

export interface Endpoint {
  readonly host: string;
  readonly port: number;
  readonly login?: { readonly username: string; readonly password: string };
  /** For TLS. The server's certificate must name `host`. */
  readonly secureContext?: SecureContext;
  readonly connectTimeoutMs: number;
  readonly requestTimeoutMs: number;
}

export interface Response {
  readonly opcode: number;
  readonly body: BodyReader;
  readonly traceId: string | undefined;
  readonly warnings: readonly string[];
}

interface Waiter {
  readonly resolve: (response: Response) => void;
  readonly reject: (error: Error) => void;
  readonly timer: NodeJS.Timeout;
}

export class Connection {
  failure: ConnectionError | undefined;
  private readonly input = new InputBuffer();
  private readonly out = new Writer();
  /** By stream. A request that timed out keeps its stream until it is answered. */
  private readonly waiters: (Waiter | undefined)[] = [];
  private readonly freeStreams: number[] = [];
  private timeoutMs: number;

  private constructor(
    private readonly socket: Socket,
    private readonly endpoint: Endpoint,
  ) {
    this.timeoutMs = endpoint.connectTimeoutMs;
    socket.setNoDelay(true);
    socket.on('data', (chunk: Buffer) => this.receive(chunk));
    // OpenSSL's plain words are in `reason`, and a name whose addresses all fail gives only a code.
    socket.on('error', ({ reason, message, code }: NodeJS.ErrnoException & { reason?: string }) =>
      this.close(reason === undefined ? message || code : `TLS failed: ${reason}`),
    );
    socket.on('close', () => {
      const advice = socket.bytesRead === 0 && !endpoint.secureContext ? '. Does it need TLS?' : '';
      this.close(`the server closed the connection${advice}`);
    });
  }

  static async open(endpoint: Endpoint): Promise<Connection> {
    const { host, port, secureContext } = endpoint;
    const socket = secureContext
      ? (await import('node:tls')).connect({ host, port, secureContext, servername: isIP(host) ? undefined : host })
      : connect({ host, port });
    const connection = new Connection(socket, endpoint);
    try {
      await connection.logIn();
    } catch (error) {
      connection.close();
      throw error;
    }
    connection.timeoutMs = endpoint.requestTimeoutMs;
    return connection;
  }

  /** Rejects with a `ServerError` if the answer is an ERROR. */
  request(opcode: number, writeBody: (out: Writer) => void, flags = 0): Promise<Response> {
    return new Promise((resolve, reject) => {
      const stream = this.freeStreams.pop() ?? this.waiters.length;
      if (stream === MAX_STREAMS) this.close(`${MAX_STREAMS} requests are unanswered`);
      if (this.failure) throw this.failure;
      const { out } = this;
      const start = out.length;
      if (start === 0) setImmediate(() => this.socket.write(out.cutBuffer()));
      out.u8(PROTOCOL_VERSION);
      out.u8(flags);
      out.u16(stream);
      out.u8(opcode);
      out.i32(0);
      writeBody(out);
      out.patchI32(start + HEADER_BYTES - 4, out.length - start - HEADER_BYTES);
      const timer = setTimeout(() => reject(this.error(`no answer in ${this.timeoutMs / 1000} s`)), this.timeoutMs);
      this.waiters[stream] = { resolve, reject, timer };
    });
  }

  close(reason = 'the connection was closed'): void {
    this.failure ??= this.error(reason);
    this.socket.destroy();
    for (const waiter of this.waiters.splice(0)) {
      clearTimeout(waiter?.timer);
      waiter?.reject(this.failure);
    }
  }

  private async logIn(): Promise<void> {
    const { opcode } = await this.request(Opcode.STARTUP, (out) => {
      out.u16(2);
      for (const text of ['CQL_VERSION', '3.0.0', 'DRIVER_NAME', 'Cenotaph']) writeString(text, out);
    });
    if (opcode === Opcode.READY) return;
    const { login } = this.endpoint;
    if (!login) {
      throw new ServerError(
        ErrorCode.BAD_CREDENTIALS,
        `${formatAddress(this.endpoint)} requires a username and password`,
      );
    }
    const token = Buffer.from(`\0${login.username}\0${login.password}`);
    const answer = await this.request(Opcode.AUTH_RESPONSE, (out) => writePart(token, out));
    if (answer.opcode !== Opcode.AUTH_SUCCESS) {
      throw new ServerError(ErrorCode.BAD_CREDENTIALS, 'The server asks for a kind of login other than a password');
    }
  }

  private receive(chunk: Buffer): void {
    const { input } = this;
    input.push(chunk);
    try {
      while (input.length > 0) {
        const { bytes, view, start } = input;
        const length = input.length < HEADER_BYTES ? 0 : view.getUint32(start + 5);
        if ((bytes[start] & RESPONSE_BIT) === 0 || length > MAX_RESPONSE_BYTES) {
          throw new Error('the answer is not CQL. Is this the right port, and does it need TLS?');
        }
        const end = start + HEADER_BYTES + length;
        if (input.length < end - start) return;
        const body = new BodyReader(bytes, view, start + HEADER_BYTES, end);
        this.answer(view.getInt16(start + 2), bytes[start + 1], bytes[start + 4], body);
        input.skip(end - start);
      }
    } catch (error) {
      this.close(messageOf(error));
    }
  }

  private answer(stream: number, flags: number, opcode: number, body: BodyReader): void {
    const traceId = flags & Flag.TRACING ? UUID.format(body.raw(16)) : undefined;
    const warnings = flags & Flag.WARNING ? body.list(() => body.string()) : [];
    if (flags & Flag.CUSTOM_PAYLOAD) body.list(() => [body.string(), body.bytes()]);
    const error = opcode === Opcode.ERROR && new ServerError(body.i32(), body.string());
    const waiter = this.waiters[stream];
    if (!waiter) return;
    this.waiters[stream] = undefined;
    this.freeStreams.push(stream);
    clearTimeout(waiter.timer);
    if (error) waiter.reject(error);
    else waiter.resolve({ opcode, body, traceId, warnings });
  }

  private error(reason: string): ConnectionError {
    return new ConnectionError(`${formatAddress(this.endpoint)}: ${reason}`);
  }
}
