/** The conversation on one connection. Every request gets exactly one answer, and no failure leaves this class. */
import { ClientError, ProtocolError } from '../base/errors.ts';
import type { Eventually } from '../base/eventually.ts';
import { Waiters } from '../base/waiters.ts';
import { withoutSecrets } from '../cql/secrets.ts';
import type { Env } from '../env/env.ts';
import type { Gate, User } from '../query/access/gate.ts';
import type { BatchKind, Engine, Result, Statement } from '../query/api.ts';
import type { BodyReader } from './body-reader.ts';
import { EVENT_STREAM, Flag, Opcode, opcodeName, type Version } from './envelope.ts';
import { writeError } from './error-codes.ts';
import { EVENT_TYPES, type ServerEvent, writeEvent } from './events.ts';
import { AUTHENTICATOR, readCredentials } from './login.ts';
import { writeString } from './notation.ts';
import type { Outbox } from './outbox.ts';
import { type QueryParameters, readParameters, readValues } from './parameters.ts';
import { Request } from './request.ts';
import type { ResultEncoder } from './results.ts';
import { type Framing, readStartup, writeSupported } from './startup.ts';
import { describeRequest, type Tracer } from './tracing.ts';

const BATCH_KINDS: readonly BatchKind[] = ['logged', 'unlogged', 'counter'];
const PREPARE_IN_KEYSPACE = 0x01;
const NO_TOKEN = -1;
/** What is expected of a query that has not been answered before. */
const UNKNOWN_RESULT_BYTES = 64 * 1024;
/** What a waiting request holds for each character of a statement that it has planned, or only bound. */
const PLANNED_BYTES = 64;
const BOUND_BYTES = 6;

/** What all of a node's connections share. */
export interface Services {
  readonly engine: Engine;
  readonly tracer: Tracer;
  readonly gate?: Gate;
  readonly env: Pick<Env, 'clock' | 'log'>;
  readonly encoders: Readonly<Record<Version, ResultEncoder>>;
  /** The size of the last result for which each query had to wait. */
  readonly resultBytes: WeakMap<Statement, number>;
}

/** What a session needs from its connection. */
export interface Link {
  readonly outbox: Outbox;
  /** The version that the client speaks. */
  readonly version: Version;
  reframe(framing: Framing): void;
  /** Counts a request that has to wait against the bytes in flight, until its `release`. */
  hold(bodyBytes: number): void;
  release(bodyBytes: number): void;
  checkRoomFor(resultBytes: number): void;
}

export class Session {
  /** The types of event for which the client has registered. */
  readonly events = new Set<string>();
  private readonly outbox: Outbox;
  private readonly engine: Engine;
  /** Set once the connection has started, and its client has logged in if it must. */
  private encoder: ResultEncoder | undefined = undefined;
  private login: 'unasked' | 'awaited' | 'checking' = 'unasked';
  private user: User | undefined = undefined;
  private keyspace: string | undefined = undefined;
  private readonly waiting = new Waiters(this.succeedAll.bind(this), this.failAll.bind(this));

  constructor(
    private readonly link: Link,
    private readonly services: Services,
    private readonly client: string,
  ) {
    this.outbox = link.outbox;
    this.engine = services.engine;
  }

  get isAdmitted(): boolean {
    return this.encoder !== undefined;
  }

  get isAnonymous(): boolean {
    return this.isAdmitted && this.user === undefined;
  }

  handle(stream: number, flags: number, opcode: number, body: BodyReader): void {
    const request = new Request(stream, flags, body.remaining);
    try {
      if (flags & Flag.CUSTOM_PAYLOAD) this.skipCustomPayload(body);
      if (opcode === Opcode.OPTIONS) this.options(request);
      else if (this.encoder) this.dispatch(request, opcode, body, this.encoder);
      else if (this.login !== 'unasked') this.logIn(request, opcode, body);
      else if (opcode === Opcode.STARTUP) this.start(request, body);
      else throw unexpected(opcode, 'expecting STARTUP or OPTIONS');
    } catch (error) {
      this.fail(request, error);
    }
  }

