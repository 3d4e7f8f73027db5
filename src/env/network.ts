/** Sockets and HTTP. */
import { once } from 'node:events';
import { createServer as createHttpServer, type RequestListener } from 'node:http';
import {
  type AddressInfo,
  connect,
  createServer,
  type Server,
  type ServerOpts,
  type Socket as NodeSocket,
} from 'node:net';
import { systemClock } from './clock.ts';
import { callHttp, type HttpAnswer, type HttpCall } from './http-client.ts';

export interface Address {
  readonly host: string;
  /** To listen on 0 is to pick a free port. */
  readonly port: number;
}

export interface Socket {
  readonly remoteHost: string;
  /** What `write` was given and the peer has not yet made room for. */
  readonly unsentBytes: number;
  /** Over TLS, bytes that are the same at both ends only if nobody stands between them. */
  binding?(): Buffer | undefined;
  /** Sends the chunks in one system call. They must not change afterwards. */
  write(chunks: readonly Buffer[]): void;
  pause(): void;
  resume(): void;
  /** Closes once what was written has been sent. */
  end(): void;
  /** Closes at once. */
  destroy(): void;
}

export interface Receiver {
  /** Whether a caller has got through its greeting, and through the proof of who it is if one is needed. */
  readonly isOpen?: boolean;
  /** The chunk is the receiver's to keep. */
  receive(chunk: Buffer): void;
  /** A backlog of unsent bytes has gone. */
  drained(): void;
  closed(): void;
}

export interface Listener extends Address {
  /** Stops listening and drops every connection. */
  close(): Promise<void>;
}

export type HttpHandler = (request: Request) => Response | Promise<Response>;

export interface Dialer {
  /** What is written waits for the connection. If there is none to be had, the receiver hears `closed`. */
  connect(address: Address, receiver: Receiver): Socket;
}

export interface Network extends Dialer {
  listen(address: Address, accept: (socket: Socket) => Receiver): Promise<Listener>;
  /** Calls `load` at the first request. Answers that are under way get a moment to finish when it closes. */
  serveHttp(address: Address, load: () => Promise<HttpHandler>): Promise<Listener>;
  callHttp(url: string, call: HttpCall): Promise<HttpAnswer>;
  /** The IP address for a name or an address. */
  resolve(host: string): Promise<string>;
}

/** How a network's connections are made: in the clear, or over TLS. */
export interface Transport {
  createServer(options: ServerOpts, accept: (socket: NodeSocket) => void): Server;
  createHttpServer(listener: RequestListener): Server;
  connect(address: Address): NodeSocket;
  bindingOf(socket: NodeSocket): Buffer | undefined;
}

const SOCKET_OPTIONS = { noDelay: true, keepAlive: true, keepAliveInitialDelay: 60_000 };
const LINGER_MS = 5000;
const HTTP_LINGER_MS = 1000;

const CLEAR: Transport = {
  createServer,
  createHttpServer,
  connect: ({ host, port }) => connect(port, host),
  bindingOf: () => undefined,
};

export const systemNetwork = networkOver(CLEAR);

export function networkOver(transport: Transport): Network {
  return {
    listen(address, accept) {
      const server = transport.createServer(SOCKET_OPTIONS, (socket) =>
        attach(socket, accept(adapt(socket, transport))),
      );
      return bind(server, address);
    },

    connect(address, receiver) {
      const socket = transport.connect(address).setNoDelay().setKeepAlive(true, SOCKET_OPTIONS.keepAliveInitialDelay);
      attach(socket, receiver);
      return adapt(socket, transport);
    },

    serveHttp(address, load) {
      const loadListener = async (): Promise<RequestListener> => {
        const { getRequestListener } = await import('@hono/node-server');
        return getRequestListener(await load(), { overrideGlobalObjects: false });
      };
      let listener: Promise<RequestListener> | undefined;
      const server = transport.createHttpServer((incoming, outgoing) => {
        listener ??= loadListener();
        listener
          .then((handle) => handle(incoming, outgoing))
          .catch((error) => outgoing.writeHead(500).end(String(error)));
      });
      return bind(server, address, HTTP_LINGER_MS);
    },

    callHttp,

    async resolve(host) {
      const { lookup } = await import('node:dns/promises');
      return (await lookup(host)).address;
    },
  };
}

/** As URLs write it: an IPv6 host goes in brackets. */
export function formatAddress({ host, port }: Address): string {
  return host.includes(':') ? `[${host}]:${port}` : `${host}:${port}`;
}

/** Whether only this machine can reach the host. Of names, only `localhost` counts. */
export function isLoopback(host: string): boolean {
  return /^(localhost|127(\.\d{1,3}){3}|::1|\[::1\])$/i.test(host);
}

/** Whether the host stands for every address of the machine. */
export function isWildcard(host: string): boolean {
  return /^(0\.0\.0\.0|[0:]*::[0:]*)$/.test(host);
}

function attach(socket: NodeSocket, receiver: Receiver): void {
  socket.on('data', (chunk) => receiver.receive(chunk));
  socket.on('drain', () => receiver.drained());
  socket.on('close', () => receiver.closed());
  socket.on('error', () => socket.destroy());
}

function adapt(socket: NodeSocket, transport: Transport): Socket {
  return {
    remoteHost: socket.remoteAddress ?? '0.0.0.0',
    get unsentBytes() {
      return socket.writableLength;
    },
    binding: () => transport.bindingOf(socket),
    write(chunks) {
      socket.cork();
      for (const chunk of chunks) socket.write(chunk);
      socket.uncork();
    },
    pause: () => void socket.pause(),
    resume: () => void socket.resume(),
    destroy: () => void socket.destroy(),
    end() {
      // To close with unread input would send a reset, which can overtake the last answer.
      socket.end().resume();
      socket.once(
        'close',
        systemClock.after(LINGER_MS, () => socket.destroy()),
      );
    },
  };
}

async function bind(server: Server, { host, port }: Address, lingerMs = 0): Promise<Listener> {
  const sockets = new Set<NodeSocket>();
  server.on('connection', (socket) => {
    sockets.add(socket);
    socket.on('close', () => sockets.delete(socket));
  });
  await once(server.listen(port, host), 'listening');
  // A failed accept, as when descriptors run out, loses that one client and must not end the process.
  server.on('error', () => {});
  const bound = server.address() as AddressInfo;
  return {
    host: bound.address,
    port: bound.port,
    close: () =>
      new Promise((resolve) => {
        server.close(() => resolve());
        const drop = () => sockets.forEach((socket) => socket.destroy());
        if (lingerMs > 0) server.once('close', systemClock.after(lingerMs, drop));
        else drop();
      }),
  };
}
