/** Gathers the writes that arrive while one sync is under way into the next group, so that they share one sync. */
import { Serial } from '../../base/serial.ts';
import type { Slice } from '../../base/slice.ts';
import { Writer } from '../../base/writer.ts';
import { type Clock, nextTurn } from '../../env/clock.ts';
import { GROUP_HEADER_BYTES } from './segment.ts';

/** A group is applied in one go, so this bounds how long that holds up other work. */
const GROUP_BYTES = 256 * 1024;

interface Group {
  bytes: Buffer | undefined;
  readonly committed: Promise<void>;
}

export class GroupCommit {
  private readonly out = new Writer(2 * GROUP_BYTES);
  private readonly queue = new Serial();
  /** The group that `out` is gathering. */
  private gathering: Group | undefined = undefined;

  /** `commit` is given one group at a time, with room for its header at the start. */
  constructor(
    private readonly clock: Clock,
    private readonly commit: (group: Buffer) => Promise<void>,
  ) {}

  /** Adds a copy of `changes` to a group, and settles with that group's commit. */
  add(changes: Slice): Promise<void> {
    if (this.out.length >= GROUP_BYTES) this.cut();
    this.gathering ??= this.begin();
    this.out.slice(changes);
    return this.gathering.committed;
  }

  idle(): Promise<void> {
    return this.queue.idle();
  }

  private begin(): Group {
    this.out.reserve(GROUP_HEADER_BYTES);
    const group: Group = {
      bytes: undefined,
      committed: this.queue.run(async () => {
        await nextTurn(this.clock);
        return this.commit(group.bytes ?? this.cut());
      }),
    };
    return group;
  }

  private cut(): Buffer {
    const bytes = this.out.cutBuffer();
    this.gathering!.bytes = bytes;
    this.gathering = undefined;
    return bytes;
  }
}