  fail(request: Request, error: unknown): void {
    if (!(error instanceof ClientError)) {
      const cause = error instanceof Error ? error.stack : String(error);
      this.services.env.log.error(`A request from ${this.client} failed unexpectedly: ${cause}`);
    }
    writeError(error, this.link.version, request.answer(this.outbox, Opcode.ERROR));
    this.outbox.end();
  }

  announce(event: ServerEvent): void {
    writeEvent(event, this.outbox.begin(EVENT_STREAM, Opcode.EVENT));
    this.outbox.end();
  }

  private dispatch(request: Request, opcode: number, body: BodyReader, encoder: ResultEncoder): void {
    switch (opcode) {
      case Opcode.EXECUTE:
        return this.settle(request, this.execute(request, body, encoder.version));
      case Opcode.QUERY:
        return this.settle(request, this.query(request, body, encoder.version));
      case Opcode.BATCH:
        return this.settle(request, this.batch(request, body, encoder.version));
      case Opcode.PREPARE:
        return this.prepare(request, body, encoder);
      case Opcode.REGISTER:
        return this.register(request, body);
      default:
        throw unexpected(opcode, 'the connection is already initialized');
    }
  }

  private options(request: Request): void {
    writeSupported(request.answer(this.outbox, Opcode.SUPPORTED));
    this.outbox.end();
  }

  private start(request: Request, body: BodyReader): void {
    const framing = readStartup(body, this.link.version);
    if (this.services.gate?.demandsLogin) {
      this.login = 'awaited';
      writeString(AUTHENTICATOR, request.answer(this.outbox, Opcode.AUTHENTICATE));
      this.outbox.end();
    } else {
      this.encoder = this.services.encoders[framing.version];
      this.ready(request);
    }
    this.link.reframe(framing);
  }

  private logIn(request: Request, opcode: number, body: BodyReader): void {
    if (this.login === 'checking') throw unexpected(opcode, 'the password is being checked');
    if (opcode !== Opcode.AUTH_RESPONSE) throw unexpected(opcode, 'expecting SASL_RESPONSE');
    const { name, password } = readCredentials(body);
    this.login = 'checking';
    this.services.gate!.logIn(name, password, this.client).then(
      (user) => {
        this.user = user;
        this.encoder = this.services.encoders[this.link.version];
        request.answer(this.outbox, Opcode.AUTH_SUCCESS).i32(NO_TOKEN);
        this.outbox.end();
      },
      (error: unknown) => {
        this.login = 'awaited';
        this.fail(request, error);
      },
    );
  }

  private register(request: Request, body: BodyReader): void {
    const types = body.list(() => body.string().toUpperCase());
    const unknown = types.find((type) => !EVENT_TYPES.has(type));
    if (unknown !== undefined) throw new ProtocolError(`Invalid value '${unknown}' for Type`);
    for (const type of types) this.events.add(type);
    this.ready(request);
  }

  private ready(request: Request): void {
    request.answer(this.outbox, Opcode.READY);
    this.outbox.end();
  }

  private prepare(request: Request, body: BodyReader, encoder: ResultEncoder): void {
    const text = body.longString();
    const keyspace = encoder.version >= 5 && body.i32() & PREPARE_IN_KEYSPACE ? body.string() : this.keyspace;
    this.trace(request, 'Preparing CQL3 query', undefined, text);
    const { id, statement } = this.engine.prepare(text, keyspace);
    encoder.writePrepared(id, statement, request.answer(this.outbox, Opcode.RESULT));
    this.outbox.end();
  }

  private execute(request: Request, body: BodyReader, version: Version): Eventually<Result> {
    const id = body.shortBytes();
    const metadataId = version >= 5 ? body.slice(body.u16()) : undefined;
    const parameters = readParameters(body, version, this.user);
    const statement = this.engine.prepared(id);
    if (statement.columns.length > 0) request.query = statement;
    request.heldBytes += costOf(statement, false);
    // The columns of a conditional write vary with its outcome, so drivers must not cache them.
    if (request.query) request.metadataId = metadataId;
    request.skipMetadata = parameters.skipMetadata && request.query !== undefined;
    this.trace(request, 'Execute CQL3 prepared query', parameters, statement.text);
    return statement.execute(parameters);
  }

