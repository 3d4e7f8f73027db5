/**
 * One client's socket. It writes once per turn of the event loop, and stops reading while too much is unanswered or
 * unsent, so that slow storage or a client that does not read holds the client back instead of filling memory.
 */
import { type ClientError, OverloadedError } from '../base/errors.ts';
import type { Receiver, Socket } from '../env/network.ts';
import type { BodyReader } from './body-reader.ts';
import { Dismissal } from './dismissal.ts';
import { EVENT_STREAM, type Version } from './envelope.ts';
import type { ServerEvent } from './events.ts';
import { Inbox, LostStreamError, type RequestSink } from './inbox.ts';
import type { Load } from './load.ts';
import { Outbox } from './outbox.ts';
import { Request } from './request.ts';
import { type Link, type Services, Session } from './session.ts';
import type { Framing } from './startup.ts';

const MIB = 1024 * 1024;
const MAX_UNSENT_BYTES = MIB;
const MAX_RUNNING_BYTES = 4 * MIB;
/** Less than this is no backlog, and a socket may not say when it has gone. */
const BACKLOG_BYTES = 64 * 1024;
const MAX_UNREAD_EVENTS = 10_000;
const REQUESTS_PER_LOOK_AT_CLOCK = 8;

/** What a running request holds besides its body. */
const REQUEST_OVERHEAD_BYTES = 1024;

export class Connection implements Receiver, RequestSink, Link {
  version: Version = 5;
  readonly outbox = new Outbox(() => this.scheduleFlush());
  private readonly inbox = new Inbox(this);
  private readonly session: Session;
  /** A `lost` connection reads no more, and closes once its running requests are answered. */
  private state: 'reading' | 'paused' | 'lost' | 'closed' = 'reading';
  private flushScheduled = false;
  private hasYielded = false;
  private driver: string | undefined = undefined;
  private dismissal: Dismissal | undefined = undefined;
  private refusal: ClientError | undefined = undefined;
  private runningBytes = 0;
  private arrivingBytes = 0;
  private unsentBytes = 0;
  private backlogBytes = 0;
  private unreadEvents = 0;

  constructor(
    private readonly socket: Socket,
    private readonly services: Services,
    private readonly load: Load,
    private readonly onClose: () => void,
  ) {
    this.session = new Session(this, services, socket.remoteHost);
  }

  get isOpen(): boolean {
    return this.session.isAdmitted;
  }

  get hasRoom(): boolean {
    return this.isOpen && this.load.mayArrive;
  }

  receive(chunk: Buffer): void {
    if (this.state === 'lost' || this.state === 'closed') return;
    this.inbox.push(chunk);
    this.serve();
  }

  drained(): void {
    this.noteBacklog(0);
    if (this.state === 'paused') this.serve();
  }

  closed(): void {
    this.state = 'closed';
    this.noteArriving(0);
    this.noteBacklog(0);
    this.dismissal?.stop();
    this.onClose();
  }

  greet(version: Version): void {
    this.version = this.outbox.version = version;
  }

  accept(stream: number, flags: number, opcode: number, body: BodyReader): void {
    if (this.refusal) this.refuse(stream, this.refusal);
    else if (this.dismissal) this.dismissal.hold(stream, flags, opcode, body);
    else this.session.handle(stream, flags, opcode, body);
  }

  refuse(stream: number, error: ClientError): void {
    this.session.fail(new Request(stream), error);
  }

  reframe({ version, driver, codec, segments }: Framing): void {
    this.driver = driver;
    this.inbox.reframe(version, codec, segments);
    this.outbox.reframe(codec, segments);
  }

  hold(bodyBytes: number): void {
    this.noteRunning(bodyBytes + REQUEST_OVERHEAD_BYTES);
  }

  release(bodyBytes: number): void {
    this.noteRunning(-bodyBytes - REQUEST_OVERHEAD_BYTES);
  }

  checkRoomFor(resultBytes: number): void {
    if (resultBytes < BACKLOG_BYTES || this.load.maySend) return;
    this.load.dropStalled();
    throw new OverloadedError('Too many large results are waiting for their clients to read them: try again later');
  }

  announce(event: ServerEvent): void {
    if (!this.session.events.has(event.type) || this.state === 'closed') return;
    // A pause does not hold events back, so a client that never reads them has to go.
    this.unreadEvents = this.socket.unsentBytes > 0 ? this.unreadEvents + 1 : 0;
    if (this.unreadEvents > MAX_UNREAD_EVENTS) this.end();
    else this.session.announce(event);
  }

