/** Takes writes as a replica: new ones unless their stamp is closed, and copies unless they are duplicates. */
import type { Slice } from '../../base/slice.ts';
import { ChangeReader } from '../../rows/changes.ts';
import type { Local } from '../local.ts';
import { DONE, type Message, RefusalError, type Verb } from '../net/verb.ts';
import { WRITE_TIMEOUT_MS } from '../timing.ts';
import { Unconfirmed } from './unconfirmed.ts';

/** What the sender will confirm deletions by, or one of these. */
export type Ticket = number;
export const NEEDS_NO_CONFIRMATION = 0;
export const NOBODY_WILL_CONFIRM = -1;

const timeoutMs = WRITE_TIMEOUT_MS;
export const WRITE: Verb<[stamp: number, Ticket], null> = { name: 'write', timeoutMs, fenced: true };
/** Cells that some replica already holds, under their first stamps. */
export const COPY: Verb<Ticket, null> = { name: 'copy', timeoutMs, fenced: true };
/** Writes that it missed. No replica may have them, so those that are closed by now must not come in. */
export const HINTS: Verb<null, null> = { name: 'hints', timeoutMs: 5 * timeoutMs, fenced: false };
export const CONFIRM: Verb<Ticket, null> = { name: 'confirm', timeoutMs, fenced: false };

export class Replica {
  readonly unconfirmed: Unconfirmed;
  private readonly reader = new ChangeReader();

  constructor(private readonly local: Local) {
    const { peers, marks, env } = local;
    this.unconfirmed = new Unconfirmed(env.clock);
    peers.handle(WRITE, ([stamp, ticket], changes, from) => {
      if (stamp <= marks.at.closed) throw new RefusalError('The write came too late');
      return this.apply(changes, from, ticket);
    });
    peers.handle(COPY, (ticket, changes, from) => this.copy(changes, from, ticket));
    peers.handle(HINTS, (_, changes, from) =>
      this.apply(this.reader.stampedAfter(changes, marks.at.closed), from, NOBODY_WILL_CONFIRM),
    );
    peers.handle(CONFIRM, (ticket, _, from) => {
      this.unconfirmed.confirm(`${from} ${ticket}`);
      return DONE;
    });
  }

  /** Whatever is synced is here already, or was deleted and perhaps purged. */
  copy(changes: Slice, from: string, ticket: Ticket): Promise<Message<null>> {
    return this.apply(this.reader.stampedAfter(changes, this.local.marks.at.synced), from, ticket);
  }

  apply(changes: Slice, from: string, ticket: Ticket): Promise<Message<null>> {
    if (changes.length === 0) return Promise.resolve(DONE);
    const written = this.local.store.write(changes);
    if (ticket === NEEDS_NO_CONFIRMATION) return written.then(done);
    const name = this.unconfirmed.add(changes, ticket === NOBODY_WILL_CONFIRM ? undefined : `${from} ${ticket}`);
    return written.then(
      () => {
        this.unconfirmed.stored(name);
        return DONE;
      },
      (error: unknown) => {
        this.unconfirmed.confirm(name);
        throw error;
      },
    );
  }
}

function done(): Message<null> {
  return DONE;
}