  private query(request: Request, body: BodyReader, version: Version): Eventually<Result> {
    const text = body.longString();
    const parameters = readParameters(body, version, this.user);
    request.skipMetadata = parameters.skipMetadata;
    this.trace(request, 'Execute CQL3 query', parameters, text);
    request.trace?.event(`Parsing ${withoutSecrets(text)}`);
    const statement = this.engine.plan(text, parameters.keyspace ?? this.keyspace);
    if (statement.columns.length > 0) request.query = statement;
    request.heldBytes += costOf(statement, true);
    return statement.execute(parameters);
  }

  private batch(request: Request, body: BodyReader, version: Version): Eventually<Result> {
    const code = body.u8();
    if (code >= BATCH_KINDS.length) throw new ProtocolError(`Invalid BATCH message type ${code}`);
    const entries = body.list(() => ({ source: readTextOrId(body), values: readValues(body, version) }));
    const parameters = readParameters(body, version, this.user);
    this.trace(request, 'Execute batch of CQL3 queries', parameters);
    const { engine } = this;
    const keyspace = parameters.keyspace ?? this.keyspace;
    const items = entries.map(({ source, values }) => ({
      statement: typeof source === 'string' ? engine.plan(source, keyspace) : engine.prepared(source),
      values,
    }));
    for (let i = 0; i < items.length; i++)
      request.heldBytes += costOf(items[i].statement, typeof entries[i].source === 'string');
    return engine.batch(BATCH_KINDS[code], items, parameters);
  }

  private trace(request: Request, activity: string, parameters: QueryParameters | undefined, query?: string): void {
    if (!(request.flags & Flag.TRACING)) return;
    const start = {
      client: this.client,
      owner: this.user?.id,
      request: activity,
      parameters: describeRequest(parameters, query),
    };
    request.trace = this.services.tracer.begin(start);
    if (parameters) parameters.trace = request.trace;
  }

  private settle(request: Request, result: Eventually<Result>): void {
    if (!(result instanceof Promise)) return this.succeed(request, result);
    // A short request can build a long result, so that counts too.
    if (request.query) request.heldBytes += this.services.resultBytes.get(request.query) ?? UNKNOWN_RESULT_BYTES;
    this.link.hold(request.heldBytes);
    void this.waiting.add(result, request);
  }

  private succeedAll(requests: readonly Request[], result: Result): void {
    for (const request of requests) {
      this.link.release(request.heldBytes);
      if (result.kind === 'rows' && request.query) this.services.resultBytes.set(request.query, result.rows.length);
      this.succeed(request, result);
    }
  }

  private failAll(requests: readonly Request[], error: unknown): void {
    for (const request of requests) {
      this.link.release(request.heldBytes);
      this.fail(request, error);
    }
  }

  private succeed(request: Request, result: Result): void {
    try {
      if (result.kind === 'keyspace') this.keyspace = result.keyspace;
      if (result.kind === 'rows') this.link.checkRoomFor(result.rows.length);
      this.encoder!.write(result, request, request.answer(this.outbox, Opcode.RESULT, result.warnings));
      this.outbox.end();
    } catch (error) {
      this.fail(request, error);
    }
  }

  /** A payload is for server plug-ins, of which there are none. */
  private skipCustomPayload(body: BodyReader): void {
    if (this.link.version < 4) {
      throw new ProtocolError('Received frame with CUSTOM_PAYLOAD flag for native protocol version < 4');
    }
    body.list(() => [body.string(), body.bytes()]);
  }
}

/** The plan of a text with markers is kept, and so shared by its requests. */
function costOf({ text, variables }: Statement, cameAsText: boolean): number {
  return text.length * (cameAsText && variables.length === 0 ? PLANNED_BYTES : BOUND_BYTES);
}

function readTextOrId(body: BodyReader): string | Buffer {
  const kind = body.u8();
  if (kind > 1) throw new ProtocolError(`Invalid query kind in BATCH messages. Must be 0 or 1 but got ${kind}`);
  return kind === 0 ? body.longString() : body.shortBytes();
}

function unexpected(opcode: number, reason: string): ProtocolError {
  const name = opcodeName(opcode);
  return new ProtocolError(name ? `Unexpected message ${name}, ${reason}` : `Unknown opcode ${opcode}`);
}