  /** Refuses new requests, and closes once the running ones are answered. */
  dismiss(): void {
    this.dismissal ??= new Dismissal(this.services.env.clock, {
      driver: () => this.driver,
      isRunning: () => this.runningBytes > 0,
      refuse: (stream, error) => this.refuse(stream, error),
      close: () => {
        if (this.state !== 'closed') this.state = 'lost';
        this.scheduleFlush();
      },
    });
  }

  /** Answers what has just arrived with `reason`, and closes. */
  turnAway(reason: ClientError): void {
    this.refusal = reason;
    this.services.env.clock.defer(() => {
      this.flush();
      this.end();
    });
  }

  /** Its driver then connects again, and logs in. */
  dismissIfAnonymous(): void {
    if (this.session.isAnonymous && this.state !== 'closed') this.end();
  }

  private serve(): void {
    const unsentRoom = (this.load.maySend ? MAX_UNSENT_BYTES : BACKLOG_BYTES) - this.socket.unsentBytes;
    try {
      let full: boolean;
      let begun = 0;
      let untilMs = Infinity;
      do {
        if (++begun % REQUESTS_PER_LOOK_AT_CLOCK === 0 || this.load.yielded > 0) untilMs = this.checkShare(untilMs);
        full = this.hasYielded || this.outbox.sizeBytes >= unsentRoom || this.isBusy();
      } while (!full && this.inbox.deliver());
      if (full && this.state === 'reading') this.socket.pause();
      if (!full && this.state === 'paused') this.socket.resume();
      this.state = full ? 'paused' : 'reading';
    } catch (error) {
      const lost = error instanceof LostStreamError ? error : undefined;
      this.outbox.version = lost?.version ?? this.outbox.version;
      this.session.fail(new Request(lost?.stream ?? EVENT_STREAM), error);
      this.state = 'lost';
    }
    this.noteArriving(this.inbox.sizeBytes);
  }

  /** Returns when its share ends. The share starts at the first look, so that a lone request costs none. */
  private checkShare(untilMs: number): number {
    const { load, services } = this;
    const nowMs = services.env.clock.elapsedMs();
    if (nowMs > untilMs) {
      this.hasYielded = true;
      load.yielded++;
      services.env.clock.defer(this.goOn);
    }
    return Math.min(untilMs, nowMs + load.shareMs);
  }

  private readonly goOn = (): void => {
    this.hasYielded = false;
    this.load.yielded--;
    if (this.state === 'paused') this.serve();
  };

  /** Every connection may run one request, so each is woken by an answer of its own and none starves. */
  private isBusy(): boolean {
    const { runningBytes } = this;
    return runningBytes >= MAX_RUNNING_BYTES || (runningBytes > 0 && !this.load.mayRun);
  }

  private scheduleFlush(): void {
    this.noteUnsent();
    if (this.flushScheduled) return;
    this.flushScheduled = true;
    this.services.env.clock.defer(this.flush);
  }

  private readonly flush = (): void => {
    this.flushScheduled = false;
    const chunks = this.outbox.take();
    if (this.state === 'closed') return this.noteUnsent();
    this.socket.write(chunks);
    this.noteBacklog(this.socket.unsentBytes < BACKLOG_BYTES ? 0 : this.socket.unsentBytes);
    if (this.state === 'paused') this.serve();
    else if (this.state === 'lost' && this.runningBytes === 0) this.end();
  };

  private end(): void {
    this.state = 'closed';
    this.socket.end();
  }

  private noteRunning(change: number): void {
    this.runningBytes += change;
    this.load.runningBytes += change;
  }

  private noteBacklog(sizeBytes: number): void {
    if (sizeBytes !== this.backlogBytes) this.load.noteBacklog(this.socket, sizeBytes > 0);
    this.backlogBytes = sizeBytes;
    this.noteUnsent();
  }

  private noteUnsent(): void {
    const sizeBytes = this.outbox.sizeBytes + this.backlogBytes;
    this.load.unsentBytes += sizeBytes - this.unsentBytes;
    this.unsentBytes = sizeBytes;
  }

  private noteArriving(sizeBytes: number): void {
    this.load.arrivingBytes += sizeBytes - this.arrivingBytes;
    this.arrivingBytes = sizeBytes;
  }
}
