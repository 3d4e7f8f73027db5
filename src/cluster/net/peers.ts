/**
 * Requests between nodes. A node that has a newer state than a link has carried sends it first, and the other end
 * adopts it before it reads on, so nobody acts on a message from an epoch that it has not reached.
 */
import { ClientError, ClusterError, messageOf } from '../../base/errors.ts';
import { Signal } from '../../base/signal.ts';
import { Slice } from '../../base/slice.ts';
import type { Env } from '../../env/env.ts';
import { type Dialer, formatAddress, type Receiver, type Socket } from '../../env/network.ts';
import type { Metadata } from '../metadata/metadata.ts';
import type { Member } from '../metadata/state.ts';
import { Calls } from './calls.ts';
import { Handshake } from './handshake.ts';
import { type Frame, Kind, Link, type LinkOwner } from './link.ts';
import { type Handler, type Message, NOTHING, RefusalError, SilenceError, type Verb } from './verb.ts';

const MIB = 2 ** 20;
/** A peer that falls this far behind in reading, or in answering, is sent no more. */
const MAX_UNSENT_BYTES = 32 * MIB;
const MAX_UNANSWERED_BYTES = 64 * MIB;
/** A link is not read while its running requests and unsent answers take its share of this, within these bounds. */
const MAX_SERVING_BYTES = 64 * MIB;
const MAX_LINK_BYTES = 16 * MIB;
const MIN_LINK_BYTES = MIB;
const REQUEST_OVERHEAD_BYTES = 1024;

/** What the rest of a node makes of its traffic. */
export interface Observer {
  settledMark(): number;
  /** Called for every message, before it is handled. */
  heard(settled: number): void;
  greetedBy(id: string): void;
  answeredBy(id: string): void;
  /** A request timed out, or with `lost` the connection ended. */
  missed(id: string, lost: boolean): void;
}

export class Peers implements LinkOwner {
  observer!: Observer;
  /** What this node has sent, for those who measure. */
  readonly sent = { messages: 0, bytes: 0 };
  private readonly handlers = new Map<string, { readonly fenced: boolean; readonly handle: Handler<never, unknown> }>();
  private readonly dialled = new Map<string, Link>();
  private readonly accepted = new Set<Link>();
  private readonly calls: Calls;
  private readonly relieved = new Signal();
  private stopped = false;

  constructor(
    private readonly env: Env,
    private readonly dialer: Dialer,
    private readonly id: string,
    private readonly metadata: Metadata,
  ) {
    this.calls = new Calls(env.clock, (peer) => this.observer.missed(peer, false));
  }

  /** What the requests that wait for an answer take, even those whose client has had its own. */
  get heldBytes(): number {
    return this.calls.heldBytes;
  }

  handle<A, R>({ name, fenced }: Verb<A, R>, handle: Handler<A, R>): void {
    this.handlers.set(name, { fenced, handle });
  }

  /** Rejects with a `SilenceError`, or a `ClusterError` that the peer reported. A node may ask itself. */
  ask<A, R>(member: Member, verb: Verb<A, R>, args: A, bytes = NOTHING): Promise<Message<R>> {
    return new Promise((resolve, reject) => {
      const link = member.id === this.id || this.stopped ? undefined : this.linkTo(member);
      if (this.stopped || (link && this.isBehind(link)))
        throw new SilenceError(`${formatAddress(member)} is not reading`);
      const succeed = resolve as (reply: Message<unknown>) => void;
      const id = this.calls.start(member, verb.timeoutMs, bytes.length, succeed, reject);
      if (link) return this.send(link, Kind.REQUEST, id, [verb.name, args], bytes);
      const fail = (error: unknown): void => this.calls.fail(id, this.describe(error));
      this.run(
        verb.name,
        args,
        bytes,
        this.id,
        this.metadata.state.epoch,
        (reply) => this.calls.finish(id, reply),
        fail,
      );
    });
  }

  /** Sends a request whose answer nobody needs, and which may be lost. */
  tell<A>(member: Member, verb: Verb<A, null>, args: A): void {
    if (this.stopped) return;
    if (member.id === this.id)
      return this.run(verb.name, args, NOTHING, this.id, this.metadata.state.epoch, ignore, ignore);
    const link = this.linkTo(member);
    if (!this.isBehind(link)) this.send(link, Kind.NOTICE, 0, [verb.name, args], NOTHING);
  }

  /** Takes a socket whose first byte, not yet delivered, is `PEER_MAGIC`. */
  accept(socket: Socket): Receiver {
    const link = this.newLink();
    link.accepted(socket);
    this.accepted.add(link);
    if (this.stopped) link.close();
    return link;
  }

  /** How many answers the present connection to a peer has brought. */
  answersFrom(id: string): number {
    return this.dialled.get(id)?.answers ?? 0;
  }

  /** Ends the connection to a peer, and with it every request that waits for it. */
  disconnect(id: string): void {
    this.dialled.get(id)?.close();
  }

