/** A node that is about to stop tells its peers, which then count it as down while it finishes what they had sent. */
import type { Local } from './local.ts';
import type { Unfinished } from './marks.ts';
import { DONE, type Verb } from './net/verb.ts';

const FAREWELL: Verb<null, null> = { name: 'farewell', timeoutMs: 1000, fenced: false };
/** For the requests that were on their way. */
const PAUSE_MS = 50;

export class Farewell {
  /** Peers whose answers do not mean that they are up, until they call anew. */
  readonly leaving = new Set<string>();

  constructor(
    private readonly local: Local,
    private readonly writes: Unfinished,
  ) {
    local.peers.handle(FAREWELL, (_, __, from) => {
      this.leaving.add(from);
      local.liveness.mark(from, false);
      return DONE;
    });
  }

  /** Resolves once the writes that it leads have ended, or at `deadlineMs` of elapsed time. */
  async bid(deadlineMs: number): Promise<void> {
    const { topology, liveness, peers, background, env, id } = this.local;
    const others = topology.members.filter((member) => member.id !== id && liveness.isUp(member));
    if (others.length === 0) return;
    await Promise.allSettled(others.map((member) => peers.ask(member, FAREWELL, null)));
    do await background.sleep(PAUSE_MS);
    while (this.writes.oldestStamp() !== Infinity && env.clock.elapsedMs() < deadlineMs);
  }
}
