/**
 * Writes kept for a replica that missed them. Hints only save repair some work: nothing depends on their arrival, so
 * they hold no mark back, and none is kept for a replica that has been down for long.
 */
import { Slice } from '../../base/slice.ts';
import { joinChanges } from '../../rows/changes.ts';
import type { Local } from '../local.ts';
import { LocalTable } from '../local-table.ts';
import type { Member } from '../metadata/state.ts';
import { HINTS } from './replica.ts';

const HINT_WINDOW_MS = 3 * 60 * 60 * 1000;
const HINTS_A_REQUEST = 2000;
/** Hints are dropped while this much of them waits for the disk. */
const MAX_WRITING_BYTES = 32 * 2 ** 20;
const HINT_OVERHEAD_BYTES = 1024;

export class Hints {
  enabled = true;
  /** The ids of the members for which there may be some. */
  readonly targets = new Set<string>();
  /** What those that wait for the disk take. */
  heldBytes = 0;
  private readonly table: LocalTable;

  constructor(private readonly local: Local) {
    this.table = new LocalTable(local, 'hints');
    for (const key of this.table.distinctKeys()) this.targets.add(key.toString());
  }

  add({ id, status }: Member, changes: Slice): void {
    if (changes.length === 0) return;
    const { env, liveness, marks, store, background } = this.local;
    const downMs = env.clock.nowMs() - (liveness.downSinceMs.get(id) ?? Infinity);
    const unwanted = id === this.local.id || status === 'removing' || downMs > HINT_WINDOW_MS;
    if (!this.enabled || unwanted || this.heldBytes > MAX_WRITING_BYTES) return;
    const heldBytes = changes.length + HINT_OVERHEAD_BYTES;
    this.heldBytes += heldBytes;
    background.run(() =>
      store
        .write(this.table.putting(Buffer.from(id), marks.nextStamp(), changes.toBuffer()))
        .then(() => this.targets.add(id))
        .finally(() => (this.heldBytes -= heldBytes)),
    );
  }

  /** Hands over what it can. */
  async deliver(): Promise<void> {
    await Promise.allSettled([...this.targets].map((id) => this.deliverTo(id)));
  }

  private async deliverTo(id: string): Promise<void> {
    const { liveness, peers, store, background } = this.local;
    const key = Buffer.from(id);
    while (!background.stopped) {
      const member = this.local.topology.member(id);
      if (member && !liveness.isUp(member)) return;
      const hints = this.table.head(key, HINTS_A_REQUEST);
      if (hints.length === 0) return void this.targets.delete(id);
      if (member) await peers.ask(member, HINTS, null, joinChanges(hints.map(({ value }) => Slice.of(value))));
      await store.write(this.table.deleting(key, member && hints[hints.length - 1].sequence));
    }
  }
}