  stop(): void {
    this.stopped = true;
    for (const link of [...this.dialled.values(), ...this.accepted]) link.close();
    this.calls.abandon(this.id);
  }

  receive(frame: Frame, link: Link): Promise<void> | void {
    const { kind, id, epoch, json, bytes } = frame;
    link.epoch = Math.max(link.epoch, epoch);
    if (kind === Kind.STATE) return this.metadata.receiveSealed(bytes.toBuffer(), epoch);
    if (epoch > this.metadata.state.epoch) throw new ClusterError('A message came ahead of its state');
    this.observer.heard(frame.settled);
    if (kind === Kind.REQUEST || kind === Kind.NOTICE) return this.serve(frame, link, link.peer);
    link.answers++;
    this.observer.answeredBy(link.peer);
    if (kind === Kind.REPLY) this.calls.finish(id, { value: json, bytes });
    else this.calls.fail(id, json as [boolean, string]);
  }

  opened(link: Link): void {
    if (this.accepted.has(link)) this.observer.greetedBy(link.peer);
  }

  drained(): void {
    this.relieved.notify();
  }

  closed(link: Link): void {
    this.relieved.notify();
    if (this.accepted.delete(link)) return;
    this.dialled.delete(link.peer);
    if (!this.stopped) this.observer.missed(link.peer, true);
    this.calls.abandon(link.peer);
  }

  private serve({ kind, id, epoch, json, bytes }: Frame, link: Link, from: string): Promise<void> | void {
    const [name, args] = json as [string, unknown];
    const heldBytes = bytes.length + REQUEST_OVERHEAD_BYTES;
    const reply = (replyKind: number, value: unknown, replyBytes: Slice): void => {
      link.runningBytes -= heldBytes;
      this.relieved.notify();
      if (kind === Kind.REQUEST) this.send(link, replyKind, id, value, replyBytes);
    };
    link.runningBytes += heldBytes;
    const fail = (error: unknown): void => reply(Kind.ERROR, this.describe(error), NOTHING);
    this.run(name, args, bytes, from, epoch, (message) => reply(Kind.REPLY, message.value, message.bytes), fail);
    return this.isFull(link) ? this.relieve(link) : undefined;
  }

  private async relieve(link: Link): Promise<void> {
    while (!link.isClosed && this.isFull(link)) await this.relieved.wait();
  }

  private isFull({ runningBytes, unsentBytes }: Link): boolean {
    const share = Math.min(MAX_LINK_BYTES, MAX_SERVING_BYTES / this.accepted.size);
    return runningBytes + unsentBytes > Math.max(share, MIN_LINK_BYTES);
  }

  private isBehind({ peer, unsentBytes }: Link): boolean {
    return unsentBytes > MAX_UNSENT_BYTES || this.calls.heldFor(peer) > MAX_UNANSWERED_BYTES;
  }

  private run(
    name: string,
    args: unknown,
    bytes: Slice,
    from: string,
    epoch: number,
    succeed: (reply: Message<unknown>) => void,
    fail: (error: unknown) => void,
  ): void {
    try {
      const handler = this.handlers.get(name);
      if (handler === undefined) throw new ClusterError(`This release does not know the request ${name}`);
      if (handler.fenced && epoch < this.metadata.state.fence)
        throw new RefusalError('The ring or a table has changed');
      const reply = handler.handle(args as never, bytes, from);
      if (reply instanceof Promise) reply.then(succeed, fail);
      else succeed(reply);
    } catch (error) {
      fail(error);
    }
  }

  private describe(error: unknown): [refusal: boolean, message: string] {
    if (!(error instanceof ClientError)) {
      this.env.log.error(
        `A peer's request failed unexpectedly: ${error instanceof Error ? error.stack : messageOf(error)}`,
      );
    }
    return [error instanceof SilenceError, messageOf(error)];
  }

  private newLink(peer?: string): Link {
    const { clock, random } = this.env;
    return new Link(clock, this, new Handshake(this.metadata.state.secret, random, this.id, peer));
  }

  private linkTo(member: Member): Link {
    let link = this.dialled.get(member.id);
    if (link === undefined) {
      this.dialled.set(member.id, (link = this.newLink(member.id)));
      link.dialled(this.dialer.connect(member, link));
    }
    return link;
  }

  private send(link: Link, kind: number, id: number, json: unknown, bytes: Slice): void {
    const { epoch } = this.metadata.state;
    if (link.epoch < epoch) {
      link.epoch = epoch;
      this.write(link, Kind.STATE, 0, null, Slice.of(this.metadata.sealed));
    }
    this.write(link, kind, id, json, bytes);
  }

  private write(link: Link, kind: number, id: number, json: unknown, bytes: Slice): void {
    const before = link.unsentBytes;
    link.send({ kind, id, epoch: this.metadata.state.epoch, settled: this.observer.settledMark(), json, bytes });
    this.sent.messages++;
    this.sent.bytes += link.unsentBytes - before;
  }
}

function ignore(): void {}
