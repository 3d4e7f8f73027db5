/** Brings one range's changes to its replicas, and tells them once the deletions among these are on a quorum. */
import type { Slice } from '../../base/slice.ts';
import { Changes, joinChanges } from '../../rows/changes.ts';
import type { Local } from '../local.ts';
import type { Member } from '../metadata/state.ts';
import type { Owners } from '../ring/owners.ts';
import { CONFIRM, COPY, NEEDS_NO_CONFIRMATION, type Ticket } from './replica.ts';

export interface Part {
  readonly owners: Owners;
  readonly changes: Slice;
}

/** Sorts changes by their owners, leaving out those of tables that are gone. */
export function splitByOwners({ topology }: Local, bytes: Slice): Part[] {
  const parts = new Map<Owners, Slice[]>();
  let whole = true;
  for (const changes = new Changes(bytes); changes.next();) {
    const table = topology.tables.get(changes.tableNumber);
    whole &&= table !== undefined;
    if (table === undefined) continue;
    const owners = topology.placementOf(table.keyspace).ownersOf(changes.entry);
    const part = parts.get(owners);
    if (part) part.push(changes.change);
    else parts.set(owners, [changes.change]);
  }
  return Array.from(parts, ([owners, each]) => ({
    owners,
    changes: whole && parts.size === 1 ? bytes : joinChanges(each),
  }));
}

export class Delivery {
  private readonly ticket: Ticket;
  /** Those that were given the ticket, and have not been told that it is confirmed. */
  private waiting: Member[] = [];

  /** `holders` have the changes already. Those that come to have them are added. */
  constructor(
    private readonly local: Local,
    private readonly part: Part,
    mortal: boolean,
    readonly holders: Member[] = [],
  ) {
    this.ticket = mortal ? local.marks.nextStamp() : NEEDS_NO_CONFIRMATION;
  }

  copyTo(member: Member): Promise<void> {
    return this.send(member, (ticket) => this.local.peers.ask(member, COPY, ticket, this.part.changes));
  }

  /** `ask` makes the request that carries the changes and the ticket. */
  send(member: Member, ask: (ticket: Ticket) => Promise<unknown>): Promise<void> {
    const { owners } = this.part;
    const tracked = this.ticket !== NEEDS_NO_CONFIRMATION && !owners.isSafeWith([...this.holders, member], member);
    if (tracked) this.waiting.push(member);
    return ask(tracked ? this.ticket : NEEDS_NO_CONFIRMATION).then(() => {
      this.holders.push(member);
      if (this.waiting.length > 0) this.waiting = this.waiting.filter((each) => !this.confirm(each));
    });
  }

  private confirm(member: Member): boolean {
    const safe = this.part.owners.isSafeWith(this.holders, member);
    if (safe) this.local.peers.tell(member, CONFIRM, this.ticket);
    return safe;
  }
}
