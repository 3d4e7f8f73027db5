/** TLS from PEM files. They are looked at for every new connection, so new ones count without a restart. */
import { readFileSync, statSync } from 'node:fs';
import type { SecureContext, SecureContextOptions, Server, TLSSocket } from 'node:tls';
import { messageOf } from '../base/errors.ts';
import type { Log } from './env.ts';
import { formatAddress, type Transport } from './network.ts';

/** Paths. */
export interface TlsFiles {
  readonly cert?: string;
  readonly key?: string;
  /** The authorities to trust, in place of the system's. */
  readonly ca?: string;
}

interface Loaded {
  readonly options: SecureContextOptions;
  readonly context: SecureContext;
}

const HANDSHAKE_TIMEOUT_MS = 10_000;
const BINDING_LABEL = 'EXPERIMENTAL-cenotaph-peer';
const BINDING_BYTES = 32;

/** Loading the module takes time that a node without TLS should not spend. */
const tls = () => process.getBuiltinModule('node:tls');

export function loadTls({ cert, key, ca }: TlsFiles): Loaded {
  const read = (path?: string) => (path === undefined ? undefined : readFileSync(path));
  const options = { cert: read(cert), key: read(key), ca: read(ca) };
  // OpenSSL takes an empty file for none, and skips whatever in a list of authorities is not a certificate.
  const { X509Certificate, createPrivateKey } = process.getBuiltinModule('node:crypto');
  const [own] = [options.cert, options.ca].map((pem) => pem && new X509Certificate(pem));
  if (options.key && !own?.checkPrivateKey(createPrivateKey(options.key))) {
    throw new Error('the key does not belong to the certificate');
  }
  return { options, context: tls().createSecureContext(options) };
}

export function namesOf({ cert, key, ca }: TlsFiles): string {
  return [cert, key, ca].filter((path) => path !== undefined).join(', ');
}

/** What the files last held that could be used. */
export class Credentials {
  private stamp: string;
  private loaded: Loaded;

  /** Throws if the files cannot be used. */
  constructor(
    readonly files: TlsFiles,
    private readonly log: Log,
  ) {
    this.stamp = this.stampFiles();
    this.loaded = loadTls(files);
  }

  current(): Loaded {
    const stamp = this.stampFiles();
    if (stamp === this.stamp) return this.loaded;
    this.stamp = stamp;
    try {
      this.loaded = loadTls(this.files);
    } catch (error) {
      this.log.warn(`Cannot reload ${namesOf(this.files)}, so the earlier ones stay in use: ${messageOf(error)}`);
    }
    return this.loaded;
  }

  private stampFiles(): string {
    const { cert, key, ca } = this.files;
    try {
      const stats = [cert, key, ca].map((path) => (path === undefined ? undefined : statSync(path)));
      return stats.map((each) => each && [each.ino, each.size, each.ctimeMs]).join();
    } catch (error) {
      return messageOf(error);
    }
  }
}

export function tlsTransport(credentials: Credentials, demandsCertificate: boolean, log: Log): Transport {
  const secured = (create: (options: object) => Server): Server => {
    let inUse = credentials.current();
    const server = create({
      ...inUse.options,
      requestCert: demandsCertificate,
      handshakeTimeout: HANDSHAKE_TIMEOUT_MS,
    });
    server.on('tlsClientError', (_, socket) => socket.destroy());
    return server.prependListener('connection', () => {
      const latest = credentials.current();
      if (latest !== inUse) server.setSecureContext((inUse = latest).options);
    });
  };
  /** By address, so that a peer which is dialled every second is reported once. */
  const failures = new Map<string, string>();

  return {
    createServer: (options, accept) => secured((own) => tls().createServer({ ...options, ...own }, accept)),
    createHttpServer: (listener) =>
      secured((own) => process.getBuiltinModule('node:https').createServer(own, listener)),

    // Only peers are dialled. They prove who they are by the cluster's secret, bound to the session, and not by a name.
    connect({ host, port }) {
      const where = formatAddress({ host, port });
      const checks = { rejectUnauthorized: credentials.files.ca !== undefined, checkServerIdentity: () => undefined };
      const socket = tls().connect({ host, port, secureContext: credentials.current().context, ...checks });
      return socket.on('error', ({ code = '', syscall }: NodeJS.ErrnoException) => {
        if (syscall === undefined && failures.get(where) !== code)
          log.warn(`TLS with the node ${where} failed: ${code}`);
        if (syscall === undefined) failures.set(where, code);
      });
    },

    bindingOf: (socket) => (socket as TLSSocket).exportKeyingMaterial(BINDING_BYTES, BINDING_LABEL, Buffer.alloc(0)),
  };
}
