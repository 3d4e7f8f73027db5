/**
 * Which peers are up. A node pings one peer a second, one that it thinks down, and any that missed a request, so its
 * traffic does not grow with the cluster. Pings carry suspicions, which each node checks for itself.
 */
import type { Clock } from '../../env/clock.ts';
import type { Background } from '../background.ts';
import type { Metadata } from '../metadata/metadata.ts';
import type { Member } from '../metadata/state.ts';
import { PING_TIMEOUT_MS, TICK_MS } from '../timing.ts';
import type { Peers } from './peers.ts';
import { answer, type Verb } from './verb.ts';

export interface Pong {
  /** It is catching up, so reads are better sent elsewhere. */
  readonly lagging: boolean;
  readonly diskBytes: number;
  /** What on that node keeps the settled mark from rising. */
  readonly holdsBack?: string;
}

const PING: Verb<readonly string[], Pong> = { name: 'ping', timeoutMs: PING_TIMEOUT_MS, fenced: false };
const MAX_SUSPICIONS = 3;
const PINGS_FOR_THE_BUSY = 3;

export class Liveness {
  /** What each peer last said of itself. */
  readonly reports = new Map<string, Pong>();
  /** By the wall clock, for those that are down. */
  readonly downSinceMs = new Map<string, number>();
  private readonly pinging = new Set<string>();
  private readonly listeners = new Set<(member: Member, up: boolean) => void>();
  private turn = 0;

  constructor(
    private readonly clock: Clock,
    private readonly id: string,
    private readonly metadata: Metadata,
    private readonly peers: Peers,
    private readonly background: Background,
    report: () => Pong,
  ) {
    peers.handle(PING, (suspects) => {
      for (const suspect of suspects) if (!this.downSinceMs.has(suspect)) this.check(suspect);
      return answer(report());
    });
  }

  start(): void {
    this.background.every(TICK_MS, () => {
      this.turn++;
      const others = this.others();
      for (const up of [true, false]) {
        const some = others.filter((member) => this.isUp(member) === up);
        if (some.length > 0) this.check(some[(this.turn + this.id.charCodeAt(0)) % some.length].id);
      }
    });
  }

  readonly isUp = (member: Member): boolean => member.status !== 'removing' && !this.downSinceMs.has(member.id);

  watch(listener: (member: Member, up: boolean) => void): () => void {
    this.listeners.add(listener);
    return () => void this.listeners.delete(listener);
  }

  /** Pings every peer, or only those that are up. Each then has this node's state, or is down. */
  async pingAll(onlyUp = false): Promise<void> {
    await Promise.all(this.others().flatMap((member) => (onlyUp && !this.isUp(member) ? [] : this.ping(member))));
  }

  /** Finds out soon whether a peer is up. */
  check(id: string): void {
    const member = this.metadata.topology.member(id);
    if (member === undefined || id === this.id || this.pinging.has(id)) return;
    this.pinging.add(id);
    void this.ping(member).finally(() => this.pinging.delete(id));
  }

  mark(id: string, up: boolean): void {
    if (this.downSinceMs.has(id) !== up) return;
    const member = this.metadata.topology.member(id);
    if (up) this.downSinceMs.delete(id);
    else if (member && id !== this.id) this.downSinceMs.set(id, this.clock.nowMs());
    if (member && id !== this.id) for (const listener of this.listeners) listener(member, up);
  }

  private async ping(member: Member, tries = PINGS_FOR_THE_BUSY): Promise<void> {
    const suspects = [...this.downSinceMs.keys()]
      .filter((id) => this.metadata.topology.member(id))
      .slice(-MAX_SUSPICIONS);
    const answers = this.peers.answersFrom(member.id);
    try {
      this.reports.set(member.id, (await this.peers.ask(member, PING, suspects)).value);
    } catch {
      // A ping waits behind other requests, and a peer that is answering those is only busy.
      if (tries > 1 && this.peers.answersFrom(member.id) > answers) return this.ping(member, tries - 1);
      this.mark(member.id, false);
      this.peers.disconnect(member.id);
    }
  }

  private others(): Member[] {
    return this.metadata.topology.members.filter(({ id, status }) => id !== this.id && status !== 'removing');
  }
}
